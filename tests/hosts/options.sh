# The options of the ssh, sudo and su plugins. All of it holds for Ansible too.
account pat
account other

# `ssh_args` come before the options that stand for settings, and `ssh_common_args` after them.
play 0 -u pat -e wanted=pat <<<'- {command: id -un, register: own, failed_when: own.stdout != wanted}'
ANSIBLE_SSH_ARGS='-o User=other -o Port=22' again 0 -u pat -e 'wanted=other ansible_port=1'
again 0 -u pat -e wanted=pat --ssh-common-args='-o User=other'
ANSIBLE_SSH_ARGS='-o StrictHostKeyChecking=yes -o UserKnownHostsFile=/dev/null' again 4 -u pat -e wanted=pat
shows 'Host key verification failed'

play 0 -u pat <<'END'
- {command: pwd, become: true, vars: {ansible_sudo_chdir: /usr/share}, register: ran, failed_when: ran.stdout != '/usr/share'}
- {raw: pwd, become: true, vars: {ansible_sudo_chdir: /usr/share}, register: ran, failed_when: "'/usr/share' not in ran.stdout"}
- {command: pwd, become: true, register: ran, failed_when: ran.stdout != '/home/pat'}
- {raw: test -t 1}
- {raw: test ! -t 1, vars: {ansible_ssh_use_tty: false}}
- {shell: 'test -n "$BASH_VERSION"', vars: {ansible_shell_executable: /bin/bash}}
- {shell: 'test -z "$BASH_VERSION"'}
END
ANSIBLE_EXECUTABLE=/bin/bash play 0 -u pat <<<'- shell: test -n "$BASH_VERSION"'
play 2 -u pat -b -e ansible_sudo_chdir=/nowhere <<<'- ping:'
shows /nowhere

# A prompt that only `prompt_l10n` names.
printf '#!/bin/sh\nprintf "Open up: " >&2; read -r word; [ "$word" = opensesame ] && exec sudo su "$@"\n' >/usr/local/bin/asking-su
chmod 755 /usr/local/bin/asking-su
play 0 -u pat -b --become-method su -e 'ansible_become_exe=asking-su ansible_become_password=opensesame' <<'END'
- {command: id -un, vars: {ansible_su_prompt_l10n: [open up]}, register: own, failed_when: own.stdout != 'root'}
END

# With `sshpass_prompt`, the password answers another question, such as that for a key's passphrase.
cp client locked
ssh-keygen -q -p -N 'long phrase' -f locked >/dev/null
ANSIBLE_PRIVATE_KEY_FILE=$PWD/locked play 0 -u pat <<'END'
- {ping: , vars: {ansible_password: long phrase, ansible_sshpass_prompt: Enter passphrase}}
END

play 4 -u pat -e ansible_private_key=text <<<'- ping:'
shows private_key

# `reboot` connects with its own `connect_timeout`.
printf '#!/bin/sh\necho "$*" >>/srv/commands\nexec ssh "$@"\n' >logging-ssh
chmod 755 logging-ssh
echo 1 >/srv/boot
play 0 -e ansible_ssh_executable=./logging-ssh <<'END'
- reboot: {reboot_command: /bin/sh -c "echo 2 >/srv/boot", boot_time_command: cat /srv/boot, connect_timeout: 47}
END
grep -q 'ConnectTimeout=47.*/srv/boot' /srv/commands
