# ignore: start end delta extract_results cache_update_time
- shell: |  # prepare
    set -e; apt-get update -qq
    apt-get install -y -qq --no-install-recommends git zip unzip libuser busybox-static python3-pip python3-packaging
    mkdir -p /srv/work /srv/out /srv/busybox /srv/logging /srv/mounted /etc/userdb; cd /srv/work
    git config --global user.name Tests; git config --global user.email root@localhost
    export GIT_AUTHOR_DATE='2001-01-01 00:00 +0000' GIT_COMMITTER_DATE='2001-01-01 00:00 +0000'
    git init -q -b main /root/origin; git -C /root/origin commit -q --allow-empty -m one
    echo a >a; echo b >b; touch -d 2001-01-01 a b; zip -q plain.zip a b; tar cf plain.tar a b; tar cf holder.tar plain.zip
    { echo '#!/bin/sh'; cat plain.zip; } >program.jar; zip -qA program.jar
    for name in mount crontab; do ln -s /bin/busybox /srv/busybox/$name; done
    printf '#!/bin/sh\ncase "$*" in *-w*) echo "$*" >>/etc/sysctl.log;; esac\nexec /usr/sbin/sysctl "$@"\n' >/srv/logging/sysctl
    printf '#!/bin/sh\ncase $1 in status) exit 3;; *) echo $1 >>/etc/quiet.log;; esac\n' >/etc/init.d/quiet
    chmod +x /srv/logging/sysctl /etc/init.d/quiet
    systemd-run --unit=quiet sleep 999; systemd-run sh -c 'sleep 999; : pattern=lookalike'
    echo pip >/root/requirements.txt
    ssh-keygen -q -t ed25519 -N '' -f /srv/work/key; cp key key.before; cp key.pub key.before.pub
# An empty argument is not given, and a program's arguments have their variables expanded.
- git: {repo: /root/origin, dest: /srv/empty, refspec: "", reference: ""}
- git: {repo: /root/origin, dest: /srv/shallow, refspec: "", depth: 1, version: main}
- git: {repo: /root/origin, dest: ""}  # says: the destination directory must be specified
- git: {repo: $HOME/origin, dest: /srv/variable}
- git: {repo: /root/origin, dest: /srv/referred, reference: ~/origin}
- pip: {requirements: ~/requirements.txt, executable: pip3, break_system_packages: true}  # once, ignore: stdout stderr, since: 2.17
- pip: {requirements: $HOME/requirements.txt, executable: pip3, break_system_packages: true, chdir: ""}  # once, ignore: stdout stderr, since: 2.17
- user: {name: commented, comment: in $HOME, create_home: false}  # once
- getent: {database: passwd, key: $WHO}  # once
  environment: {WHO: root}
- unarchive: {src: /srv/work/plain.tar, dest: /srv/out, remote_src: true, include: [$WHICH], list_files: true}  # once
  environment: {WHICH: b}
- command: {cmd: echo $HOME ~, expand_argument_vars: false}  # once, since: 2.16
# Archives.
- unarchive: {src: /srv/work/plain.zip, dest: /srv/out, remote_src: true, include: [nothing]}  # says: failed to unpack
- unarchive: {src: /srv/work/plain.zip, dest: /srv/out, remote_src: true, exclude: ["*"]}  # says: failed to unpack
- unarchive: {src: /srv/work/program.jar, dest: /srv/out, remote_src: true, list_files: true}  # ignore: diff
- unarchive: {src: /srv/work/holder.tar, dest: /srv/out, remote_src: true, list_files: true}  # once
# This key can only be written, and belongs to the host's own network.
- ansible.posix.sysctl: {name: net.ipv4.route.flush, value: "1", sysctl_set: true, reload: false}
  environment: {PATH: "/srv/logging:/usr/bin"}
- service: {name: quiet, state: started, pattern: lookalike, use: service}  # once
- shell: |  # prepare
    set -e; apt-get install -y -qq libnss-extrausers; sed -i 's/^group:.*/group: files extrausers/' /etc/nsswitch.conf
    printf 'remote:x:4100:\ntaken:x:4101:\n' >/var/lib/extrausers/group
- group: {name: remote, gid: 4100, local: true}
- group: {name: other, gid: 4101, local: true}  # once, says: already exists with group 'taken'
# BusyBox.
- ansible.posix.mount: {path: /srv/mounted, src: scratch, fstype: tmpfs, opts: size=1m, state: ephemeral}
  environment: {PATH: "/srv/busybox:/usr/bin"}
- cron: {name: tidy, job: /bin/true, user: pw}
  environment: {PATH: "/srv/busybox:/usr/bin"}
- cron: {name: tidy, user: pw, state: absent}
- cron: {name: tidy, user: unknown, state: absent}
# A key with a passphrase outlives force.
- user: {name: root, generate_ssh_key: true, ssh_key_file: /srv/work/key, ssh_key_passphrase: opensesame, force: true}  # once, ignore: ssh_fingerprint ssh_public_key
- shell: cmp /srv/work/key /srv/work/key.before && findmnt -no SOURCE /srv/mounted && getent passwd commented  # once
