# Keywords reach tasks from the play, a role and a block, and the nearest wins.
- name: outer
  hosts: a,b
  connection: local
  gather_subset: ["!all", "!min", platform]
  collections: [ansible.builtin]
  environment: {PLAY: play}
  strategy: linear
  tags: [wanted]
  pre_tasks:
    - debug: {msg: "{{ ansible_facts.system }} {{ ansible_facts.distribution is defined }}"}
  roles:
    - {role: shown, environment: {ROLE: role}, given: parameter}
    - {role: shown, vars: {given: variable}, when: inventory_hostname == 'b'}
    - {role: shown, tags: [unwanted]}
  tasks:
    - name: block
      block:
        - {shell: echo $PLAY, register: seen}
        - debug: {var: seen.stdout}
      environment: {PLAY: block}
      run_once: true
      delegate_to: c
      notify: heard
    - block:
        - {command: "false"}
        - {debug: {msg: hidden}}
      no_log: true
      ignore_errors: true
      connection: local
    - block:
        - {copy: {content: text, dest: made}, diff: true, register: checked}
        - {command: "true", check_mode: false, throttle: 1}
        - debug: {msg: "{{ checked.diff | length }} {{ 'made' is exists }}"}
      check_mode: true
    - {command: sleep 5, timeout: 1, ignore_errors: true, run_once: true}
    - {command: echo later, async: 20, poll: 0, register: job}
    - {async_status: {jid: "{{ job.ansible_job_id }}", mode: cleanup}}
    - meta: reset_connection
    - {ping: , vars: {ansible_connection: ssh, ansible_host: 127.0.0.1, ansible_port: 1}, ignore_unreachable: true}
  post_tasks:
    - debug: {msg: last}
  handlers:
    - {name: listener, listen: heard, debug: {msg: notified}}

- import_playbook: imported.yml
  when: inventory_hostname != 'a'
  vars: {passed: down}

- hosts: all
  gather_facts: false
  tasks:
    - block: [{fail: , when: inventory_hostname == 'a'}]
      any_errors_fatal: true
    - debug: {msg: never}
