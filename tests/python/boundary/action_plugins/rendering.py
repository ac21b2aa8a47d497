from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    """Renders its arguments again, and what a module tells it, with the usual delimiters and then with its own."""

    def run(self, tmp=None, task_vars=None):
        told = self._execute_module("hostile", {}, task_vars=task_vars)["texts"]
        values = [told, self._task.args["texts"], task_vars["from_host"]["texts"]]
        rendered = self._templar.template(values)
        if not hasattr(self._templar, "evaluate_expression"):
            with self._templar.set_temporary_context(variable_start_string="[%", variable_end_string="%]"):
                rendered = self._templar.template(rendered)
        return {"rendered": rendered}
