- hosts: all
  gather_facts: false
  tasks:
    - meddle: {token: opensesame}
      loop: [1, 2]
      register: twice
    - meddle:
      check_mode: true
      environment: {MARK: given}
      register: checked
    - meddle:
      async: 30
      poll: 1
      register: background
    - debug: {var: "twice.results[0].echo"}
    - assert:
        that:
          - twice.results[0].found == twice.results[1].found
          - twice.results[1].found.mark is none
          - checked.checking and checked.found.mark == 'given'
          - background.found == twice.results[0].found

    - pairs: {words: "two words; $HOME"}
      register: pairs
    - wants_json: {list: [1, {a: null}]}
      register: json
    - huge:
      register: certificate
    - ping:
      register: own
    - ansible.builtin.ping:
      register: builtin
    - assert:
        that:
          - pairs.said == 'two words; $HOME'
          - "json.given.list == [1, {'a': none}]"
          - certificate.serial | string == '730750818665451459101842416358141509827966271487' and certificate.size == 2048
          - own.ping == 'own' and ansible_facts.pinged and builtin.ping == 'pong'

    - name: A library that one task installs is there for the next
      environment: {PYTHONPATH: "{{ playbook_dir }}/made/packages"}
      block:
        - {uses: , register: before, ignore_errors: true}
        - shell: mkdir made/packages && echo 'ANSWER = 42' > made/packages/late.py
        - {uses: , register: after}
    - assert:
        that: [before is failed, "'late' in before.module_stderr | default(before.msg)", after.answer == 42]
