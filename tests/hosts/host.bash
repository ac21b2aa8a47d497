# Sets up a sandbox as a host with sshd on port 22, then runs the script that is named.
set -eEuo pipefail
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"; cat out' ERR
install -D "$PROGRAM" /usr/local/bin/churten
mkdir -p /srv/project /run/sshd
cd /srv/project
export HOME=/srv/project PATH=/usr/local/bin:$PATH LC_ALL=C.UTF-8 CHURTEN_PYTHON=none
export ANSIBLE_HOST_KEY_CHECKING=false ANSIBLE_PRIVATE_KEY_FILE=$PWD/client ANSIBLE_SSH_ARGS='-o LogLevel=ERROR'
rm -rf /root/.bashrc /root/.churten /tmp/.churten-*
# Other tests' agents keep changing the machine's own /var/tmp, which shows through.
mount -t tmpfs tmpfs /var/tmp
touch out
echo "127.0.1.1 $(hostname)" >>/etc/hosts
for key in host client; do ssh-keygen -q -t ed25519 -N '' -f $key; done
install -m 644 client.pub /etc/ssh/everyone
start_sshd() {
  /usr/sbin/sshd -f /dev/null -o HostKey=/srv/project/host -o AuthorizedKeysFile=/etc/ssh/everyone -o UsePAM=yes \
    -o PidFile=/run/sshd.pid -o KexAlgorithms=curve25519-sha256 -o 'Subsystem=sftp internal-sftp' "$@"
}
start_sshd

# account NAME [USERADD OPTIONS]: a user whose password is opensesame, and who may use sudo without it.
account() {
  useradd -m "${@:2}" "$1"
  echo "$1:opensesame" | chpasswd
  echo "$1 ALL=(ALL) NOPASSWD: ALL" >"/etc/sudoers.d/$1"
}

# play STATUS [FLAGS] <TASKS: runs the tasks on $hosts, and expects this exit status.
hosts=127.0.0.1,
play() {
  { printf -- '- hosts: all\n  gather_facts: false\n  tasks:\n'; sed 's/^/    /'; } >play.yml
  again "$@"
}
again() {
  local status=0
  churten playbook -i "$hosts" play.yml "${@:2}" >out 2>&1 </dev/null || status=$?
  [[ $status == "$1" ]]
}
shows() { grep -qF -- "$1" out; }
absent() { ! "$@"; }

# skip REASON: ends a script that cannot go on here, and has it shown as skipped.
skip() { echo "skipped: $1"; exit 0; }
# has PROGRAM, has_python: whether a part of a script can run. If it cannot, the script is shown as skipped.
has() { command -v "$1" >/dev/null || { echo "skipped: $1 is not installed"; return 1; }; }
has_python() { [[ $PYTHON != none ]] || { echo 'skipped: tools/reference has not been run'; return 1; }; }

# install_packages SET...: installs sets that tools/host-packages has fetched, or skips the rest of the script.
install_packages() {
  local set files=()
  for set; do
    [[ -e $HOST_PACKAGES/$set/.complete ]] || skip 'tools/host-packages has not been run'
    files+=("$HOST_PACKAGES/$set"/*.deb)
  done
  dpkg --force-unsafe-io --no-triggers -i "${files[@]}" >out 2>&1
  ldconfig
}

source "$1"
