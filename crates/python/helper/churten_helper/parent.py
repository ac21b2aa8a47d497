"""Loads ansible-core once, then forks a worker for each socket that the controller passes in."""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
from typing import Any

OLDEST = (2, 16)


def serve(line: socket.socket, start: dict[str, Any]) -> None:
    # Loading and packing modules make many objects and little garbage.
    gc.set_threshold(50_000)
    try:
        from ansible.release import __version__ as version
    except ImportError:
        return answer(line, missing=True)
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST:
        return answer(line, error=f"it has ansible-core {version}, and Churten needs 2.16 or newer")
    try:
        from churten_helper import core, worker

        core.start(start)
    except Exception as error:
        return answer(line, error=f"ansible-core {version} did not load: {error}")
    answer(line, version=version)

    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, *_ = socket.recv_fds(line, 1, 3)
        if request == b"p":
            # Reading ahead would lose the descriptors of the next request.
            prepare(**json.loads(line.makefile("rb", buffering=0).readline()))
            continue
        if not descriptors:
            break
        if os.fork() == 0:
            worker.main(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
    sys.exit()


def prepare(collection: str, folders: list[str]) -> None:
    """Loads what every call of a collection's filters needs. What fails here fails again in the worker, which reports it."""
    from churten_helper import core, templates

    with contextlib.suppress(Exception):
        core.look_in(folders, ".")
        templates.call("filter", "ansible.builtin.bool", [True], {}, {})
        importlib.import_module(f"ansible_collections.{collection}")
    gc.freeze()


def answer(line: socket.socket, **fields: object) -> None:
    line.sendall(json.dumps(fields).encode() + b"\n")
