"""Connections to network devices, each of which lives in a process of Ansible's behind a socket.

Ansible starts a new interpreter for each task, only to pass the task's options to that process. Here only a host's first
task does so. The controller remembers the socket, and later tasks talk to it themselves.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.executor import task_executor
from ansible.module_utils import connection as sockets
from ansible.utils.display import Display

from churten_helper import line
from churten_helper.values import ask

# JSON-RPC's code for a method that the connection plugin does not have.
NO_SUCH_METHOD = -32601

_start_through_ansible = task_executor.start_connection


def is_persistent(connection: Any) -> bool:
    return bool(connection.force_persistence or connection.supports_persistence and constants.USE_PERSISTENT_CONNECTIONS)


def login_of(play_context: Any) -> str:
    """Tasks share a connection if these are the same."""
    return repr([str(part) for part in (play_context.remote_addr, play_context.port, play_context.remote_user, play_context.connection)])


def start(play_context: Any, options: dict[str, Any], task_uuid: str) -> str:
    """The path of the socket, whose process has taken on this task's options."""
    login = login_of(play_context)
    path: str | None = ask("persistent_socket", login=login)
    if path and resume(path, play_context, options, task_uuid):
        return path
    # Before 2.18, Ansible looks for `ansible-connection` beside the running program, and then on the path.
    sys.argv[0] = sys.executable
    path = str(_start_through_ansible(play_context, options, task_uuid))
    line.tell("persistent_socket", login=login, path=path)
    return path


task_executor.start_connection = start


def resume(path: str, play_context: Any, options: dict[str, Any], task_uuid: str) -> bool:
    """False if the process has ended, as it does when it has been idle for `persistent_connect_timeout`."""
    process = sockets.Connection(path)
    try:
        process.set_options(direct=options)
    except sockets.ConnectionError:
        return False
    attributes = play_context.serialize() if hasattr(play_context, "serialize") else play_context.dump_attrs()
    try:
        process.update_play_context(pickle.dumps(attributes).decode(errors="surrogateescape"))
        process.set_check_prompt(task_uuid)
    except sockets.ConnectionError as error:
        if getattr(error, "code", None) != NO_SUCH_METHOD:
            raise AnsibleError(str(error)) from None
    for level, message in process.pop_messages():
        if level == "log":
            Display().display(message, log_only=True)
        elif set(level) == {"v"}:
            Display().verbose(message, host=play_context.remote_addr, caplevel=len(level) - 1)
        else:
            getattr(Display(), level, Display().vvvv)(message)
    return True


def note_use(task: Any) -> None:
    """As in Ansible, a connection ends with its play if an action has run the module itself, and so left the socket here."""
    if path := task.args.get("_ansible_socket"):
        line.tell("persistent_socket_of_play", path=path)


def reset(play_context: Any) -> None:
    if path := ask("persistent_socket", login=login_of(play_context)):
        close([path])


def close(paths: list[str]) -> None:
    """Logs out. A process that has already ended needs nothing more."""

    def close_one(path: str) -> None:
        with contextlib.suppress(sockets.ConnectionError):
            sockets.Connection(path).reset()

    with ThreadPoolExecutor(max_workers=16) as pool:
        list(pool.map(close_one, filter(os.path.exists, paths)))
