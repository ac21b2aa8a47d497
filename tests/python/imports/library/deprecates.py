#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({})
module.deprecate("The colour is old.", version="9.0.0")
module.exit_json()
