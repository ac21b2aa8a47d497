from ansible.plugins.callback import CallbackBase

DOCUMENTATION = "name: listing"


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "listing"
    CALLBACK_NEEDS_ENABLED = True

    def v2_runner_on_ok(self, result):
        self._display.display(f"heard {result._task.action} on {result._host.get_name()}")

    def v2_playbook_on_stats(self, stats):
        self._display.display(f"heard the end with {stats.summarize('alpha')['failures']} failures")
