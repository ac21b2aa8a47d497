# A role that has nothing to change starts only its own command, besides the few programs that facts need.
has strace || exit 0
echo 'node0 ansible_connection=local ansible_host=127.0.0.1 ansible_python_interpreter=/usr/bin/python3' >inventory
churten playbook -i inventory "$REPOSITORY/bench/converge.yml" >out 2>&1 </dev/null
strace -f -z -e trace=execve -o trace churten playbook -i inventory "$REPOSITORY/bench/converge.yml" >out 2>&1 </dev/null
shows changed=0
grep -o 'execve("[^"]*' trace | sed 's|.*/||' |
  grep -vx 'churten\|agent-.*\|capsh\|ethtool\|dmidecode\|lspci\|systemctl\|getent' | sort | xargs >out
# The bootstrap is sh, id, ls and uname; the role's command is sh, grep and cut.
[[ $(cat out) == 'cut grep id ls sh sh uname' ]]

if has lsb_release; then
  play 0 <<'END'
- setup: {gather_subset: min}
- {command: lsb_release -sidrc, register: own}
- assert: {that: "own.stdout_lines == ['id', 'description', 'release', 'codename'] | map('extract', ansible_facts.lsb)"}
END
fi
