# A host that cannot run the agent, reached first by an action plugin that has a timeout.
has_python || exit 0
export CHURTEN_PYTHON=$PYTHON ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3
account guest
for folder in /home/guest /var/tmp /tmp /dev/shm; do
  mount --bind "$folder" "$folder"
  mount -o remount,bind,noexec "$folder"
done
CHURTEN_PYTHON_MODULES=copy play 0 -u guest <<'END'
- {copy: {content: text, dest: /home/guest/note}, timeout: 300}
END
shows 'run through Python'
[[ $(</home/guest/note) == text ]]
