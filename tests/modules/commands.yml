# ignore: start end delta
- shell: |  # prepare
    cd {{ playbook_dir | quote }}; printf '#!/bin/sh\npwd; printf "[%%s]" "$@"; touch /etc/scripted\n' >show; echo 'print(2); exit(3)' >fails.py
  delegate_to: localhost
  become: false
- command: printf '[%s]' "a b" c\ d $HOME ~ '*' | >
- command: {argv: [printf, "[%s]", $HOME, 1], expand_argument_vars: false}  # once, since: 2.16
- command: touch made chdir=/etc creates=mad?
- command: {cmd: rm /etc/made, removes: /etc/made}
- command: {cmd: cat, stdin: "a\n", strip_empty_ends: false}  # once
- command: {cmd: wc -c, stdin: a, stdin_add_newline: false}  # once
- command: nothing-here  # once
- command: {cmd: pwd, chdir: /nowhere}  # once, says: Unable to change directory
- shell: echo "$WORD" >&2; printf 'a\r\n\n'; exit 3  # once
  environment: {WORD: "it's $x"}
  failed_when: false
- shell: sleep 1.5; (sleep .3; echo late) & true  # once
- shell: kill -9 $$  # once
  failed_when: false
- shell: {cmd: "echo $0 {a,b}", executable: /bin/bash}
- shell: id -un; echo $HOME; umask  # once
  become_user: pw
- script: show "a b" c chdir=/etc creates=/etc/scripted  # ignore: stdout stderr
- script: {cmd: show, removes: /etc/nowhere}
- script: {cmd: fails.py, executable: python3}  # once, says: non-zero return code
- script: nothing-here  # once, says: Could not find or access
- async_status: {jid: j1.2}  # once, says: could not find job
