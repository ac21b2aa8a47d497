# Only a missing ansible_env drops a variable from the environment. Any other undefined name fails the task.
- hosts: a
  gather_facts: false
  ignore_errors: true
  tasks:
    - {setup: {gather_subset: "!all,!min"}, environment: {STAGE: "{{ deploy_env }}"}}
    - {setup: {gather_subset: "!all,!min"}, environment: {PATH: "{{ ansible_facts.env.PATH }}"}}
    - {ping: {}, environment: {PATH: "{{ ansible_env.PATH }}:/opt"}}
    - {ping: {}, environment: {PATH: "{{ longer }}"}, vars: {longer: "{{ ansible_env.PATH }}:/opt"}}
    - {ping: {}, environment: {PATH: "{{ hostvars.a.ansible_env.PATH }}"}}
    - {ping: {}, environment: {PATH: "{{ ansible_env.ABSENT }}"}, vars: {ansible_env: {}}}
