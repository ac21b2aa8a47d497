from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        self._make_tmp_path()
        path = self._connection._shell.join_path(self._connection._shell.tmpdir, "note")
        self._transfer_data(path, self._task.args["text"])
        result["read"] = self._low_level_execute_command(f"cat {path}")["stdout"]
        result["folder"] = self._connection._shell.tmpdir
        result["ansible_facts"] = {"neighbour": task_vars["hostvars"]["beta"]["colour"]}
        return result
