#!/usr/bin/python
import os

try:
    import sample
except ImportError:
    sample = None

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"word": {}})
found = getattr(sample, "FOUND", "nothing")
module.exit_json(
    found=found() if callable(found) else found,
    is_marked=vars(sample or os).setdefault("MARK", module) is not module,
    descriptors=len(os.listdir("/proc/self/fd")),
    parent=os.getppid(),
)
