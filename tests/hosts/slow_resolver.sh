# A slow resolver is waited for, since a short name in place of the full one would end up in files.
echo '127.0.0.1 localhost' >/etc/hosts
install /dev/stdin /usr/local/bin/getent <<'END'
#!/bin/sh
case $1 in
  ahosts) sleep 2; echo '192.0.2.7 STREAM' ;;
  hosts) echo '192.0.2.7 slow.example.org' ;;
  *) exec /usr/bin/getent "$@" ;;
esac
END
play 0 -c local <<'END'
- setup: {gather_subset: min, gather_timeout: 1}
- assert: {that: "ansible_facts.fqdn == 'slow.example.org'"}
END
