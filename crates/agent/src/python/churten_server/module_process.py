"""Forks a process for one call of a module, and tells the agent how it goes."""

import atexit
import importlib
import json
import mmap
import os
import random
import resource
import runpy
import select
import sys
import time
import traceback
from typing import Any, Dict, List, Tuple

from churten_server.bundle import Bundle, count_installed_imports

Call = Dict[str, Any]

# How long the pipes of a module that has exited may stay silent. A daemon that it left may hold them for good.
LINGER = 1.0
MOST_OUTPUT = 100 << 20
# The registry of secrets, which `basic` imports in the releases that have one.
SECRETS = "ansible.module_utils.secrets"


def run(call: Call, bundle: Bundle, private_descriptors: List[int]) -> bool:
    """Whether the module had to import anything that is installed on the host."""
    pipes = [os.pipe(), os.pipe()]
    say("starting")
    with mmap.mmap(-1, 1) as has_imported:
        child = os.fork()
        if child == 0:
            become_module(call, bundle, pipes, private_descriptors, has_imported)
        for _, writing in pipes:
            os.close(writing)
        say(child)
        say(collect(child, [reading for reading, _ in pipes]))
        return bool(has_imported[0])


def say(message: object) -> None:
    sys.stdout.write("\nchurten " + json.dumps(message) + "\n")
    sys.stdout.flush()


def enter_task(call: Call, bundle: Bundle) -> None:
    """Sets up all that a module finds at its first line, other than its arguments."""
    os.environ.update(call["environment"])
    time.tzset()
    random.seed()
    # Importing `uuid` fills this cache, and the host's name may have changed since.
    if "platform" in sys.modules:
        vars(sys.modules["platform"])["_uname_cache"] = None
    if call["open_files_limit"]:
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(call["open_files_limit"], hard_limit), hard_limit))
    bundle.enter()
    sys.argv[:] = [call["name"]]


def import_packages(call: Call) -> Any:
    """Imports the package that holds the module, and returns `basic`."""
    basic = importlib.import_module("ansible.module_utils.basic")
    importlib.import_module(call["name"].rpartition(".")[0])
    return basic


def become_module(
    call: Call, bundle: Bundle, pipes: List[Tuple[int, int]], private_descriptors: List[int], has_imported: mmap.mmap
) -> None:
    status = 1
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number, (reading, writing) in enumerate(pipes, 1):
            os.dup2(writing, number)
            os.close(reading)
            os.close(writing)
        for descriptor in private_descriptors:
            os.close(descriptor)
        enter_task(call, bundle)
        status = run_module(call, bundle, has_imported)
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status & 255)


def run_module(call: Call, bundle: Bundle, has_imported: mmap.mmap) -> int:
    try:
        basic = import_packages(call)
        basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = call["arguments"].encode(), "legacy"
        if SECRETS in sys.modules:
            sys.modules[SECRETS].register_secrets(call["secrets"])
        own = {"_module_fqn": call["name"], "_modlib_path": bundle.path}
        imported_before = count_installed_imports()
        try:
            runpy.run_module(call["name"], own, "__main__", alter_sys=True)
        finally:
            has_imported[0] = count_installed_imports() > imported_before
        raise RuntimeError("New-style module did not handle its own exit.")
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except Exception as error:
        if call["prints_traceback"]:
            traceback.print_exc()
            return 1
        message = "Task failed: Module failed: " + (str(error) or type(error).__name__)
        print("\n" + json.dumps({"failed": True, "msg": message, "exception": traceback.format_exc(), "_ansible_crashed": True}))
    return 1


def collect(child: int, pipes: List[int]) -> Dict[str, Any]:
    heard = {pipe: bytearray() for pipe in pipes}
    waiting, ended, status = list(pipes), 0, 0
    while waiting:
        ready = select.select(waiting, [], [], LINGER)[0]
        for pipe in ready:
            part = os.read(pipe, 1 << 16)
            heard[pipe] += part
            if not part or len(heard[pipe]) > MOST_OUTPUT:
                waiting.remove(pipe)
                os.close(pipe)
        if not ready:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                break
    for pipe in waiting:
        os.close(pipe)
    if not ended:
        status = os.waitpid(child, 0)[1]
    stdout, stderr = (heard[pipe].decode(errors="replace") for pipe in pipes)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return {"rc": code, "stdout": stdout, "stderr": stderr}
