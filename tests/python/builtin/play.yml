- hosts: all
  gather_subset: min
  vars:
    greeting: "{{ 'hello' | upper }}"
    made: "{{ playbook_dir }}/made"
  tasks:
    - template: {src: note.j2, dest: "{{ made }}/note", mode: "0600"}
      loop: [1, 2]
      register: noted
    - copy: {src: tree, dest: "{{ made }}/"}
    - copy: {content: other, dest: "{{ made }}/note"}
      check_mode: true
      diff: true
      register: checked
    - lineinfile: {path: "{{ made }}/note", line: last}
    - shell: printf %s "$MARKS" > {{ made }}/marks
    - script: say.sh word
      register: said
    - command: echo late
      async: 30
      poll: 1
      register: late
    - fetch: {src: "{{ made }}/tree/inner/one", dest: "{{ made }}/fetched", flat: true}
    - copy: {dest: "{{ made }}/nothing"}
      register: refused
      ignore_errors: true
    - assert:
        that:
          - ansible_facts.system == 'Linux'
          - noted.results | map(attribute='changed') == [true, false]
          - lookup('file', made ~ '/note').split() == ['HELLO', 'alpha', 'alpha', 'last']
          - checked is changed and lookup('file', made ~ '/fetched') == 'one'
          - said.stdout | trim == 'script word' and late.stdout == 'late'
          - refused.msg == 'src (or content) is required'
