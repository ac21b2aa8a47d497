# An error is not an answer. Under Ansible most of these tasks say "ok", so they cannot be recorded from it.
account pat
mkdir -p /srv/t/{from,into,tree/closed,parts,unpacked,bin}
cd /srv/t
echo one >from/a
echo two >into/a
echo part >parts/a
echo kept >whole
echo member >unpacked/a
tar cf archive.tar -C unpacked a
chown -R pat: .
chmod 0 from/a into/a tree/closed unpacked/a
chmod 444 parts
cd /srv/project

# fails TEXT [FLAGS] <TASK
fails() { play 2 "${@:2}" && shows "$1"; }

fails "Could not read '/srv/t/from/a'" -u pat <<<'- copy: {src: /srv/t/from/, dest: /srv/t/into, remote_src: true}'
fails "Could not read '/srv/t/parts/a'" -u pat <<<'- assemble: {src: /srv/t/parts, dest: /srv/t/whole}'
[[ $(cat /srv/t/whole) == kept ]]
fails "Could not read '/srv/t/tree/closed'" -u pat <<<'- file: {path: /srv/t/tree, recurse: true, mode: o-rwx}'
play 0 -u pat <<<'- file: {path: /srv/t/tree, recurse: true}'
fails 'Permission denied' -u pat <<<'- wait_for: {path: /srv/t/tree/closed/lock, state: absent}'
fails 'Permission denied' -u pat <<<'- file: {path: /srv/t/link, src: tree/closed/file, state: link, force: true, mode: "0600"}'
play 0 -u pat <<<'- file: {path: /srv/t/link, src: tree/closed/file, state: link, force: true}'
fails 'Could not compare' -u pat <<<'- unarchive: {src: /srv/t/archive.tar, dest: /srv/t/unpacked, remote_src: true, mode: "0"}'
fails /etc/shadow -u pat <<<'- user: {name: pat, password_expire_max: 30}'
play 0 -u pat <<<'- user: {name: pat}'

mkdir -p /etc/apt/sources.list.d
chmod 700 /etc/apt/sources.list.d
fails 'Permission denied' -u pat <<<'- deb822_repository: {name: extra, state: absent}'
fails 'Permission denied' -u pat <<<'- apt_repository: {repo: "deb http://mirror.invalid/ a b", state: absent}'

# stand_in NAME SCRIPT: a program that is first on the path of a task with $first.
stand_in() { printf '#!/bin/sh\n%s\n' "$2" | install /dev/stdin "/srv/t/bin/$1"; }
first='environment: {PATH: "/srv/t/bin:/usr/bin"}'

stand_in crontab 'case $1 in -l) echo "crontabs/root: Input/output error" >&2; exit 1;; *) touch /srv/t/lost;; esac'
fails 'Unable to read crontab' <<<"- {cron: {name: a, job: b}, $first}"
[[ ! -e /srv/t/lost ]]

stand_in systemctl 'case $1 in show) echo LoadState=loaded;; *) echo "Failed to get unit file state: Connection timed out" >&2; exit 1;; esac'
fails 'Connection timed out' <<<"- {systemd: {name: a, enabled: false}, $first}"
fails 'Connection timed out' <<<"- {systemd: {name: a, masked: false}, $first}"

stand_in update-rc.d 'echo "error: no runlevels" >&2; exit 1'
install -D /bin/true /etc/init.d/legacy
fails 'no runlevels' <<<"- {sysvinit: {name: legacy, enabled: true}, $first}"

echo damaged >/var/lib/dpkg/alternatives/damaged
fails corrupt <<<'- community.general.alternatives: {name: damaged, path: /bin/true, state: absent}'
play 0 <<<'- community.general.alternatives: {name: unheard-of, path: /bin/true, state: absent}'

# A salt may be the name of a variable.
play 0 <<<'- user: {name: pat, password: "$6$HOME$hash"}'
grep -qF 'pat:$6$HOME$hash:' /etc/shadow

# Whether Ansible keeps to this limit depends on the order of the names, so it has the last word.
fails 'not covered natively' <<<'- find: {paths: [/srv/t/from, /srv/t/into], limit: 1}'

stand_in getent 'kill -9 $$'
PATH=/srv/t/bin:$PATH fails 'Could not look up accounts' -c local <<<'- user: {name: remote, state: absent}'
