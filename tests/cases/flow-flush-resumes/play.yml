# The flush in the rescue goes on after the handler that failed, which runs again only at the next one.
- hosts: a,b
  gather_facts: false
  tasks:
    - block:
        - {debug: , changed_when: true, notify: [restart, report]}
        - meta: flush_handlers
      rescue:
        - {set_fact: {restored: true}, changed_when: true, notify: restart}
        - meta: flush_handlers
        - debug: {msg: end of the rescue}
  handlers:
    - {name: restart, debug: , failed_when: "inventory_hostname == 'a' and restored is undefined"}
    - {name: report, debug: }
