# A host that was sent back enters an outer rescue with the others. The play is a generated one.
- hosts: all
  gather_facts: false
  tasks:
  - block:
    - {name: t1, include_tasks: t1.yml, when: 'inventory_hostname in [''h3'', ''h1'']'}
    - name: t3
      fail: {}
      when: inventory_hostname in ['h3']
      run_once: true
    - block:
      - name: t5
        fail: {}
        when: inventory_hostname in ['h1']
      - name: t6
        fail: {}
        when: inventory_hostname in ['h3']
      rescue:
      - name: t7
        fail: {}
        when: inventory_hostname in ['h1', 'h2']
        any_errors_fatal: true
      always:
      - name: t8
        fail: {}
        when: inventory_hostname in ['h3']
      - name: t9
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t10
        fail: {}
        when: inventory_hostname in ['h1', 'h2']
        run_once: true
    rescue:
    - name: t11
      fail: {}
      when: inventory_hostname in ['h2']
      run_once: true
    - name: t12
      debug: {msg: '{{ ansible_play_hosts | join }}'}
  - {name: t13, include_tasks: t13.yml}
  - block:
    - name: t20
      debug: {msg: '{{ ansible_play_hosts | join }}'}
    - block:
      - name: t22
        debug: {msg: '{{ ansible_play_hosts | join }}'}
      rescue:
      - name: t23
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t24
        fail: {}
        when: inventory_hostname in ['h2']
      - name: t25
        debug: {msg: n}
        changed_when: inventory_hostname in ['h3']
        notify: good
      any_errors_fatal: true
  handlers:
  - name: bad
    fail: {}
    when: inventory_hostname in ['h2']
  - name: good
    debug: {msg: g}
- hosts: all
  gather_facts: false
  tasks:
  - debug: {msg: next}
