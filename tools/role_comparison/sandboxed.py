"""The part of the cheap pass that runs other people's code. It is started inside tools/sandbox, for one engine and one repository.

The sandbox drops every write, so the runs leave it as JSON on standard output.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import forked_reference, subjects
from .places import CACHE, RELEASE, Run, export
from .subjects import PROJECT, SOURCE

FACTS = CACHE / "facts.json"
# The sandbox has no network, and many templates ask for the host's address.
ADDRESS = {"address": "192.0.2.10", "netmask": "255.255.255.0", "network": "192.0.2.0", "gateway": "192.0.2.1", "interface": "lo"}
INVENTORY = ["-i", "target,", "-c", "local"]
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
    "HOME": str(Path.home()),
    "LC_ALL": "C.UTF-8",
    "CHURTEN_PYTHON": sys.executable,
    "CHURTEN_ANSIBLE_VERSION": RELEASE,
    "ANSIBLE_COLLECTIONS_PATH": f"{PROJECT}/collections",
    # A repository's own ansible.cfg applies, except where it would change the output that is compared.
    "ANSIBLE_STDOUT_CALLBACK": "default",
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "json",
    "ANSIBLE_FORCE_COLOR": "false",
    "ANSIBLE_DISPLAY_OK_HOSTS": "true",
    "ANSIBLE_INVENTORY_ENABLED": "host_list",
}


def run_program(command: list[str], arguments: list[str]) -> Run:
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, errors="replace")
    return {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


def gather_facts() -> dict[str, object]:
    """Gives the facts under both of the names by which a template may read them."""
    command = [str(Path(sys.executable).with_name("ansible")), "all", *INVENTORY, "-m", "setup"]
    output = run_program(command, ["-e", "ansible_python_interpreter=/usr/bin/python3"])["stdout"]
    facts = json.loads(output.partition("=>")[2])["ansible_facts"]
    facts.update(ansible_default_ipv4=ADDRESS, ansible_all_ipv4_addresses=[ADDRESS["address"]])
    return {**facts, "ansible_facts": {name.removeprefix("ansible_"): value for name, value in facts.items()}}


def run_repository(run_playbook: Callable[[list[str]], Run], churten: str | None, limit: int) -> dict[str, dict[str, Run]]:
    subjects.install_collection()
    all_roles = subjects.find_roles()
    subjects.install_roles(all_roles)
    roles = subjects.spread(all_roles, limit)
    playbooks = subjects.spread(subjects.find_playbooks(), limit // 4)
    runs_by_subject = {}
    for subject in roles + playbooks:
        playbook = subjects.write_playbook_for_role(subject) if subject in roles else subject
        runs = {
            "syntax": run_playbook([*INVENTORY, "--syntax-check", str(playbook)]),
            "lists": run_playbook([*INVENTORY, "--list-tasks", "--list-tags", str(playbook)]),
        }
        if churten:
            runs["check"] = run_program([churten, "check"], ["-i", "target,", "--json", str(playbook)])
        if subject in roles and subjects.find_templates(subject):
            runs["templates"] = run_playbook([*INVENTORY, "-e", f"@{FACTS}", str(subjects.write_playbook_for_templates(subject))])
        runs_by_subject[str(subject.relative_to(SOURCE))] = runs
    return runs_by_subject


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", action="store_true", help="print this machine's facts instead")
    parser.add_argument("--churten", help="the churten binary; without it, the reference runs")
    parser.add_argument("--repos", type=Path)
    parser.add_argument("--limit", type=int)
    parser.add_argument("repository", nargs="?")
    arguments = parser.parse_args()
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    if arguments.facts:
        print(json.dumps(gather_facts()))
        return
    export(arguments.repos, arguments.repository, SOURCE)
    os.chdir(SOURCE)
    run_playbook: Callable[[list[str]], Run] = forked_reference.run
    if arguments.churten:
        run_playbook = functools.partial(run_program, [arguments.churten, "playbook"])
    else:
        forked_reference.load()
    print(json.dumps(run_repository(run_playbook, arguments.churten, arguments.limit)))


if __name__ == "__main__":
    main()
