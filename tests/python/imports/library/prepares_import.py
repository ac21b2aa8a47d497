#!/usr/bin/python
import csv
import os

csv.SHADE = "own"

import shade
from ansible.module_utils import distro
from ansible.module_utils.basic import AnsibleModule

AnsibleModule({}).exit_json(shade=shade.FOUND, distribution=distro.id(), parent=os.getppid())
