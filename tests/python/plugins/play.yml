- hosts: alpha
  gather_facts: false
  vars:
    word: "{{ 'deep' | same }}"
    literal: !unsafe "{{ word }}"
    never_read: "{{ lookup('pipe', 'touch made/read') }}"
    day: 2024-02-29
    sealed: !vault |
              $ANSIBLE_VAULT;1.1;AES256
              36643233633633373038623431303666323635376534633330316230306665623232376463383330
              3863306136613436366232626330383131333265666537640a643031363531646165626363623464
              32643666343364623339396134336561336332666239363338613737643466336664666262316366
              3732666464643963380a383936356435373965323539613635373339363534666433383938383336
              3632

  tasks:
    - command: echo {{ '{{' }} word {{ '}}' }}
      register: from_host
    - survey: {text: "{{ word }}"}
      register: surveyed
    - assert:
        that:
          - "[1, 2.5, none, {'a': true, 3: 'b'}] | same == [1, 2.5, none, {'a': true, 3: 'b'}]"
          - "1 | same(by='name') == [1, {'by': 'name'}]"
          - (day | same).year == 2024
          - nowhere | same | default('spare') == 'spare'
          - "'word' | beside == 'deep'"
          - hostvars | pick('beta', 'colour') == 'green'
          - "'/a/b' | basename == 'own' and '/a/b' | ansible.builtin.basename == 'b'"
          - "['a', 'abc'] | select('longer_than', 2) == ['abc']"
          - query('rendered', 'word', 'literal') == ['deep', literal]
          - lookup('rendered', 'from_host').stdout == literal
          - literal | same == literal
          - sealed | same | length == 10 and lookup('rendered', 'sealed') | length == 10
          - surveyed.read == 'deep' and surveyed.folder is not exists and ansible_facts.neighbour == 'green'
          - "'made/read' is not exists"
    - debug: {msg: "{{ lookup('rendered', 'sealed') }}"}
