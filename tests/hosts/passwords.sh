# Passwords for the login, sudo and su. None reaches a command line, an environment or the output.
account pat
account other
echo 'pat ALL=(ALL) ALL' >/etc/sudoers.d/pat
echo opensesame >right
echo mistaken >wrong
play 0 -u pat -b --become-password-file right -vvvv <<'END'
- {shell: "cat /proc/*/cmdline /proc/*/environ 2>/dev/null | grep -ac 'opensesam[e]'", register: seen, failed_when: seen.stdout != '0'}
- {command: id -un, become_user: other, register: own, failed_when: own.stdout != 'other'}
- {copy: {content: text, dest: /home/other/note}, become_user: other}
- {raw: id -un, register: own, failed_when: "'root' not in own.stdout"}
END
absent shows opensesame
[[ $(stat -c %U /home/other/note) == other ]]
absent grep -rqa opensesame /var/tmp/.churten-* /home/pat /home/other

play 2 -u pat -b <<<'- {command: id -un, register: own, failed_when: own.stdout == "pat"}'
shows 'Missing sudo password'
again 2 -u pat -b --become-password-file wrong
shows 'Incorrect sudo password'
again 0 -u pat -b --become-method su --become-user other --become-password-file right
again 2 -u pat -b --become-method su --become-user other --become-password-file wrong
shows 'Incorrect su password'

echo 'Defaults requiretty' >/etc/sudoers.d/terminal
again 0 -u pat -b --become-password-file right
again 0 -u other -b
# The same, from a sudo that gives its reason in another language.
printf '#!/bin/sh\nif (: </dev/tty) 2>/dev/null; then exec sudo "$@"; fi\necho "sudo: ほかの言語" >&2; exit 1\n' >/usr/local/bin/foreign-sudo
chmod 755 /usr/local/bin/foreign-sudo
again 0 -u other -b -e ansible_become_exe=foreign-sudo

unset ANSIBLE_PRIVATE_KEY_FILE
play 0 -u pat --connection-password-file right <<<'- ping:'
again 4 -u pat --connection-password-file wrong
shows 'Permission denied'

# A server that hangs up after a password is not tried again, since that could lock the account.
printf '#!/bin/sh\necho tried >>/srv/tries; printf Password: >/dev/tty; read -r _ </dev/tty; echo "Connection closed by 127.0.0.1" >&2; exit 255\n' >hangs-up
chmod 755 hangs-up
again 4 -u pat --connection-password-file wrong -e ansible_ssh_executable=./hangs-up
[[ $(cat /srv/tries) == tried ]]

# With no terminal left to type the password on, the message says so.
mount -o remount,max=1 /dev/pts
exec 9<>/dev/ptmx
again 4 -u pat --connection-password-file right
shows 'no terminal to type the password on'
