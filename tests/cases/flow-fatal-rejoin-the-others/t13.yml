- block:
  - name: t15
    debug: {msg: n}
    changed_when: inventory_hostname in ['h3']
    notify: bad
  - name: t16
    fail: {}
    when: inventory_hostname in ['h3']
    run_once: true
  rescue:
  - name: t17
    debug: {msg: '{{ ansible_play_hosts | join }}'}
- {name: t18, meta: flush_handlers}
