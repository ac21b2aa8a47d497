- shell: |  # prepare
    apt-get update -qq; apt-get install -y -qq --no-install-recommends locales tzdata
    mkdir -p /srv/source /srv/kernel/$(uname -r) /lib/modules /etc/modprobe.d; : >/srv/kernel/loaded
    echo kernel/fs/inbuilt.ko >/srv/kernel/$(uname -r)/modules.builtin; mount --bind /srv/kernel /lib/modules
    printf '# top\ntmpfs /srv/short tmpfs defaults\n/swap none swap sw 0 0\n' >/etc/fstab
    printf '127.0.0.1 localhost\n127.0.1.1 new.example new\n' >/etc/hosts; hostnamectl set-hostname old
- ansible.posix.mount: {path: /srv/a/b c, src: tmpfs, fstype: tmpfs, opts: size=1m, state: mounted}
- ansible.posix.mount: {path: /srv/a/b c, src: tmpfs, fstype: tmpfs, opts: "size=2m,noexec", state: mounted, backup: true}  # ignore: backup_file
- ansible.posix.mount: {path: /srv/a/b c, opts: ro, state: remounted}
- ansible.posix.mount: {path: /srv/bound, src: /srv/source, fstype: none, opts: bind, state: mounted, boot: false}
- ansible.posix.mount: {path: /srv/short, src: tmpfs, fstype: tmpfs, state: present, passno: 2}
- ansible.posix.mount: {path: none, src: /swap2, fstype: swap, opts: sw, state: present}
- ansible.posix.mount: {path: none, src: /swap, state: absent_from_fstab}
- ansible.posix.mount: {path: /srv/x/y, src: /dev/nowhere, fstype: ext4, state: mounted}  # says: Error mounting
- ansible.posix.mount: {path: /srv/passing, src: tmpfs, fstype: tmpfs, opts: size=1m, state: ephemeral}
- ansible.posix.mount: {path: /srv/passing, src: other, fstype: tmpfs, state: ephemeral}  # says: different source
- ansible.posix.mount: {path: /srv/own, src: tmpfs, fstype: tmpfs, fstab: /etc/own/fstab, state: mounted}
- shell: findmnt -rn -t tmpfs -o TARGET,OPTIONS | grep ^/srv; ls /srv  # once, ignore: start end delta
- ansible.posix.mount: {path: /srv/passing, state: unmounted}
- ansible.posix.mount: {path: /srv/bound, state: absent}
- ansible.posix.mount: {path: /srv/bound, state: mounted}  # says: missing: src, fstype
- hostname: {name: new}
- hostname: {name: new.example, use: systemd}
- community.general.timezone: {name: Europe/Oslo}
- community.general.timezone: {name: Europe/Oslo, hwclock: UTC}
- community.general.timezone: {name: Nowhere/Land}  # says: is not available
- setup: {gather_subset: min}  # prepare
- debug: {msg: "{{ ansible_facts.date_time.tz_dst }} {{ ansible_facts.fqdn }}"}  # once
- community.general.locale_gen: {name: [en_GB.UTF-8, C.UTF-8]}  # once, since: 2.18
- community.general.locale_gen: {name: de_DE}
- community.general.locale_gen: {name: en_GB.UTF-8, state: absent}
- community.general.locale_gen: {name: xx_XX}  # says: not available on your system
- shell: |  # prepare
    cat >/usr/local/sbin/modprobe <<'END'
    #!/bin/sh
    case "$*" in *nowhere*) echo not found >&2; exit 1;; *-n*) exit;; esac
    echo "$*" >>/etc/modprobe.log
    case $1 in -r) : >/proc/modules;; *) echo "$1 1 0" | tr - _ >/proc/modules;; esac
    END
    chmod +x /usr/local/sbin/modprobe
    mkdir /run/real; mount -t proc proc /run/real; mount -t tmpfs tmpfs /proc
    ln -s /run/real/* /proc/; rm -f /proc/modules; : >/proc/modules
- community.general.modprobe: {name: demo-a, params: a=1 b=2}
- community.general.modprobe: {name: demo-a, params: a=1, persistent: present}
- community.general.modprobe: {name: demo-a, params: a=2, persistent: present}
- community.general.modprobe: {name: inbuilt}
- community.general.modprobe: {name: nowhere}  # says: not found
- community.general.modprobe: {name: demo-a, state: absent, persistent: absent}
