- ping: {data: trail-usual}  # prepare
- ping: {data: trail-local}  # prepare
  vars: {ansible_syslog_facility: LOG_LOCAL3}
- ping: {data: trail-silent}  # prepare
  vars: {ansible_no_target_syslog: true}
- ping: {data: trail-secret}  # prepare
  no_log: true
- user: {name: pw, password: trail-password, update_password: on_create}  # prepare
- shell: |  # once, ignore: start end delta
    journalctl --sync
    for facility in user local3; do echo $facility; journalctl --facility $facility -o cat | grep -o 'with data=trail-[a-z]\+'; done
    journalctl -o cat | grep -c 'trail-[p]assword'; true
