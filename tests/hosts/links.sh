# Sixty hosts behind one jump host, whose sshd has the usual limit of ten unfinished handshakes.
start_sshd -o Port=2222 -o PidFile=none -o MaxStartups=500
hosts=$(printf '127.0.1.%s,' {1..60})
jump="ssh -i $PWD/client -o StrictHostKeyChecking=no -o LogLevel=ERROR -W %h:2222 127.0.0.1"
play 0 -f 60 --ssh-common-args "-o ProxyCommand='$jump'" <<<'- ping:'

# More hosts than there are descriptors for.
hosts=$(printf '127.0.1.%s,' {1..30})
(ulimit -n 100 && play 0 -e ansible_port=2222 <<<$'- ping:\n- ping:')

# The session is ended between two tasks, as a restart of sshd or of the host would end it.
hosts=127.0.0.2,
play 0 <<'END'
- ping:
- {shell: "pkill -f '^sshd: root@notty'; sleep 0.3", delegate_to: localhost}
- ping:
END

# With Ansible's usual arguments, a second run logs in no more.
unset ANSIBLE_SSH_ARGS
play 0 <<<'- ping:'
kill "$(cat /run/sshd.pid)"
again 0
