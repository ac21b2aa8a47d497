- hosts: a
  gather_facts: false
  module_defaults: {no_such_module: {name: x}}
  tasks: [debug: ]
