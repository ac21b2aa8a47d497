from ansible.plugins.connection.local import Connection as Local

DOCUMENTATION = """
name: marking
short_description: runs locally, and marks the environment
description: [Runs locally.]
options:
  become_success_timeout: {description: As for local., type: int, default: 10}
  become_strip_preamble: {description: As for local., type: bool, default: true}
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(Local):
    transport = "marking"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        return super().exec_command(f"MARKS=connection {cmd}", in_data=in_data, sudoable=sudoable)
