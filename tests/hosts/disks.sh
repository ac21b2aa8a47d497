# Folders that are full or allow no programs.
account pat
mount -t tmpfs -o noexec,uid=pat tmpfs /home/pat
mount -t tmpfs -o size=64k tmpfs /var/tmp
play 0 -u pat <<<'- {command: "true", become: true}'
[[ -z $(find /var/tmp /home/pat -type f) ]]

# A write that does not fit, or does not validate, leaves the old file and nothing else.
echo old >/var/tmp/file
head -c 1000000 /dev/zero >large
play 0 <<'END'
- {copy: {src: large, dest: /var/tmp/file}, ignore_errors: true}
- {lineinfile: {path: /var/tmp/file, line: "{{ 'x' * 100000 }}"}, ignore_errors: true}
- {copy: {content: new, dest: /var/tmp/file, validate: "false %s"}, ignore_errors: true}
END
shows ignored=3
shows 'No space left'
[[ $(find /var/tmp -type f) == /var/tmp/file && $(cat /var/tmp/file) == old ]]

# An edit of bytes that are not text is refused.
printf 'a\377\376\000b\nold\n' | tee mixed >/srv/mixed
play 0 <<'END'
- {lineinfile: {path: /srv/mixed, regexp: ^old, line: new}, ignore_errors: true}
- {blockinfile: {path: /srv/mixed, block: more}, ignore_errors: true}
END
shows ignored=2
cmp mixed /srv/mixed

# Where no folder allows programs, the host needs an installed agent or Python.
install /tmp/.churten-"$(id -u pat)"/agent-* /usr/local/bin/churten-agent
mount -t tmpfs -o noexec tmpfs /tmp
mount -o remount,noexec /var/tmp
mount -t tmpfs -o noexec tmpfs /dev/shm
play 2 -u pat <<<'- {copy: {content: "{{ item }}", dest: /home/pat/note}, loop: [a, b], become: true}'
shows churten_agent_path
again 0 -u pat -e churten_agent_path=/usr/local/bin/churten-agent
if has_python; then
  rm /home/pat/note
  CHURTEN_PYTHON=$PYTHON again 0 -u pat -e ansible_python_interpreter=/usr/bin/python3
  shows 'run through Python'
  [[ $(cat /home/pat/note) == b ]]
fi

# The login has an agent in its home, but the become user has nowhere to run one.
account sam
mount -o remount,size=16m /var/tmp
tasks='[{copy: {content: "{{ item }}", dest: /tmp/served}, loop: [a, b], become: true, become_user: www-data}, ping: ]'
play 2 -u sam <<<"$tasks"
shows "No agent can run as 'www-data'"
if has_python; then
  CHURTEN_PYTHON=$PYTHON again 0 -u sam -e 'ansible_python_interpreter=/usr/bin/python3 ansible_shell_allow_world_readable_temp=true'
  [[ $(cat /tmp/served) == b && $(stat -c %U /tmp/served) == www-data ]]
fi
