# A host that is failed again while it waits loses its rescue and its always. The play is a generated one.
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - {name: t1, include_tasks: t1.yml}
    - {name: t5, include_tasks: t5.yml, when: 'inventory_hostname in [''h3'']'}
    rescue:
    - name: t7
      fail: {}
      when: inventory_hostname in ['h1']
      any_errors_fatal: true
    - block:
      - name: t9
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1']
        notify: good
      - name: t10
        fail: {}
        when: inventory_hostname in ['h3']
      - name: t11
        debug: {msg: n}
        changed_when: inventory_hostname in ['h2']
        notify: good
      always:
      - name: t12
        fail: {}
        when: inventory_hostname in ['h3']
      - name: t13
        fail: {}
        when: inventory_hostname in ['h1', 'h3']
      - name: t14
        debug: {msg: '{{ ansible_play_hosts | join }}'}
    always:
    - name: t15
      fail: {}
      when: inventory_hostname in ['h1']
      run_once: true
  - block:
    - name: t17
      fail: {}
      when: inventory_hostname in ['h1']
      any_errors_fatal: true
    rescue:
    - block:
      - name: t19
        debug: {msg: n}
        changed_when: inventory_hostname in ['h2']
        notify: good
      rescue:
      - name: t20
        fail: {}
        when: inventory_hostname in ['h1']
        any_errors_fatal: true
      always:
      - name: t21
        fail: {}
        when: inventory_hostname in ['h3']
      - name: t22
        fail: {}
        when: inventory_hostname in ['h1']
    - name: t23
      debug: {msg: '{{ ansible_play_hosts | join }}'}
    - block:
      - {name: t25, meta: flush_handlers}
      - name: t26
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1']
        notify: bad
      rescue:
      - name: t27
        fail: {}
        when: inventory_hostname in ['h2']
      always:
      - name: t28
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t29
        debug: {msg: n}
        changed_when: inventory_hostname in ['h3']
        notify: good
      - {name: t30, meta: flush_handlers}
      any_errors_fatal: true
    always:
    - name: t31
      fail: {}
      when: inventory_hostname in ['h1']
      run_once: true
  handlers:
  - name: bad
    fail: {}
    when: inventory_hostname in ['h1']
  - name: good
    debug: {msg: g}
- hosts: all
  gather_facts: false
  tasks:
  - debug: {msg: next}
