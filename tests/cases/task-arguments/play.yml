# Every way to write arguments, module_defaults, environment, and what register stores.
- hosts: a
  gather_facts: false
  ignore_errors: true
  module_defaults: {debug: {msg: play_default}, ansible.builtin.ping: {data: md}}
  environment: {A: play, B: "{{ bv }}"}
  vars: {bv: one, cond: false, lst: [1, 2], dct: {x: 1}, an_omit: "{{ omit }}"}
  tasks:
    - debug:
    - debug: msg="{{ omit }}"
    - {debug: , module_defaults: {}}
    - {debug: , module_defaults: [{debug: {msg: listed}}]}
    - block: [{shell: echo $A $B $C, register: r, environment: [{C: 1}, {A: task}]}]
      environment: {C: block}
      vars: {bv: two}
    - debug: var=r.stdout
    - {action: debug msg=hi}
    - {action: {module: debug, msg: hi}}
    - {action: "{{ 'debug' }} msg=hi"}
    - {local_action: {module: debug, args: {msg: hi}}}
    - {debug: "msg=a", args: {msg: b}}
    - {debug: "{{ {'msg': 'whole'} }}"}
    - {debug: , args: "{{ {'msg': 'whole'} }}"}
    - {command: "echo a=b chdir=/tmp 'c d' creates=/nope", register: r}
    - debug: var=r.cmd
    - {set_fact: x=1 y="a b" z=true w=1.5}
    - debug: msg="{{ [x, y, z, w] }}"
    - {set_fact: {"{{ 'dyn' }}": 3, cacheable: true}}
    - debug: msg="{{ dyn }} {{ ansible_facts.dyn }}"
    - {debug: msg=x, when: [], register: e}
    - {debug: msg=x, when: }
    - {debug: msg=x, when: "", ignore_errors: true}
    - {debug: msg=x, become: "{{ omit }}", check_mode: "{{ an_omit }}", no_log: "{{ omit }}"}
    - {name: "{{ nope }} t {{ bv }}", debug: }
    - {name: "item {{ item }}", debug: , loop: [1]}
    - {debug: var=ansible_loop, loop: "{{ lst }}", loop_control: {extended: true, extended_allitems: false, label: "{{ {'a': item} }}"}}
    - {debug: var=item, loop: "{{ lst }}", when: item > 5, register: r}
    - debug: var=r
    - {debug: var=item, loop: "{{ nope }}", when: nope is defined, register: r}
    - debug: var=r
    - {debug: var=item, with_items: "{{ nope.x }}", when: cond}
    - {debug: var=item, loop: ["{{ omit }}", 1, "{{ none }}"]}
    - {debug: var=item, loop: "{{ dct.keys() }}"}
    - {debug: var=item, loop: "{{ range(2) }}"}
    - {debug: var=item, with_dict: {a: "{{ bv }}"}}
    - {debug: var=item, loop: , ignore_errors: true}
    - {set_fact: {acc: "{{ acc|default(0) + item }}"}, loop: [1, 2, 3], register: r}
    - debug: msg="{{ acc }} {{ r.results[1] }}"
    - {ping: , register: {one: _task.result.ping, all: _task.result}}
    - debug: msg="{{ one }} {{ all.changed }}"
    - {include_tasks: inc.yml, register: r}
    - debug: var=r
    - {include_tasks: {file: inc.yml}, loop: [1], register: r, no_log: true}
    - debug: var=r
    - {include_tasks: inc.yml, when: false, register: r}
    - debug: var=r
    - {include_role: {name: r3}, register: r}
    - debug: var=r
    - {include_tasks: empty.yml}
    - {debug: {msg: "{{ ansible_check_mode }}"}, check_mode: true}
    - {set_fact: {df: 1}, delegate_to: b, delegate_facts: true}
    - debug: msg="{{ df|default('-') }} {{ hostvars.b.df|default('-') }} {{ hostvars.localhost.ansible_connection }} {{ 'localhost' in hostvars }} {{ hostvars|length }}"
    - debug: msg="{{ hostvars.b.keys()|sort }}"
    - {fail: {msg: [a, b]}, ignore_errors: true}
    - {assert: {that: "{{ [true, 'bv == \"one\"'] }}"}, ignore_errors: true}
    - {include_vars: {file: inc_vars.yml, name: ns}, register: r}
    - {add_host: {name: "n1:2222", groups: "g1,g2", foo: "{{ bv }}"}, register: r}
    - debug: msg="{{ r }} {{ hostvars.n1.ansible_port|default('') }} {{ hostvars.n1.inventory_dir|default('-') }} {{ groups }}"
    - {group_by: {key: "x y"}, register: r}
    - debug: msg="{{ r }} {{ group_names }}"
    - {set_stats: {data: {a: 1}}, register: r}
    - debug: var=r
