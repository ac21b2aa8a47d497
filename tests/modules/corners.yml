# ignore: src after_header backup_file backup start end delta
- shell: |  # prepare
    cd {{ playbook_dir | quote }}; mkdir -p files/tree/sub; echo a >files/tree/a; echo b >files/tree/sub/b; chmod 700 files/tree/a; echo one >files/one
  delegate_to: localhost
  become: false
- shell: |  # prepare
    set -e; apt-get update -q; apt-get install -qy acl attr
    mkdir -p /etc/t/shared /etc/t/from/sub /etc/t/acl /etc/t/into/sub /etc/t/linked; cd /etc/t; chgrp test shared; chmod 2775 shared
    for name in setuid marked near1 near2 edited from/a from/sub/b into/a target linked/in; do echo "$name" >$name; done
    chmod 4755 setuid; chmod 600 near1 into/a; chown pw:pw near1 into/a; echo longer >>into/a; chmod 750 from/a from/sub
    ln -s target link; ln -s target link2; ln -s nowhere dangling; ln -s linked to-folder; ln -s ../target linked/out
    for name in marked near2 edited into/a; do setfacl -m u:test:rw $name; setfattr -n user.note -v $name $name; done; setfacl -d -m u:pw:rx acl
- copy: {content: anew, dest: /etc/t/setuid}  # once
- copy: {content: anew, dest: /etc/t/marked, mode: "0600", backup: true}  # once
- copy: {src: /etc/t/from/a, dest: /etc/t/near1, remote_src: true}  # once
- copy: {src: /etc/t/from/a, dest: /etc/t/near2, remote_src: true}  # once
- copy: {src: /etc/t/edited, dest: /etc/t/near3, remote_src: true}  # once
- copy: {src: /etc/t/from/a, dest: /etc/t/acl/near, remote_src: true}  # once
- copy: {src: /etc/t/from/a, dest: /etc/t/shared/near, remote_src: true}  # once
- copy: {src: /etc/t/from/, dest: /etc/t/into, remote_src: true}  # once
- copy: {src: /etc/t/from/, dest: /etc/t/fresh, remote_src: true, mode: "0700"}  # once
- copy: {src: /etc/t/link, dest: /etc/t/from-link, remote_src: true}  # once
- copy: {content: "target\n", dest: /etc/t/link2, mode: "0600"}  # once
- copy: {content: a, dest: /etc/t/dangling, follow: true}  # once
- copy: {src: one, dest: /etc/t/to-folder}  # once, ignore: diff
- copy: {src: tree/, dest: /etc/t/kept, mode: preserve}  # once, ignore: diff
- copy: {content: "", dest: /etc/t/empty, mode: "a+X,u+x", attributes: +d}  # once
- lineinfile: {path: /etc/t/edited, line: more}  # once
- lineinfile: {path: /etc/t/acl/lines, line: a, create: true}  # once
- lineinfile: {path: /etc/t/shared/lines, line: a, create: true}  # once
- lineinfile: {path: /etc/t/once, line: a, create: true, mode: "g=u,u-w"}  # once
- copy: {src: /etc/t/target, dest: /etc/t/near-once, remote_src: true, mode: "g=u,u-w"}  # once
- assemble: {src: /etc/t/from, dest: /etc/t/joined-once, mode: "g=u,u-w"}  # once
- community.general.ini_file: {path: /etc/t/ini-once, option: a, value: b, mode: "g=u,u-w"}  # once
- get_url: {url: "file:///etc/t/target", dest: /etc/t/got-once, mode: "g=u,u-w"}  # once, ignore: elapsed
- file: {path: /etc/t/linked, recurse: true, mode: "0750", owner: pw}
- file: {path: /etc/t/linked, recurse: true, mode: "0750", follow: false}
- file: {path: /etc/t/new-link, src: target, state: link, mode: "0640", owner: test}
- file: {path: /etc/t/shared/sub/dir, state: directory, mode: "0750"}  # once
- shell: cd /etc/t; getfacl marked marked.*~ near? edited into/a acl/* | grep -v '~$'; getfattr -d marked near? edited into/a  # once
