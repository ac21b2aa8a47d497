# Where a label could go wrong, a module declines before it has changed anything. The host only claims to have SELinux.
mount -t tmpfs tmpfs /sys/fs
mkdir -p /sys/fs/selinux /etc/selinux
echo 1 >/sys/fs/selinux/enforce
echo SELINUX=enforcing >/etc/selinux/config
rm -f /usr/sbin/matchpathcon

play 2 <<<'- lineinfile: {path: /srv/new/file, line: text, create: true}'
shows 'SELinux without matchpathcon'
[[ ! -e /srv/new ]]

install_packages selinux
again 0
play 2 <<<'- deb822_repository: {name: new, uris: "file:///srv", suites: ./}'
shows 'a host that enforces SELinux'
[[ ! -e /etc/apt/sources.list.d/new.sources ]]
echo 0 >/sys/fs/selinux/enforce
again 0
