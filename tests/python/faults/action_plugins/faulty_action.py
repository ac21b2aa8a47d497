import os
import time

from ansible.plugins.action import ActionBase


def misbehave(how):
    if how == "raise":
        raise ValueError("its own message")
    if how == "hang":
        time.sleep(60)
    if how == "die":
        os.kill(os.getpid(), 9)
    print("chatter")
    return "fine"


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"msg": misbehave(self._task.args["how"])}
