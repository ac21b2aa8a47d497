from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    BYPASS_HOST_LOOP = True

    def run(self, tmp=None, task_vars=None):
        variables = {"by": task_vars["inventory_hostname"]}
        return {"changed": self.add_host("newcomer", host_vars=variables, parent_group_names=["recruits"])}
