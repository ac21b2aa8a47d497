# ignore: status start end delta
- shell: |  # prepare
    printf '[Service]\nExecStart=/bin/sleep 999\nExecReload=/bin/true\n[Install]\nWantedBy=multi-user.target\nAlias=other.service\n' >/etc/systemd/system/demo.service
    printf '[Service]\nType=oneshot\nExecStart=/bin/false\n' >/etc/systemd/system/broken.service
    printf '[Service]\nType=simple\n' >/etc/systemd/system/invalid.service
    cat >/etc/init.d/legacy <<'END'
    #!/bin/sh
    ### BEGIN INIT INFO
    # Provides: legacy
    # Required-Start:
    # Required-Stop:
    # Default-Start: 2 3 4 5
    # Default-Stop: 0 1 6
    ### END INIT INFO
    [ $1 = status ] || echo $1 >>/etc/legacy.log
    case $1 in start) touch /run/legacy;; stop) rm -f /run/legacy;; status) test -e /run/legacy;; esac
    END
    chmod +x /etc/init.d/legacy
- systemd: {daemon_reload: true}
- systemd_service: {name: demo, state: started, enabled: true}
- systemd: {name: other, enabled: true}
- systemd: {name: demo.service, state: reloaded}
- systemd: {name: demo, state: restarted, daemon_reload: true}
- systemd: {name: demo, state: stopped, enabled: false}
- systemd: {name: demo, state: reloaded}
- systemd: {name: cron, masked: true}
- systemd: {name: cron, masked: false, enabled: true}
- systemd: {name: broken, state: started}  # says: Unable to start service broken
- systemd: {name: invalid, state: started}  # says: Error loading unit file
- systemd: {name: nowhere, state: stopped}  # says: Could not find the requested service nowhere: host
- systemd: {name: nowhere}
- systemd: {name: "d*", state: started}  # says: glob patterns
- systemd: {state: started}  # says: required by 'state'
- service: {name: demo, state: stopped, sleep: 1}
- service: {name: demo, state: started, enabled: true, use: service}
- service: {name: demo, state: restarted, use: service}
- systemd: {name: demo}  # prepare
  register: unit
- debug: {msg: "{{ ['Id', 'ActiveState', 'UnitFileState'] | map('extract', unit.status) | list }}"}  # once
- service_facts:  # prepare
- debug: {msg: "{{ ['demo.service', 'broken.service', 'other.service', 'getty@.service', 'cron', 'legacy'] | map('extract', ansible_facts.services) | list }}"}  # once
- shell: rm /etc/legacy.log; mv /run/systemd/system /run/systemd/aside; true  # prepare
- service: {name: legacy, state: started, enabled: true, use: sysvinit}
- sysvinit: {name: legacy, state: restarted, sleep: 0}
- sysvinit: {name: legacy, state: reloaded}
- sysvinit: {name: legacy, enabled: false, runlevels: [2, 3]}
- sysvinit: {name: legacy, state: stopped, enabled: false}
- sysvinit: {name: nowhere, state: stopped}  # says: Could not find the requested service
