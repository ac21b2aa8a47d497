"""Loads ansible-core once, then forks a worker for each socket that the controller passes in."""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import sys
from typing import Any


def serve(line: socket.socket, start: dict[str, Any]) -> None:
    # Loading and packing modules make many objects and little garbage.
    gc.set_threshold(50_000)
    try:
        from ansible.release import __version__ as version
    except ImportError:
        return answer(line, missing=True)
    oldest = start["oldest_release"]
    if series_of(version) < series_of(oldest):
        return answer(line, error=f"it has ansible-core {version}, and Churten needs {oldest} or newer")
    try:
        from churten_helper import core, preload, worker

        core.start(start)
    except Exception as error:
        return answer(line, error=f"ansible-core {version} did not load: {error}")
    answer(line, version=version)

    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, *_ = socket.recv_fds(line, 1, 3)
        if request == b"p":
            preload.answer_request(line)
            continue
        if not descriptors:
            break
        if os.fork() == 0:
            worker.main(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
    sys.exit()


def series_of(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]


def answer(line: socket.socket, **fields: object) -> None:
    line.sendall(json.dumps(fields).encode() + b"\n")
