# Handlers that notify, include and fail, with rescue, clear_host_errors, serial and force_handlers.
- hosts: a,b,c
  gather_facts: false
  handlers:
    - {name: h1, debug: msg=h1, changed_when: true, notify: [h2, h0]}
    - {name: h2, fail: , when: inventory_hostname == 'b'}
    - {name: h3, debug: msg=h3, listen: t, run_once: true}
    - {name: h0, include_tasks: inc.yml}
    - {name: m, meta: noop}
  tasks:
    - block:
        - {debug: msg=x, changed_when: true, notify: [h1, t, m]}
        - meta: flush_handlers
        - debug: msg=next
      rescue:
        - debug: msg=rescued
        - meta: flush_handlers
      always:
        - {debug: msg=always, changed_when: true, notify: h3}
    - {fail: , when: inventory_hostname == 'c'}
    - {debug: msg="{{ ansible_play_hosts }} {{ ansible_play_batch }}", run_once: true}
    - meta: clear_host_errors
    - debug: msg=cleared
  post_tasks:
    - {debug: msg=post, changed_when: true, notify: h0}
- hosts: a,b,c
  gather_facts: false
  serial: [1, 2]
  max_fail_percentage: 49
  force_handlers: true
  handlers: [{name: h, debug: msg=h}]
  tasks:
    - {debug: msg=x, changed_when: true, notify: h}
    - {fail: , when: inventory_hostname == 'b'}
    - debug: msg=y
- hosts: a
  gather_facts: false
  tasks: [debug: ]
