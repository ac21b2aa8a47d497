# A host whose failure an always held is still sent back to a rescue. The play is a generated one.
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - name: t1
      debug: {msg: '{{ ansible_play_hosts | join }}'}
    - block:
      - name: t3
        fail: {}
        when: inventory_hostname in ['h3']
        run_once: true
      - name: t4
        fail: {}
        when: inventory_hostname in ['h2', 'h1']
      - name: t5
        debug: {msg: n}
        changed_when: inventory_hostname in ['h3']
        notify: good
      any_errors_fatal: true
    - name: t6
      debug: {msg: n}
      changed_when: inventory_hostname in ['h3']
      notify: bad
    rescue:
    - block:
      - name: t8
        debug: {msg: n}
        changed_when: inventory_hostname in ['h3']
        notify: bad
      - name: t9
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t10
        fail: {}
        when: inventory_hostname in ['h2']
      rescue:
      - name: t11
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t12
        debug: {msg: '{{ ansible_play_hosts | join }}'}
    - {name: t13, meta: flush_handlers}
    - {name: t14, meta: flush_handlers}
    always:
    - name: t15
      debug: {msg: n}
      changed_when: inventory_hostname in ['h1']
      notify: bad
    - block:
      - name: t17
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t18
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t19
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t20
        fail: {}
        when: inventory_hostname in ['h3']
        any_errors_fatal: true
  - name: t21
    debug: {msg: '{{ ansible_play_hosts | join }}'}
  - block:
    - block:
      - name: t24
        fail: {}
        when: inventory_hostname in ['h1']
      rescue:
      - name: t25
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t26
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t27
        fail: {}
        when: inventory_hostname in ['h3']
        any_errors_fatal: true
    - block:
      - name: t29
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t30
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t31
        fail: {}
        when: inventory_hostname in ['h2', 'h1']
      always:
      - name: t32
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t33
        fail: {}
        when: inventory_hostname in ['h1']
    - name: t34
      debug: {msg: '{{ ansible_play_hosts | join }}'}
    rescue:
    - name: t35
      fail: {}
      when: inventory_hostname in ['h2']
    - block:
      - name: t37
        fail: {}
        when: inventory_hostname in ['h1', 'h3']
      - {name: t38, meta: flush_handlers}
      - name: t39
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t40
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1']
        notify: bad
      always:
      - {name: t41, meta: flush_handlers}
      any_errors_fatal: true
    - name: t42
      debug: {msg: n}
      changed_when: inventory_hostname in ['h2']
      notify: good
    always:
    - block:
      - name: t44
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1', 'h3']
        notify: bad
      - name: t45
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1']
        notify: good
      rescue:
      - name: t46
        debug: {msg: n}
        changed_when: inventory_hostname in ['h1', 'h2']
        notify: good
      - name: t47
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      - name: t48
        fail: {}
        when: inventory_hostname in ['h3', 'h2']
        any_errors_fatal: true
    - block:
      - name: t50
        debug: {msg: n}
        changed_when: inventory_hostname in ['h2']
        notify: good
      - name: t51
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t52
        fail: {}
        when: inventory_hostname in ['h1']
        any_errors_fatal: true
    - name: t53
      debug: {msg: '{{ ansible_play_hosts | join }}'}
  handlers:
  - name: bad
    fail: {}
    when: inventory_hostname in ['h3']
  - name: good
    debug: {msg: g}
  force_handlers: true
- hosts: all
  gather_facts: false
  tasks:
  - debug: {msg: next}
