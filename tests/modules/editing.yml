# ignore: backup backup_file
- shell: |  # prepare
    set -e; mkdir /etc/t; cd /etc/t
    printf '# Port 22\nA=1\nA=2\n[end]' >conf; printf 'a=1\r\nb=2\r\n' >crlf; printf 'caf\351\nx=1\n' >latin; printf 'top\nbottom' >block
    chown test conf; ln -s conf linked; printf '[a]\nb = 1\n' >ini; ln -s ini to-ini; mkdir parts; echo part >parts/1; echo old >whole; ln -s whole to-whole
    python3 -c 'import os; os.setxattr("conf", "user.note", b"kept"); os.setxattr("block", "user.note", b"too")'
- lineinfile: {path: /etc/t/conf, regexp: ^A=, line: A=3, backup: true}
- lineinfile: {path: /etc/t/conf, regexp: ^Port, insertafter: '^# Port', line: Port 23, validate: grep -q 23 %s}
- lineinfile: {path: /etc/t/linked, line: last, mode: "0600"}
- lineinfile: {path: /etc/t/conf, line: first, insertbefore: BOF}
- lineinfile: {path: /etc/t/conf, line: before, insertbefore: ^A, firstmatch: true}
- lineinfile: {path: /etc/t/conf, regexp: '^(Port) \d+', line: '\1 24', backrefs: true}
- lineinfile: {path: /etc/t/conf, search_string: "[end]", line: "[end] # here"}
- lineinfile: {path: /etc/t/conf, regexp: ^A=, state: absent}
- lineinfile: {path: /etc/t/crlf, regexp: ^a=, line: a=1}
- lineinfile: {path: /etc/t/latin, regexp: ^x=, line: x=2}  # once
- lineinfile: {path: /etc/t/made/new, line: é, create: true, owner: test}
- lineinfile: {path: /etc/t/nowhere, line: a, state: absent}  # once
- lineinfile: {path: /etc/t/nowhere, line: a}  # once, says: does not exist
- lineinfile: {path: /etc/t/conf, line: bad, validate: "false %s"}  # once, says: failed to validate
- blockinfile: {path: /etc/t/block, block: "a\nb"}
- blockinfile: {path: /etc/t/block, block: c, backup: true, mode: "0640"}
- blockinfile: {path: /etc/t/block, block: d, marker: "; {mark}", marker_begin: in, marker_end: out, insertafter: ^top, append_newline: true, prepend_newline: true}  # since: 2.16
- blockinfile: {path: /etc/t/linked, block: e, insertbefore: ^last, owner: pw}
- blockinfile: {path: /etc/t/block, state: absent}
- blockinfile: {path: /etc/t/other/new, block: f, create: true}
- blockinfile: {path: /etc/t/crlf, block: g, insertbefore: BOF}
- blockinfile: {path: /etc/t/nowhere, block: a}  # once, says: does not exist
- blockinfile: {path: /etc/t, block: a}  # once, says: is a directory
- community.general.ini_file: {path: /etc/t/to-ini, section: a, option: b, value: "2", follow: true, mode: "0600"}  # since: 2.16
- community.general.ini_file: {path: /etc/t/to-ini, section: a, option: b, value: "3", mode: "0640"}
- assemble: {src: /etc/t/parts, dest: /etc/t/to-whole, mode: "0600"}  # once
- command: python3 -c 'import os; print([os.getxattr("/etc/t/" + name, "user.note") for name in ("conf", "block")])'  # once, ignore: start end delta
