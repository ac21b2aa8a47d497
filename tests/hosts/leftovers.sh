# A later run clears what a killed agent left, and nothing of an agent that still runs.
# Other tests' agents work in the machine's own /tmp, which shows through.
mount -t tmpfs tmpfs /tmp
account pat
mkdir /srv/target
printf '#!/bin/sh\ntouch /srv/begun-$1; until [ -e /srv/go ]; do sleep 0.05; done\n' >waits.sh
chmod 755 waits.sh
temporary() { find /tmp /srv/target -name '.churten-*-*' -prune | wc -l; }
begun() { for _ in {1..600}; do [[ -e /srv/begun-$1 ]] && return; sleep 0.1; done; false; }

printf -- '- hosts: all\n  gather_facts: false\n  tasks: [script: waits.sh living]\n' >living.yml
churten playbook -i $hosts -u pat -b living.yml >living 2>&1 </dev/null &
living=$!
begun living
[[ $(temporary) == 1 ]]

# `validate` has a folder in /tmp, and `ssh-keygen` one beside its destination. Here each kills the agent.
printf '#!/bin/sh\nkill -9 $PPID\n' >/usr/local/bin/ssh-keygen
chmod 755 /usr/local/bin/ssh-keygen
play 2 -u pat -b <<<'- copy: {content: secret, dest: /srv/target/file, validate: /usr/local/bin/ssh-keygen %s}'
[[ $(temporary) == 2 ]]
play 2 -u pat -b <<<'- user: {name: root, generate_ssh_key: true, ssh_key_file: /srv/target/key}'
[[ $(temporary) == 2 && -n $(ls -A /srv/target) ]]
play 0 -u pat -b <<<'- ping:'
[[ $(temporary) == 1 && -z $(ls -A /srv/target) ]]
touch /srv/go
wait $living

# Another release's agent goes once it has been unused for a day, unless it is running.
cache=/home/pat/.churten
own=$(echo $cache/agent-*)
for name in unused running recent; do install -o pat /bin/sleep $cache/agent-$name; done
$cache/agent-running 600 &
touch -d '2 days ago' $cache/agent-{unused,running} "$own"
again 0 -u pat
[[ ! -e $cache/agent-unused && -e $cache/agent-running && -e $cache/agent-recent && -n $(find "$own" -mmin -10) ]]
