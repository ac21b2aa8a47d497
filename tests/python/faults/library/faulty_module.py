#!/usr/bin/python
import os
import time

from ansible.module_utils.basic import AnsibleModule


def misbehave(how):
    if how == "raise":
        raise ValueError("its own message")
    if how == "hang":
        time.sleep(60)
    if how == "die":
        os.kill(os.getpid(), 9)
    print("chatter")
    return "fine"


module = AnsibleModule({"how": {}})
module.exit_json(msg=misbehave(module.params["how"]))
