# Modules of ansible.windows run under PowerShell for Linux as they do under Ansible.
source "$REPOSITORY/tests/devices/comparison.bash"
[[ -x $HOST_PACKAGES/powershell/bin/pwsh ]] || skip 'tools/host-packages has not fetched PowerShell'

for engine in reference churten; do
  run_with $engine powershell.yml
  keep_heard $engine
done
same_as_reference

cp churten.seen out
shows '"msg": 42'
shows 'ignored=1'
[[ $(cat churten.heard/written) == grün ]]
