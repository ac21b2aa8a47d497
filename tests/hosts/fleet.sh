# One play over a Debian host, a host with dnf, a container and a router gives Ansible's recap and state, twice over.
source "$REPOSITORY/tests/devices/comparison.bash"
install_packages dnf podman router
source "$REPOSITORY/tests/containers/podman.bash"
prepare_router
start_container container

mkdir -p /etc/rpm /etc/yum.repos.d
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
printf 'Name: tiny\nVersion: 1\nRelease: 1\nSummary: test\nLicense: MIT\nBuildArch: noarch\n%%description\n%%files\n' >tiny.spec
rpmbuild --quiet -bb --define '_rpmdir /srv/rpms' tiny.spec >out 2>&1
createrepo_c -q /srv/rpms
# The logins on this port see another distribution's name.
printf 'NAME="Rocky"\nID="rocky"\nVERSION_ID="9.4"\n' >rocky-release
export -f start_sshd
unshare --mount bash -ec 'mount --bind rocky-release /etc/os-release; start_sshd -p 2200'

for engine in reference churten; do
  start_router
  for run in first second; do
    run_with $engine fleet.yml
    { rpm -qa; vtysh -c 'show running-config'; grep . /etc/yum.repos.d/* /srv/*.{note,count} /srv/podman/container/srv/*; } >/srv/heard/$run
  done
  rm /srv/heard/typed
  keep_heard $engine
  rpm -e tiny 2>out
  rm /etc/yum.repos.d/* /srv/*.{note,count} /srv/podman/container/srv/*
  kill -9 $(jobs -p)
  wait 2>/dev/null
done
same_as_reference

cp churten.seen out
shows 'Rocky dnf'
[[ $(grep -c 'changed=0' out) == 4 ]]
grep -q 'tiny-1-1.noarch' churten.heard/first
grep -q 'ip route 192.0.2.0/24' churten.heard/first
grep -q 'container.count:changed' churten.heard/first
