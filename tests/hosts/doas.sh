# become_method: doas with the real program, which asks for its password on a terminal.
install_packages doas
for name in pat kim sam other; do account $name; done
rm /etc/sudoers.d/{pat,kim,sam,other}
printf 'permit nopass pat\npermit kim\n' >/etc/doas.conf
echo opensesame >right
echo mistaken >wrong
export ANSIBLE_BECOME=true ANSIBLE_BECOME_METHOD=community.general.doas

play 0 -u pat <<'END'
- {command: id -un, register: own, failed_when: own.stdout != 'root'}
- {copy: {content: text, dest: /home/other/note}, become_user: other}
- {raw: id -un, become_user: other, register: own, failed_when: "'other' not in own.stdout"}
END
[[ $(stat -c %U /home/other/note) == other ]]
again 0 -u kim --become-password-file right -vvvv
absent shows opensesame
# A password that doas does not ask for is not sent.
again 0 -u pat --become-password-file wrong

play 2 -u kim <<<'- command: touch /root/reached'
shows 'Missing doas password'
again 2 -u kim --become-password-file wrong
shows 'Incorrect doas password'
again 2 -u sam
shows 'Operation not permitted'
[[ ! -e /root/reached ]]
