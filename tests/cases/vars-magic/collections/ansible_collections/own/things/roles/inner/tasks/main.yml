- debug:
    msg: "{{ [role_name, ansible_role_name, role_path, ansible_collection_name, ansible_parent_role_names] }}"
  run_once: true
