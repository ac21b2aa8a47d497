# A change of user that takes too long makes the host unreachable, and leaves no process of that user.
account slow -s /bin/bash
echo 'sleep 60' >/home/slow/.bash_profile
become=(-b --become-user slow -e ansible_become_flags=-i -e ansible_ssh_timeout=1 -e ansible_local_become_success_timeout=1)

play 4 "${become[@]}" <<<'- ping:'
shows 'Timeout (3s) waiting for privilege escalation prompt'
absent pgrep -u slow -r S
again 4 -c local "${become[@]}"
shows 'Timed out waiting for become success or become password prompt'
absent pgrep -u slow -r S
play 4 -c local "${become[@]}" <<<'- raw: "true"'
shows 'Timed out waiting for become success or become password prompt'

# Only the first change of user is slow. The items that were sent behind it must not run.
echo 'if mkdir ~/started; then sleep 60; fi' >/home/slow/.bash_profile
play 4 -c local "${become[@]}" <<<'- {command: "touch /home/slow/item-{{ item }}", loop: [1, 2, 3]}'
absent shows 'may have run'
absent compgen -G '/home/slow/item-*'

rmdir /home/slow/started
play 0 -c local "${become[@]}" <<<'- {command: "touch /home/slow/item-{{ item }}", loop: [1, 2], ignore_unreachable: true}'
[[ $(echo /home/slow/item-*) == /home/slow/item-2 ]]
