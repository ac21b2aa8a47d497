#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({})
module.exit_json(answer=__import__("late").ANSWER)
