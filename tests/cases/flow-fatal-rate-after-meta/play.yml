# max_fail_percentage is checked after a meta task too. The play is a generated one.
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - block:
      - {name: t2, meta: flush_handlers}
      - name: t3
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t4
        fail: {}
        when: inventory_hostname in ['h2', 'h3']
      always:
      - name: t5
        debug: {msg: n}
        changed_when: inventory_hostname in ['h2', 'h1']
        notify: good
      - name: t6
        fail: {}
        when: inventory_hostname in ['h1', 'h2']
    - name: t7
      fail: {}
      when: inventory_hostname in ['h3']
    - {name: t8, include_tasks: t8.yml}
    rescue:
    - block:
      - name: t11
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t12
        fail: {}
        when: inventory_hostname in ['h1', 'h3']
        any_errors_fatal: true
      - name: t13
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - {name: t14, meta: flush_handlers}
      - name: t15
        fail: {}
        when: inventory_hostname in ['h3']
    - block:
      - name: t17
        fail: {}
        when: inventory_hostname in ['h3']
        run_once: true
      - name: t18
        fail: {}
        when: inventory_hostname in ['h1']
      rescue:
      - name: t19
        fail: {}
        when: inventory_hostname in ['h2', 'h3']
      - name: t20
        fail: {}
        when: inventory_hostname in ['h1']
        any_errors_fatal: true
      - name: t21
        fail: {}
        when: inventory_hostname in ['h1']
        any_errors_fatal: true
    - block:
      - name: t23
        fail: {}
        when: inventory_hostname in ['h3']
      rescue:
      - name: t24
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t25
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t26
        fail: {}
        when: inventory_hostname in ['h3']
        any_errors_fatal: true
  - block:
    - name: t28
      fail: {}
      when: inventory_hostname in ['h1']
      any_errors_fatal: true
    - name: t29
      debug: {msg: '{{ ansible_play_hosts | join }}'}
    - block:
      - name: t31
        fail: {}
        when: inventory_hostname in ['h1', 'h2']
      - name: t32
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t33
        debug: {msg: n}
        changed_when: inventory_hostname in ['h2', 'h1']
        notify: bad
      - name: t34
        fail: {}
        when: inventory_hostname in ['h2']
        any_errors_fatal: true
      - name: t35
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      always:
      - name: t36
        debug: {msg: '{{ ansible_play_hosts | join }}'}
    rescue:
    - block:
      - name: t38
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t39
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t40
        fail: {}
        when: inventory_hostname in ['h1']
      rescue:
      - name: t41
        fail: {}
        when: inventory_hostname in ['h3']
    - name: t42
      fail: {}
      when: inventory_hostname in ['h1']
      any_errors_fatal: true
    - block:
      - name: t44
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t45
        fail: {}
        when: inventory_hostname in ['h2', 'h3']
    any_errors_fatal: true
  handlers:
  - name: bad
    fail: {}
    when: inventory_hostname in ['h1', 'h3']
  - name: good
    debug: {msg: g}
  max_fail_percentage: 0
- hosts: all
  gather_facts: false
  tasks:
  - debug: {msg: next}
