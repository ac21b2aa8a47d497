# Sets up Debian's podman inside a sandbox, which has no cgroups or networks to give it.
mkdir -p /srv/podman /etc/containers
mount -t tmpfs tmpfs /srv/podman
mount -t cgroup2 -o ro none /sys/fs/cgroup
printf '[containers]\ncgroups = "disabled"\nnetns = "host"\ndefault_ulimits = []\n[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\nruntime = "crun"\n' >/etc/containers/containers.conf
printf '[storage]\ndriver = "vfs"\ngraphroot = "/srv/podman/graph"\nrunroot = "/srv/podman/run"\n' >/etc/containers/storage.conf

# start_container NAME: one that has the sandbox's programs and accounts, and folders of its own.
start_container() {
  local root=/srv/podman/$1
  mkdir -p "$root"/{usr,etc,root,srv,var/tmp,tmp}
  chmod 1777 "$root"/{var/tmp,tmp}
  cp -a /bin /sbin /lib /lib64 "$root" 2>/dev/null || test -e "$root/lib"
  cp -aL /etc/{passwd,group,shadow,sudoers,sudoers.d,pam.d,security,os-release} "$root/etc"
  cp -a /etc/alternatives "$root/etc"
  podman run -di --name "$1" -v /usr:/usr:ro --rootfs "$root" /bin/sh >out 2>&1
}
