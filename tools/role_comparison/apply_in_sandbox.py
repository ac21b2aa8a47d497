"""Applies a project to the sandbox in which this runs, over the local connection, and prints the record as JSON.

It suits a role that needs neither a new package nor systemd. Its arguments are the project's folder and the command.
"""

import json
import subprocess
import sys
from pathlib import Path

from .apply import Application, run_three_times

STATE = r"""
find /etc /home -printf '%p %y %m %u:%g %l\n'
find /etc /home -type f -exec sha1sum {} +
"""
INVENTORY = ["-i", "target,", "-c", "local", "-e", "ansible_python_interpreter=/usr/bin/python3"]


def main() -> None:
    runs = run_three_times([*sys.argv[2:], *INVENTORY], Path(sys.argv[1]))
    state = subprocess.check_output(["sh", "-c", STATE], text=True)
    application: Application = {"runs": runs, "state": sorted(state.splitlines())}
    print(json.dumps(application))


if __name__ == "__main__":
    main()
