"""Runs the reference's `ansible-playbook` in a fork of this process, so that ansible-core is imported only once."""

import functools
import gc
import importlib
import os
import signal
import sys
import tempfile
import traceback
from typing import NoReturn

from .places import Run

SECONDS_FOR_A_RUN = 300
PRELOADED = ["ansible.cli.playbook", "ansible.plugins.filter.core", "ansible.plugins.test.core", "ansible.plugins.strategy"]


def load() -> None:
    """The environment has to be final by now, because importing ansible-core reads its settings."""
    for name in PRELOADED:
        importlib.import_module(name)
    # Parsing the table of ansible.builtin's redirects is most of a short run, so the forks share one parse.
    finder = importlib.import_module("ansible.utils.collection_loader._collection_finder")
    parse = functools.cache(finder._meta_yml_to_dict)
    vars(finder)["_meta_yml_to_dict"] = parse
    with open(os.path.join(importlib.import_module("ansible").__path__[0], "config/ansible_builtin_runtime.yml"), "rb") as table:
        parse(table.read(), ("ansible.builtin", "runtime.yml"))
    gc.freeze()


def become_playbook_command(arguments: list[str]) -> NoReturn:
    status = 250
    try:
        signal.alarm(SECONDS_FOR_A_RUN)
        sys.argv = ["ansible-playbook", *arguments]
        importlib.import_module("ansible.cli.playbook").main(sys.argv)
    except SystemExit as exit_request:
        status = int(exit_request.code or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def run(arguments: list[str]) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as stdout, tempfile.TemporaryFile("w+", errors="replace") as stderr:
        child = os.fork()
        if child == 0:
            os.dup2(stdout.fileno(), 1)
            os.dup2(stderr.fileno(), 2)
            become_playbook_command(arguments)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stdout.seek(0)
        stderr.seek(0)
        return {"status": status, "stdout": stdout.read(), "stderr": stderr.read()}
