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

unset ANSIBLE_PRIVATE_KEY_FILE
play 0 -u pat --connection-password-file right <<<'- ping:'
again 4 -u pat --connection-password-file wrong
shows 'Permission denied'
