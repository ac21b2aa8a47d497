from ansible.plugins.become import BecomeBase

DOCUMENTATION = """
name: marking
short_description: changes no user, and marks the environment
description: [Changes no user.]
options:
  become_user: {description: Not used., default: root}
  become_pass: {description: Not used.}
"""


class BecomeModule(BecomeBase):
    name = "marking"

    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        return f'MARKS="$MARKS become" {self._build_success_command(cmd, shell)}'
