from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        task = self._task
        return {"changed": self.add_group("described", parent_group_names=["all"]), "seen": [task.get_name(), task.tags, task.loop, task.vars]}
