# A play changes the groups of a user that it has become, and then removes that user.
account admin
play 0 -u admin -b <<'END'
- user: {name: worker}
- {command: id -Gn, become_user: worker, register: before}
- user: {name: worker, groups: adm}
- {command: id -Gn, become_user: worker, register: after}
- user: {name: worker, state: absent, remove: true}
- assert: {that: "'adm' not in before.stdout and 'adm' in after.stdout"}
- user: {name: admin, groups: adm}
- meta: reset_connection
- {command: id -Gn, become: false, register: own, failed_when: "'adm' not in own.stdout"}
END

# Another user has made the folders in which an agent might be cached, and has put a program in each.
account intruder
useradd -d /nowhere -p x victim
agent=$(basename /home/admin/.churten/agent-*)
for place in /var/tmp /tmp; do
  su intruder -c "d=$place/.churten-$(id -u victim); mkdir -m 777 \$d; printf '#!/bin/sh\ntouch /tmp/obeyed' >\$d/$agent; chmod 755 \$d/$agent"
done
play 0 -u victim <<<'- ping:'
[[ ! -e /tmp/obeyed ]]
absent su intruder -c "cat /home/admin/.churten/$agent /dev/shm/.churten-*/$agent" 2>/dev/null | absent grep -qa .
printf '#!/bin/sh\nstat -c %%a "$(dirname "$0")"\n' >private.sh
play 0 -u admin <<<'- {script: private.sh, register: folder, failed_when: folder.stdout | trim != "700"}'

play 0 -u root <<<'- user: {name: labelled, seuser: user_u}'
shows "'seuser' is ignored, since SELinux is not enabled"
