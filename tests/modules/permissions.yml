# ignore: src after_header backup_file start end delta elapsed date server last_modified
- shell: |  # prepare
    cd {{ playbook_dir | quote }}; mkdir files templates; echo sent >files/plain; chmod 644 files/plain; cp -p files/plain templates/plain.j2
  delegate_to: localhost
  become: false
- shell: |  # prepare
    set -e; mkdir -p /etc/t/parts /etc/t/open/tree /etc/t/from /etc/t/into /etc/t/closed /etc/t/listed; cd /etc/t
    echo part >parts/a; echo part >listed/a; echo secret >secret; chmod 600 secret; ln -s nowhere dangling
    for name in got fetched joined ini limits hosts copied; do : >$name.real; chmod 600 $name.real; chown nobody $name.real; ln -s $name.real $name; done
    for name in content sent rendered lines block replaced ini joined got hosts fstab table moded tree/a; do echo '#old' >open/$name; chmod 666 open/$name; chown pw:pw open/$name; done
    echo old >open/unreadable; chmod 600 open/unreadable; chmod 777 open open/tree; chmod 700 closed; chmod 744 listed
    echo behind >closed/file; ln -s ../closed/file open/hidden
    echo new >from/a; echo older >into/a; ln into/a twin; echo '#old' >fstab; ln fstab fstab.twin
    systemd-run python3 -m http.server -b 127.0.0.1 -d /etc/t/parts 8000
    until python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8000))'; do sleep .1; done
# What takes the place of a link has the owner and mode of the link's target.
- get_url: {url: "http://127.0.0.1:8000/a", dest: /etc/t/got, force: true}  # once
- uri: {url: "http://127.0.0.1:8000/a", dest: /etc/t/fetched, force: true}  # once
- assemble: {src: /etc/t/parts, dest: /etc/t/joined}  # once
- community.general.ini_file: {path: /etc/t/ini, option: a, value: b}  # once
- community.general.pam_limits: {dest: /etc/t/limits, domain: a, limit_type: soft, limit_item: core, value: "0"}  # once
- known_hosts: {path: /etc/t/hosts, name: a, key: "a ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}  # once
- copy: {content: new, dest: /etc/t/copied}  # once
- copy: {src: /etc/t/secret, dest: /etc/t/dangling, remote_src: true}  # once
# A file that Ansible writes in place stays one with its hard links.
- copy: {src: /etc/t/from/, dest: /etc/t/into, remote_src: true}  # once
- ansible.posix.mount: {fstab: /etc/t/fstab, path: /mnt, src: a, fstype: tmpfs, state: present}  # once
- assemble: {src: /etc/t/parts, dest: /etc/t/valid, validate: cat %s}
- assemble: {src: /etc/t/parts, dest: /etc/t/invalid, validate: grep nothing %s}  # says: failed to validate
# A user replaces another's files.
- copy: {content: new, dest: /etc/t/open/content}  # once
  become: false
- copy: {src: plain, dest: /etc/t/open/sent}  # once
  become: false
- template: {src: plain.j2, dest: /etc/t/open/rendered}  # once
  become: false
- lineinfile: {path: /etc/t/open/lines, line: new}  # once
  become: false
- lineinfile: {path: /etc/t/open/moded, line: new, mode: g+r}  # once
  become: false
- blockinfile: {path: /etc/t/open/block, block: new}  # once
  become: false
- replace: {path: /etc/t/open/replaced, regexp: old, replace: new}  # once
  become: false
- community.general.ini_file: {path: /etc/t/open/ini, option: a, value: b}  # once
  become: false
- assemble: {src: /etc/t/parts, dest: /etc/t/open/joined}  # once
  become: false
- get_url: {url: "http://127.0.0.1:8000/a", dest: /etc/t/open/got, force: true}  # once
  become: false
- known_hosts: {path: /etc/t/open/hosts, name: a, key: "a ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}  # once
  become: false
- ansible.posix.mount: {fstab: /etc/t/open/fstab, path: /mnt, src: a, fstype: tmpfs, state: present}  # once
  become: false
- cron: {cron_file: /etc/t/open/table, name: a, job: b, user: test}  # once
  become: false
# What a user cannot read is not taken for absent.
- assemble: {src: /etc/t/parts, dest: /etc/t/open/unreadable}  # says: Permission denied
  become: false
- copy: {content: new, dest: /etc/t/open/hidden, follow: true}  # says: Permission denied
  become: false
- command: {cmd: "true", creates: /etc/t/closed/file}
  become: false
