# failed_when overrules an until that never held, and a failure with no message of its own gets one.
- hosts: a
  gather_facts: false
  ignore_errors: true
  tasks:
    - {command: "true", register: excused, until: false, retries: 1, delay: 0, failed_when: false}
    - {command: "true", register: spent, until: false, retries: 1, delay: 0}
    - {command: "true", register: judged, failed_when: true}
    - {copy: {dest: nowhere}, register: refused}
    - {debug: {}, delegate_to: "{{ nobody }}", when: false}
    - debug: {msg: "{{ [excused.failed, spent.failed, spent.keys() | sort, judged.msg, refused.msg] }}"}
