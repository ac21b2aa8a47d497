from ansible.module_utils.basic import AnsibleModule

CALL = "lookup('pipe', 'touch made/templated')"
HEADER = "#jinja2:variable_start_string:'[%',variable_end_string:'%]'\n"
TEXTS = ["{{ " + CALL + " }}", "[% " + CALL + " %]", HEADER + "[% " + CALL + " %]"]

AnsibleModule({}).exit_json(texts=TEXTS, ansible_facts={"told": TEXTS})
