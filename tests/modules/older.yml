# What older releases do differently. CI runs this under each recorded release.
# ignore: start end delta backup_file atime mtime ctime inode dev version cache_update_time mimetype charset attr_flags attributes
- shell: |  # prepare
    set -e; mkdir -p /etc/t/tree /etc/t/found /srv/out /srv/packed; cd /etc/t
    for name in line block replaced; do printf 'caf\351\r\nx=1\r\ny=2\r\n' >$name; printf 'x=1\r\ny=2\r\n' >crlf-$name; done
    printf '\303\251=1\n' >accent; echo a >plain; ln -s /etc/t/plain link; echo a >tree/a; printf 'a\377\n' >found/binary
    printf '[ a ]\nx = 1\n[b]\n  ;x = 1\n[c]\n;x\n' >ini; : >sysctl; ln -s sysctl to-sysctl; echo '* soft core 1' >limits
    printf 'deb  http://mirror.invalid/  a  b\n' >/etc/apt/sources.list.d/spaced.list
    printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/brief.service
    systemctl enable --runtime brief; echo 'HOME_MODE 0710' >>/etc/login.defs; useradd -M homeless; useradd -M -d /var/empty nowhere
    cd /srv/packed; echo one >size; ln -s one link; touch -h -d 2001-01-01 size link; tar cf size.tar size; tar cf link.tar link
    cd /srv/out; echo other >size; ln -s other link; touch -h -d 2001-01-01 size link
- lineinfile: {path: /etc/t/line, regexp: ^x=, line: x=2}  # once, ignore: diff
- blockinfile: {path: /etc/t/block, block: new, insertafter: ^x=}  # once, ignore: diff
- replace: {path: /etc/t/replaced, regexp: x=1, replace: x=2}  # once, ignore: diff
- lineinfile: {path: /etc/t/crlf-line, line: z=3, insertafter: ^x=}
- lineinfile: {path: /etc/t/crlf-line, line: y=2, state: absent}  # once
- replace: {path: /etc/t/crlf-replaced, regexp: 1$, replace: "3"}  # once
- replace: {path: /etc/t/crlf-replaced, regexp: y=2, replace: y=4}  # once
- lineinfile: {path: /etc/t/accent, regexp: '^\w=', line: a=2}  # once
- lineinfile: {path: /etc/t/plain, line: b, create: null}  # once
- blockinfile: {path: /etc/t/plain, block: null}  # once, ignore: diff
- stat: {path: /etc/t/plain, get_md5: true}  # once
- stat: {path: /etc/t/plain}  # once
- find: {paths: /etc/t/found, contains: b}  # once, ignore: skipped_paths msg
- slurp: {src: /nowhere}  # once, says: file not found
- command: /bin/false  # once, says: non-zero return code
- file: {path: /etc/t/hard, src: /etc/t/link, state: hard}  # once, ignore: diff size mode state
- copy: {src: /etc/t/tree/, dest: /etc/t/copied, remote_src: true, mode: "0750", directory_mode: "0700"}  # once, ignore: size
- assemble: {src: /etc/t/tree, dest: /etc/t/assembled}
- unarchive: {src: /srv/packed/size.tar, dest: /srv/out, remote_src: true}  # once, ignore: extract_results size
- unarchive: {src: /srv/packed/link.tar, dest: /srv/out, remote_src: true}  # once, ignore: extract_results size
- user: {name: homeless, append: true}  # once
- user: {name: homeless, groups: [4]}  # once
- user: {name: nowhere}  # once
- dpkg_selections: {name: unheard-of, selection: hold}  # once
- apt: {clean: true}  # once
- apt_repository: {repo: "deb http://mirror.invalid/ a b", update_cache: false}  # once, ignore: diff
- systemd: {name: brief, enabled: true}  # once, ignore: status
- uri: {url: "http://127.0.0.1:9/", follow_redirects: no}  # once, says: Status code was -1
- community.general.ini_file: {path: /etc/t/ini, section: a, option: x, value: "2"}  # once
- community.general.ini_file: {path: /etc/t/ini, section: b, option: x, value: "2"}  # once
- community.general.ini_file: {path: /etc/t/ini, section: c, option: x, value: "2"}  # once
- community.general.pam_limits: {dest: /etc/t/limits, domain: "*", limit_type: soft, limit_item: core, value: "1", backup: true}  # once
- shell: ls /etc/t | grep -c '^limits'  # once
- ansible.posix.sysctl: {name: net.ipv4.ip_forward, value: "1", sysctl_file: /etc/t/to-sysctl, reload: false}  # once
- ansible.posix.mount: {path: /srv/m, src: tmpfs, fstype: tmpfs, opts: defaults, boot: false, fstab: /etc/t/fstab, state: present}  # once
- setup: {}  # prepare
- debug:  # once
    msg:
      known: "{{ ['locally_reachable_ips', 'flags', 'systemd', 'distribution_cpe_name'] | select('in', ansible_facts) | list }}"
      links: "{{ ansible_facts.device_links | sort }}"
