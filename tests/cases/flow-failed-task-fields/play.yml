- hosts: a
  gather_facts: false
  remote_user: deploy
  tasks:
    - block:
        - {fail: {msg: "on {{ inventory_hostname }}"}, failed_when: true, register: outcome}
      rescue:
        - debug: {msg: "{{ ansible_failed_task.args.msg }} {{ ansible_failed_task.loop is none }} {{ outcome.keys() | sort }}"}
    - name: A loop's source does not see how the host is reached
      debug: {msg: "{{ item }} {{ ansible_user }}"}
      loop: ["{{ ansible_user | default('unset') }}"]
    - name: A delegate's variables do
      debug: {msg: "{{ ansible_delegated_vars.b.ansible_host }}"}
      delegate_to: b
