- debug: msg="r3 d={{d}} v={{v}} p={{p|default('-')}} {{ vars.keys()|select('match','[dv]_')|sort }} {{ ansible_parent_role_names|default('') }} {{ role_names }} {{ ansible_dependent_role_names }}"
  changed_when: true
  notify: h_r3
