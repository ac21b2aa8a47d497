#!/usr/bin/python
from ansible.module_utils import errors
from ansible.module_utils.basic import AnsibleModule

AnsibleModule({}).exit_json(is_replaced=hasattr(errors, "REPLACED"))
