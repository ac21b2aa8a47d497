# Hosts that were sent back to different rescues meet again. The play is a generated one.
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - name: t1
      fail: {}
      when: inventory_hostname in ['h1', 'h2']
    - block:
      - name: t3
        fail: {}
        when: inventory_hostname in ['h1']
        any_errors_fatal: true
      - name: t4
        debug: {msg: '{{ ansible_play_hosts | join }}'}
    - name: t5
      debug: {msg: n}
      changed_when: inventory_hostname in ['h1']
      notify: good
    rescue:
    - block:
      - name: t7
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t8
        debug: {msg: n}
        changed_when: inventory_hostname in ['h3']
        notify: bad
      - name: t9
        fail: {}
        when: inventory_hostname in ['h3']
      rescue:
      - name: t10
        fail: {}
        when: inventory_hostname in ['h3', 'h1']
        any_errors_fatal: true
      - name: t11
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t12
        debug: {msg: '{{ ansible_play_hosts | join }}'}
    always:
    - name: t13
      fail: {}
      when: inventory_hostname in ['h3', 'h2']
    - name: t14
      fail: {}
      when: inventory_hostname in ['h3']
    - name: t15
      fail: {}
      when: inventory_hostname in ['h2', 'h3']
  - block:
    - block:
      - name: t18
        fail: {}
        when: inventory_hostname in ['h3', 'h1']
      - name: t19
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t20
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t21
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t22
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t23
        fail: {}
        when: inventory_hostname in ['h2']
      always:
      - name: t24
        fail: {}
        when: inventory_hostname in ['h1']
      - {name: t25, meta: flush_handlers}
    - block:
      - name: t27
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t28
        fail: {}
        when: inventory_hostname in ['h2', 'h1']
      rescue:
      - name: t29
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t30
        fail: {}
        when: inventory_hostname in ['h1']
        any_errors_fatal: true
      - name: t31
        debug: {msg: n}
        changed_when: inventory_hostname in ['h2']
        notify: good
      always:
      - name: t32
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t33
        debug: {msg: '{{ ansible_play_hosts | join }}'}
    - block:
      - name: t35
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - {name: t36, meta: flush_handlers}
      - name: t37
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1']
        notify: good
      rescue:
      - name: t38
        fail: {}
        when: inventory_hostname in ['h2']
      always:
      - name: t39
        fail: {}
        when: inventory_hostname in ['h3', 'h1']
        run_once: true
    rescue:
    - block:
      - name: t41
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t42
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t43
        fail: {}
        when: inventory_hostname in ['h2', 'h1']
        run_once: true
      - {name: t44, meta: flush_handlers}
      always:
      - name: t45
        fail: {}
        when: inventory_hostname in ['h3']
      - name: t46
        fail: {}
        when: inventory_hostname in ['h2', 'h1']
        any_errors_fatal: true
    - name: t47
      debug: {msg: n}
      changed_when: inventory_hostname in ['h3']
      notify: bad
    - block:
      - {name: t49, meta: flush_handlers}
      - name: t50
        fail: {}
        when: inventory_hostname in ['h3', 'h2']
        any_errors_fatal: true
      - name: t51
        fail: {}
        when: inventory_hostname in ['h2']
      rescue:
      - name: t52
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1']
        notify: good
    always:
    - name: t53
      fail: {}
      when: inventory_hostname in ['h1']
  handlers:
  - name: bad
    fail: {}
    when: inventory_hostname in ['h3']
  - name: good
    debug: {msg: g}
- hosts: all
  gather_facts: false
  tasks:
  - debug: {msg: next}
