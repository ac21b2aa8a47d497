- hosts: a
  gather_facts: false
  tasks:
    - {debug: , delegate_to: "{{ none }}", ignore_errors: true}
    - {debug: , delegate_to: }
    - {debug: , become_user: "{{ nope }}", ignore_errors: true}
    - {debug: , remote_user: "{{ nope }}", ignore_errors: true}
    - {debug: , environment: {A: "{{ nope }}"}, ignore_errors: true}
    - {debug: , become: perhaps, ignore_errors: true}
    - {debug: , port: high, ignore_errors: true}
    - {debug: , poll: "{{ nope }}", ignore_errors: true}
    - {debug: , when: [null, true]}
    - debug: {msg: "{{ tags | default('hidden') }} {{ ansible_pipelining }} {{ ansible_module_compression }}"}
      vars: {tags: 1}
    - shell: echo "[$LATER] [$NOW]"
      environment: {LATER: "{{ ansible_env.PATH }}:/opt", NOW: 1}
      register: early
    - shell: echo "[$NOW]"
      environment: "{{ [{'NOW': 1}] }}"
      register: listed
    - debug: {msg: "{{ early.stdout }} {{ listed.stdout }}"}
