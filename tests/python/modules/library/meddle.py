#!/usr/bin/python
import os
import signal
import sys

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"token": {"no_log": True}}, supports_check_mode=True)
found = {
    "mark": os.environ.get("MARK"),
    "folder": os.getcwd(),
    "umask": os.umask(0o77),
    "handler": signal.signal(signal.SIGUSR1, signal.SIG_IGN) == signal.SIG_IGN,
    "imported": "colorsys" in sys.modules,
}
__import__("colorsys")
os.environ["MARK"] = "left"
os.chdir("/")
module.warn("meddled")
module.exit_json(found=found, parent=os.getppid(), checking=module.check_mode, echo=module.params["token"])
