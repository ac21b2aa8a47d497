"""Sends what an action does on its host through the controller's link, which changes user itself.

A temporary folder belongs to the user that the task becomes, so that nothing in it has to be shared.
"""

from __future__ import annotations

import functools
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from churten_helper import trust
from churten_helper.values import ask


def adopt(connection: Any) -> None:
    def exec_command(cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        folder = connection._shell.tmpdir
        ran = ask("run", command=cmd, input=in_data, escalate=bool(sudoable or folder and folder in cmd))
        return ran["rc"], ran["stdout"], ran["stderr"]

    def put_file(in_path: str, out_path: str) -> None:
        ask("put", source=Path(in_path if isinstance(in_path, str) else in_path.decode()), destination=out_path)

    def fetch_file(in_path: str, out_path: str) -> None:
        status, content, complaint = exec_command(f"cat < {shlex.quote(in_path)}", sudoable=False)
        if status:
            raise AnsibleError(f"Could not fetch {in_path}: {complaint.decode(errors='replace')}")
        Path(out_path).write_bytes(content)

    vars(connection).update(exec_command=exec_command, put_file=put_file, fetch_file=fetch_file, is_ours=True)
    vars(connection).update(reset=lambda: ask("reset"), close=lambda: None, _connect=lambda: connection)
    if connection.become:
        connection.become.build_become_command = lambda cmd, shell: cmd


def add_host(_: Any, host_name: str, *, host_vars: Any = None, parent_group_names: Any = None) -> bool:
    return bool(ask("add_host", name=host_name, variables=host_vars, groups=parent_group_names))


def add_group(_: Any, group_name: str, *, parent_group_names: Any = None) -> bool:
    return bool(ask("add_group", name=group_name, groups=parent_group_names))


# Releases that lack these methods read the same wishes from an action's result.
CHANGES_INVENTORY = hasattr(ActionBase, "add_host")
if CHANGES_INVENTORY:
    ActionBase.add_host, ActionBase.add_group = add_host, add_group


def replaces(method: Callable[..., Any]) -> None:
    """Takes the place of the action's method of this name, on a connection of ours."""
    usual = getattr(ActionBase, method.__name__)

    @functools.wraps(usual)
    def either(action: Any, *positional: Any, **named: Any) -> Any:
        return (method if hasattr(action._connection, "is_ours") else usual)(action, *positional, **named)

    setattr(ActionBase, method.__name__, either)


@replaces
def _make_tmp_path(action: Any, remote_user: object = None) -> str:
    # Ansible removes only a folder with `-tmp-` in its name.
    places = '"${TMPDIR:-/tmp}" /var/tmp "$HOME"'
    command = f'for place in {places}; do mktemp -d "$place/ansible-tmp-XXXXXXXXXX" && exit; done'
    status, output, complaint = action._connection.exec_command(command)
    if status:
        raise AnsibleError(f"Failed to create a temporary folder: {complaint.decode(errors='replace')}")
    action._cleanup_remote_tmp = True
    action._connection._shell.tmpdir = folder = output.decode().strip() + "/"
    return str(folder)


@replaces
def _fixup_perms2(action: Any, remote_paths: list[str], remote_user: object = None, execute: bool = True) -> list[str]:
    if execute:
        action._connection.exec_command(shlex.join(["chmod", "u+x", *filter(None, remote_paths)]))
    return remote_paths


@replaces
def _execute_module(
    action: Any,
    module_name: str | None = None,
    module_args: dict[str, Any] | None = None,
    tmp: object = None,
    task_vars: object = None,
    persist_files: bool = False,
    delete_remote_tmp: object = None,
    wrap_async: bool = False,
    ignore_unknown_opts: bool = False,
) -> Any:
    task = action._task
    args = dict(task.args if module_args is None else module_args)
    if ignore_unknown_opts:
        args["_ansible_ignore_unknown_opts"] = True
    modes: dict[str, object] = {"check_mode": bool(task.check_mode), "diff": bool(task.diff), "background": bool(wrap_async)}
    modes["async_seconds"] = int(task.async_val or 0)
    result = ask("module", name=module_name or task.action, args=args, escalate=bool(action._connection.become), **modes)
    if wrap_async:
        action._connection._shell.tmpdir = None
    return trust.as_data(result)
