# sudo records all that crosses its standard streams, and no task's content or result may be among it.
account pat
account other
echo 'pat ALL=(ALL) ALL' >/etc/sudoers.d/pat
echo opensesame >password
for defaults in '!use_pty' use_pty 'requiretty, use_pty' 'requiretty, !use_pty'; do
  echo "Defaults log_input, log_output, !compress_io, $defaults" >/etc/sudoers.d/logs
  play 0 -u pat -b --become-password-file password -e word=$RANDOM <<'END'
- {copy: {content: "hidden{{ word }}", dest: /root/note}, no_log: true}
- {copy: {content: "hidden{{ word }}", dest: /home/other/note}, no_log: true, become_user: other}
- {command: cat /home/other/note, no_log: true, become_user: other, register: read, failed_when: read.stdout != 'hidden' ~ word}
END
  # sudo writes its log as it ends, which may be after the run has.
  for _ in {1..600}; do pgrep -x -r R,S,D sudo >/dev/null || break; sleep 0.1; done
  [[ -n $(find /var/log/sudo-io -name stdout -size +0) ]]
  absent grep -rqaE 'hidden[0-9]' /var/log/sudo-io
done

# While a change of user is held up, another user who has read the sockets' names can neither join nor disturb it.
cat >/usr/local/bin/slow-sudo <<'END'
#!/bin/sh
sudo "$@" | { for line in 1 2; do read -r words; [ $line = 1 ] || sleep 2; echo "$words"; done; cat; }
END
cat >/srv/intrude.py <<'END'
import re, socket, time
names = []
while len(names) < 2:
    time.sleep(0.05)
    names = re.findall(r"@(churten-\w+)", open("/proc/net/unix").read())
refused = 0
for name in names:
    try:
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", "\0" + name)
    except PermissionError:
        refused += 1
assert refused == 1, "the become agent's socket must hear only its parent"
END
chmod 755 /usr/local/bin/slow-sudo
rm /etc/sudoers.d/logs
su nobody -s /bin/sh -c 'timeout 60 /usr/bin/python3 /srv/intrude.py' &
play 0 -u other -b -e ansible_become_exe=slow-sudo <<<'- ping:'
wait $!
