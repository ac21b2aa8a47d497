# ignore: src extract_results elapsed
- shell: |  # prepare
    apt-get update -qq; apt-get install -y -qq --no-install-recommends git unzip zip
    mkdir -p /srv/top/sub /srv/parts /etc/out/a /etc/out/b /etc/out/c; cd /srv; echo 1 >top/one; echo 2 >"top/sub/t wo"; ln -s one top/link
    find top -exec touch -h -d 2020-01-01 {} +; tar --sort=name -czf top.tgz top; tar --sort=name -cf top.tar top; find top | sort | zip -qy@ top.zip
    printf b >parts/2; echo a >parts/1; echo h >parts/.h; printf '; top\n[a]\n# k = 0\nx=1\nx=2\n\n[b]\ny = 1' >/etc/demo.ini
    export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
    git config --global user.name Tests; git config --global user.email root@localhost; git init -q -b main origin; cd origin
    for n in 1 2 3; do echo $n >file; git add file; git commit -qm $n; git tag -a v$n -m v$n; done; git branch old v1
    printf '#!/bin/sh\necho "$@" >/etc/shutdown.log; echo new >/run/boot\n' >/srv/shutdown; chmod +x /srv/shutdown; echo old >/run/boot
- unarchive: {src: /srv/top.tgz, dest: /etc/out/a, remote_src: true, list_files: true, owner: pw, mode: go-w}
- unarchive: {src: /srv/top.tar, dest: /etc/out/b, copy: false, extra_opts: [--strip-components=1], exclude: [top/link]}
- unarchive: {src: /srv/top.zip, dest: /etc/out/c, remote_src: true, list_files: true}
- shell: echo 9 >/etc/out/c/top/one  # prepare
- unarchive: {src: /srv/top.zip, dest: /etc/out/c, remote_src: true, group: pw}
- unarchive: {src: nowhere.tgz, dest: /etc/out, creates: /etc/out/a}
- unarchive: {src: /etc/passwd, dest: /etc/out, remote_src: true}  # once, says: Failed to find handler
- fetch: {src: /srv/top.tar, dest: got/, flat: true}  # ignore: dest
- fetch: {src: /srv/parts/1, dest: parts/1, flat: true}  # once, ignore: dest
- fetch: {src: /srv/parts/2, dest: parts/2, flat: true}  # once, ignore: dest
- fetch: {src: /srv/none, dest: got, fail_on_missing: false}  # once
- fetch: {src: /srv/none, dest: got}  # once, says: does not exist
- unarchive: {src: got/top.tar, dest: /etc/out, include: [top/one]}
- assemble: {src: /srv/parts, dest: /etc/joined, delimiter: '#\n', ignore_hidden: true, mode: "0640"}
- assemble: {src: /srv/parts, dest: /etc/joined, regexp: h, validate: "false %s"}  # once, says: failed to validate
- assemble: {src: parts, dest: /etc/sent, remote_src: false, delimiter: "--"}  # once, ignore: diff md5sum
- community.general.ini_file: {path: /etc/demo.ini, section: a, option: k, value: 1}
- community.general.ini_file: {path: /etc/demo.ini, section: a, option: x, values: [2, 3, 4], no_extra_spaces: true}
- community.general.ini_file: {path: /etc/demo.ini, section: a, option: x, value: 4, ignore_spaces: true}  # since: 2.16
- community.general.ini_file: {path: /etc/demo.ini, section: b, option: y, value: 2, exclusive: false}
- community.general.ini_file: {path: /etc/demo.ini, section: b, option: y, value: 1, exclusive: false, state: absent}
- community.general.ini_file: {path: /etc/demo.ini, option: first, allow_no_value: true}
- community.general.ini_file: {path: /etc/demo.ini, section: a, state: absent}
- community.general.ini_file: {path: /etc/new/n.ini, section: s, option: o, value: "", mode: "0600"}
- git: {repo: /srv/origin, dest: /srv/copy, version: v2}
- git: {repo: /srv/origin, dest: /srv/copy, version: old}
- git: {repo: /srv/origin, dest: /srv/copy, version: main}
- shell: echo x >/srv/copy/file  # prepare
- git: {repo: /srv/origin, dest: /srv/copy}  # says: Local modifications exist
- git: {repo: /srv/origin, dest: /srv/copy, update: false}
- git: {repo: /srv/origin, dest: /srv/copy, force: true}
- git: {repo: /srv/origin, dest: /srv/copy, version: nowhere}
- git: {repo: /srv/origin, dest: /srv/thin, depth: 1}
- git: {repo: /srv/origin, dest: /srv/thin, depth: 1, version: old}
- reboot: {search_paths: /srv, boot_time_command: cat /run/boot, msg: bye now, pre_reboot_delay: 61}  # once
- reboot: {search_paths: /srv, boot_time_command: cat /run/boot, msg: bye now, pre_reboot_delay: 61, reboot_timeout: 1}  # once, says: Timed out waiting for last boot time check
- reboot: {reboot_command: /bin/false}  # once, says: Reboot command failed
- wait_for_connection:
