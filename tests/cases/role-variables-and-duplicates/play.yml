# What roles, their dependencies and their handlers see, however they are brought in, and which run twice.
- hosts: a,b
  gather_facts: false
  vars: {p: play}
  roles: [r1, {role: r2, p: param, vars: {v: entry}}, r1, {role: r1, tags: again}]
  tasks:
    - debug: msg="{{ d }} {{ v }} {{ p }}"
    - include_role: {name: r3}
    - debug: msg="{{ d }} {{ v }} {{ v_r3|default('-') }}"
    - include_role: {name: r1, tasks_from: other}
      vars: {p: inc}
    - include_role: {name: "{{ item }}", public: true}
      loop: [r3, dep]
    - debug: msg="{{ d }} {{ v }} {{ v_r3|default('-') }} {{ ansible_role_names|sort }} {{ ansible_play_role_names }}"
    - import_role: {name: dep, allow_duplicates: false}
      when: inventory_hostname == 'b'
    - import_role: {name: dep, allow_duplicates: false}
    - block:
        - include_role: {name: spec}
          vars: {n: x, l: [{k: maybe, c: z, e: 1}]}
      rescue:
        - debug: msg="{{ ansible_failed_result.argument_errors | length }} {{ ansible_failed_result.validate_args_context }}"
    - block:
        - include_role: {name: spec}
          vars: {n: 1}
      rescue:
        - debug: msg="{{ ansible_failed_result.msg }}"
    - include_role: {name: nope}
      ignore_errors: true

