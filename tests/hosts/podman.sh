# The podman connection with the real program: into a whole system, and into an image that has only a shell.
install_packages podman
source "$REPOSITORY/tests/containers/podman.bash"
account pat
start_container whole
mkdir -p /srv/podman/bare/bin
cp /bin/dash /srv/podman/bare/bin/sh
ldd /bin/dash | grep -o '/[^ ]*' | xargs cp -L --parents -t /srv/podman/bare
podman run -di --name bare --rootfs /srv/podman/bare /bin/sh >out 2>&1
printf '%s ansible_connection=podman\n' whole bare absent >inventory
hosts=inventory

for changes in 2 0; do
  play 0 -l whole,bare <<'TASKS'
- setup:
- file: {path: /data, state: directory}
- copy: {content: "{{ inventory_hostname }}\n", dest: /data/name}
- {shell: read -r name </data/name; echo $name, register: name, failed_when: name.stdout != inventory_hostname, changed_when: false}
TASKS
  [[ $(grep -c "changed=$changes" out) == 2 ]]
done
[[ $(cat /srv/podman/{whole,bare}/data/name) == $'whole\nbare' && ! -e /data/name ]]

play 0 -l whole -u pat <<'TASKS'
- {command: id -un, register: name, failed_when: name.stdout != 'pat'}
- {command: id -un, become: true, register: name, failed_when: name.stdout != 'root'}
- {raw: cat /data/name, register: name, failed_when: name.stdout != "whole\n"}
TASKS

# A task that follows a restart gets a new agent, and no agent outlives the run.
play 0 -l whole <<'TASKS'
- ping:
- {command: podman restart -t 0 whole, delegate_to: localhost}
- ping:
TASKS
timeout 10 sh -c 'while pgrep -f "agent-[0-9a-f]"; do sleep 0.1; done' >out

play 4 -l absent <<<'- ping:'
shows 'no such container'
