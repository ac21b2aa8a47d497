# Calls the module often enough for its imports to be kept, changes the host, and calls it again.
- name: "{{ case.name }}"
  environment: {PYTHONPATH: "{{ folder }}", PYTHONDONTWRITEBYTECODE: "1", FOLDER: "{{ folder }}"}
  block:
    - shell: mkdir -p "$FOLDER/sample" && cd "$FOLDER" && cat > sample/__init__.py && {{ case.prepare | default('true') }}
      args: {stdin: "import csv, os\nFOLDER = os.environ['FOLDER']\n{{ case.library }}"}
    - {uses_sample: {word: old}, environment: {COLOUR: old}, loop: [1, 2, 3, 4], register: before}
    - shell: cd "$FOLDER" && {{ case.change | default('true') }}
    - {uses_sample: {word: new}, environment: {COLOUR: "{{ case.colour | default('old') }}"}, register: after}

- name: "{{ case.name }}"
  vars:
    calls: "{{ before.results + [after] }}"
    found: "{{ calls | map(attribute='found') | list }}"
  assert:
    quiet: true
    fail_msg: "{{ calls | to_json }}"
    that:
      - found == case.found if 'found' in case else found | unique | length == 5
      - calls | selectattr('is_marked') | list == []
      - calls | map(attribute='descriptors') | unique | length == 1
      # Ansible itself passes everything but this, with `-e keeps_imports=false`.
      - not keeps_imports | bool or (calls[0].parent != calls[3].parent) == case.is_kept

- shell: echo {{ before.results[3].parent }} >> made/parents
  args: {chdir: "{{ playbook_dir }}"}
