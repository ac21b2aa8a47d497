# The chroot connection, with a whole system, with one that has no /proc, and with nothing but a shell.
mkdir -p /srv/whole /srv/bare/bin /srv/layers
mount -t tmpfs tmpfs /srv/whole
mkdir -p /srv/whole/{usr,etc,dev,root,var/tmp,tmp,proc}
chmod 1777 /srv/whole/{var/tmp,tmp}
mount --bind -o ro /usr /srv/whole/usr
cp -a /bin /sbin /lib /lib64 /srv/whole/ 2>/dev/null || test -e /srv/whole/lib
account pat
cp -a /etc/{passwd,group,shadow,hosts,sudoers,sudoers.d,pam.d,security,alternatives,os-release} /srv/whole/etc/
cp -a /dev/{null,urandom} /srv/whole/dev/
echo inside >/srv/whole/marker
printf '%s ansible_connection=chroot\n' /srv/whole /srv/bare /srv/absent /srv/layers >inventory
hosts=inventory

play 0 -l /srv/whole <<'TASKS'
- setup:
- {command: cat /marker, register: marker, failed_when: marker.stdout != 'inside'}
- {raw: cat /marker, register: marker, failed_when: marker.stdout != "inside\n"}
- {copy: {content: "{{ item }}", dest: "/root/{{ item }}"}, loop: [a, b], become: true}
- {command: id -un, become: true, become_user: pat, register: name, failed_when: name.stdout != 'pat'}
- {command: sleep 0.1, async: 20, poll: 1}
- fetch: {src: /marker, dest: fetched, flat: true}
TASKS
[[ $(cat /srv/whole/root/{a,b} fetched) == abinside && ! -e /root/a ]]

if has_python; then
  CHURTEN_PYTHON=$PYTHON CHURTEN_PYTHON_MODULES=stat play 0 -l /srv/whole -e ansible_python_interpreter=/usr/bin/python3 <<'TASKS'
- {stat: {path: /marker}, register: marker, failed_when: not marker.stat.exists, loop: [1, 2]}
TASKS
  [[ -z $(find /srv/whole/{tmp,var/tmp} -type f -name '.churten-*') ]]
fi

# A shell and its libraries, with no other program, no /dev and no /tmp.
cp /bin/dash /srv/bare/bin/sh
ldd /bin/dash | grep -o '/[^ ]*' | xargs cp -L --parents -t /srv/bare
for changes in 2 0; do
  PATH=/usr/local/bin:/usr/bin play 0 -l /srv/bare <<'TASKS'
- setup:
- file: {path: /etc, state: directory}
- copy: {content: "hello\n", dest: /etc/greeting}
- {shell: read -r word </etc/greeting; echo $word, register: word, failed_when: word.stdout != 'hello', changed_when: false}
TASKS
  shows "changed=$changes"
done

play 2 -l /srv/absent,/srv/layers <<<'- ping:'
shows '/srv/absent is not a directory'
shows '/srv/layers does not look like a chrootable dir'

# No agent keeps the folder busy, for a later task or after the run.
play 0 -l /srv/whole <<'TASKS'
- {ping: , become: true, become_user: pat}
- {command: umount /srv/whole/usr, delegate_to: localhost}
- {command: mount --bind /usr /srv/whole/usr, delegate_to: localhost}
- {ping: , become: true, become_user: pat}
TASKS
umount /srv/whole/usr /srv/whole
