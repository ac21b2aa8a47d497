# The agent's static C library never loads one of the host's name services, which could crash it.
has strace || exit 0
has cc || exit 0
echo 'int unused;' | cc -shared -x c -o /usr/lib/libnss_marked.so.2 -
printf '%s: marked files\n' passwd group hosts >/etc/nsswitch.conf
cat >play.yml <<'END'
- hosts: all
  gather_facts: false
  tasks:
    - wait_for: {host: localhost, port: 22, timeout: 10}
    - stat: {path: ~/nothing}
    - command: id -un
END
churten playbook -i "$hosts" -c local play.yml >out 2>&1 </dev/null
strace -f -Y -z -e trace=open,openat -o trace churten playbook -i "$hosts" -c local play.yml >out 2>&1 </dev/null
# The trace names each process. Programs such as `id` do load the service, and the agent does read the hosts file.
grep -q '<id>.*libnss_marked' trace
grep -q '<agent[^>]*>.*"/etc/hosts"' trace
absent grep '<agent[^>]*>.*libnss_' trace
