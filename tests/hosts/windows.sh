# Over WinRM, PSRP and SSH, a stand-in for Windows hears from Churten what it hears from Ansible.
source "$REPOSITORY/tests/devices/comparison.bash"
start_windows

for engine in reference churten; do
  run_with $engine windows.yml
  # Files go over SSH by SFTP, and the stand-in removes no folder.
  find /C:/Temp -type f -exec sha1sum {} + | cut -d ' ' -f 1 | sort >/srv/heard/files
  rm -r /C:/Temp/*
  keep_heard $engine
done
same_as_reference
cp churten.seen out

[[ $(grep -Ec 'over_\w+ +: ok=10 +changed=7 ' churten.seen) == 4 ]]
grep -qF 'Win32NT {{ 6 * 7 }}' churten.seen
for host in over_winrm over_psrp over_ssh over_ssh_cmd; do
  grep -q become_wrapper churten.heard/$host
done
