# A handler that fails within the rescue or the always of an outermost block counts as rescued, and the host still fails.
- hosts: all
  gather_facts: false
  handlers:
    - {name: Break, fail: {}}
  tasks:
    - block:
        - {fail: {}, when: inventory_hostname == 'a'}
      rescue:
        - {debug: {msg: in rescue}, changed_when: true, notify: Break}
        - meta: flush_handlers
        - debug: {msg: after the flush}
      always:
        - {debug: {msg: in always}, changed_when: inventory_hostname == 'b', notify: Break}
        - meta: flush_handlers
    - debug: {msg: "{{ ansible_play_hosts }}"}
