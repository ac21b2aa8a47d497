# One play over a Linux host, FRR's command line, a NETCONF server and a RESTCONF stand-in does what it does under Ansible.
source "$REPOSITORY/tests/devices/comparison.bash"
install_packages router netconf
prepare_router

printf '#!/bin/sh\necho login >>/srv/heard/switch.logins\nexec /usr/sbin/netconf-subsystem\n' >/usr/local/bin/switch
chmod 755 /usr/local/bin/switch
account switch -s /bin/sh
/usr/sbin/sshd -f /dev/null -p 830 -o HostKey=/srv/project/host -o UsePAM=yes -o PidFile=none -o 'Subsystem=netconf /usr/local/bin/switch'

for engine in reference churten; do
  start_router
  rm -f /tmp/ncxserver.sock
  (cd /tmp && HOME=/tmp exec setpriv --reuid=switch netconfd --module=ietf-system --no-startup --superuser=switch >/dev/null) &
  python3 restconf.py 8080 2>/dev/null &
  wait_for_port 8080
  timeout 30 sh -c 'until [ -S /tmp/ncxserver.sock ]; do sleep 0.05; done'

  run_with $engine network.yml
  run_with $engine network.yml
  grep -v '^Script ' /srv/heard/typed >/srv/heard/router.typed
  rm /srv/heard/typed
  keep_heard $engine
  kill -9 $(jobs -p)
  wait 2>/dev/null
done
same_as_reference
cp churten.seen out

grep -q 'description set by the play' churten.heard/backup
grep -q '<location>cellar</location>' churten.seen
grep -Eq 'router +: ok=11 +changed=4 ' churten.seen
grep -Eq 'router +: ok=11 +changed=1 ' churten.seen
# In each run: once for the first play's eight calls, and twice for the second play.
[[ $(wc -l <churten.heard/router.logins) == 6 ]]
# Churten has logged out of everything.
timeout 5 sh -c 'while pgrep -u router,switch -f "vtysh|subsystem"; do sleep 0.1; done' >out
