# Runs a playbook of this folder under the reference and under Churten, for the scripts of tests/hosts that compare the two.
has_python || exit 0
DEVICES=$REPOSITORY/tests/devices
cp -r "$DEVICES"/. .
export CHURTEN_PYTHON=$PYTHON ANSIBLE_DEPRECATION_WARNINGS=false
mkdir -m 777 /srv/heard

# run_with reference|churten PLAYBOOK [FLAGS]: adds the status lines, what `debug` shows and the recap to ENGINE.seen.
run_with() {
  local program=(churten playbook) TIMEFORMAT="$* took %R s, with %U s of user and %S s of system time"
  [[ $1 == churten ]] || program=("${PYTHON%/*}/ansible-playbook")
  time "${program[@]}" -i inventory.yml "${@:2}" 2>&1 </dev/null | cat >out
  # Hosts answer in any order, so each line gets the number of its task, and is sorted.
  awk '/^(PLAY|TASK|RUNNING)/ { task++ } /^(fatal|failed)/ { sub(/ => .*/, "") }
    /^(PLAY|TASK|ok:|changed:|skipping:|fatal:|failed:|    "msg")| ok=/ { printf "%03d %s\n", task, $0 }' out | sort >>"$1.seen"
}

# keep_heard ENGINE: moves what the devices have logged to ENGINE.heard.
keep_heard() {
  mkdir "$1.heard"
  mv /srv/heard/* "$1.heard"
}

same_as_reference() {
  diff reference.seen churten.seen >out
  diff -r reference.heard churten.heard | cut -c 1-400 >out
}

wait_for_port() {
  timeout 30 bash -c "until (: </dev/tcp/127.0.0.1/$1) 2>/dev/null; do sleep 0.05; done"
}

# The host `router`, whose login is FRR's command line. It logs each login, and all that is typed.
prepare_router() {
  install -d -o frr -g frr /run/frr
  printf '#!/bin/sh\necho login >>/srv/heard/router.logins\nSHELL=/bin/sh VTYSH_PAGER=cat exec script -qf -I /dev/fd/3 -c vtysh 3>>/srv/heard/typed\n' >/usr/local/bin/router
  chmod 755 /usr/local/bin/router
  account router -s /usr/local/bin/router -G frrvty,frr
}

# Its daemons start with nothing configured.
start_router() {
  /usr/lib/frr/zebra >/dev/null 2>&1 &
  /usr/lib/frr/staticd >/dev/null 2>&1 &
  timeout 30 sh -c 'until vtysh -d staticd -c "show version" >/dev/null 2>&1; do sleep 0.05; done'
}

# The hosts of the group `windows`.
start_windows() {
  install -D -t /usr/local/lib/windows windows.py wsman.py
  mkdir -p -m 777 /C:/Temp
  account over_ssh -s /bin/sh
  account over_ssh_cmd -s /bin/sh
  start_sshd -p 2222 -o 'ForceCommand=/usr/bin/python3 /usr/local/lib/windows/windows.py ssh'
  python3 /usr/local/lib/windows/windows.py 5985 &
  wait_for_port 5985
  export ANSIBLE_SSH_ARGS="$ANSIBLE_SSH_ARGS -o ControlMaster=auto -o ControlPersist=60"
}
