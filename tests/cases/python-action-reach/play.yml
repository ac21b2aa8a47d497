- hosts: a,b
  gather_facts: false
  tasks:
    - {enrol: , register: enrolled}
    - {name: describe, describe: , tags: [blue], loop: [1], vars: {own: 1}, register: described}
    - debug:
        msg: "{{ enrolled is defined }} {{ groups.recruits }} {{ hostvars.newcomer.by }} {{ group_names }} {{ described.results[0].seen }}"
