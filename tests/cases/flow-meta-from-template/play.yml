# An action that a template makes into meta ends the run.
- hosts: all
  gather_facts: false
  tasks:
    - {action: "{{ 'meta' }}", args: {_raw_params: noop}, ignore_errors: true}
    - debug: {msg: after}
