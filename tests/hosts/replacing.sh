# Data is on the disk before it replaces other data, and a new file does not wait for that.
if has strace; then
  echo old | tee /srv/copied /srv/edited >/srv/saved
  play 0 -c local <<<'- ping:'
  cat >play.yml <<'END'
- hosts: all
  gather_facts: false
  tasks:
    - copy: {content: new, dest: /srv/fresh}
    - copy: {content: new, dest: /srv/copied}
    - lineinfile: {path: /srv/edited, line: new}
    - copy: {content: new, dest: /srv/saved, backup: true}
END
  strace -f -z -e trace=fsync,fdatasync,rename,renameat,renameat2 -o trace churten playbook -i "$hosts" -c local play.yml >out 2>&1 </dev/null
  sed -nE 's/.*sync\(.*/sync/p; s|.*rename.*"/srv/([a-z]+)".*|\1|p; s|.*rename.*~".*|backup|p' trace | xargs >out
  [[ $(cat out) == 'fresh sync copied sync edited sync sync backup saved' ]]
fi

# A file that has to be written in place is left as it was when the new content does not fit.
mkdir /srv/small
mount -t tmpfs -o size=64k tmpfs /srv/small
echo old >/srv/small/file
touch /srv/mounted
mount --bind /srv/small/file /srv/mounted
head -c 1000000 /dev/zero >large
play 2 <<<'- copy: {src: large, dest: /srv/mounted, unsafe_writes: true}'
shows 'No space left'
[[ $(cat /srv/mounted) == old ]]
play 0 <<<'- copy: {content: n, dest: /srv/mounted, unsafe_writes: true}'
[[ $(cat /srv/small/file) == n ]]

# In a folder that takes no new names, a file is written in place only with unsafe_writes.
account guest
mkdir /srv/closed
install -o guest /dev/null /srv/closed/file
play 2 -u guest <<<'- copy: {content: first, dest: /srv/closed/file}'
shows 'not writable: Permission denied'
[[ ! -s /srv/closed/file ]]
play 0 -u guest <<<'- copy: {content: second, dest: /srv/closed/file, unsafe_writes: true}'
[[ $(cat /srv/closed/file) == second ]]
play 0 -u guest <<<'- {copy: {content: third, dest: /srv/closed/file}, environment: {ANSIBLE_UNSAFE_WRITES: "1"}}'
[[ $(cat /srv/closed/file) == third ]]
