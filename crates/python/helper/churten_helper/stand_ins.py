"""The objects that callbacks are handed, built from the controller's events."""

from __future__ import annotations

import copy
import functools
import os
import threading
import types
from collections.abc import Iterator, KeysView
from typing import Any

from ansible.errors import AnsibleError
from ansible.executor.stats import AggregateStats
from ansible.executor.task_result import TaskResult
from ansible.inventory.host import Host
from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.handler import Handler
from ansible.playbook.included_file import IncludedFile
from ansible.playbook.play import Play
from ansible.playbook.task import Task
from ansible.playbook.task_include import TaskInclude

from churten_helper import core, trust
from churten_helper.values import ask

extra_vars: dict[str, Any] = {}
_plays: list[Any] = [None]
_tasks: dict[int, Any] = {}

host_named = functools.cache(Host)


class Role(types.SimpleNamespace):
    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self._role_name if include_role_fqcn else self._role_name.rpartition(".")[2])

    __str__ = get_name


class PlayRole:
    """A role in `play.roles`."""

    def __init__(self, name: str, collection: str | None, path: str, params: Any, defaults: Any, vars: Any) -> None:
        self._role_name, self._role_collection, self._role_path = name, collection, path
        self._role_params, self._default_vars, self._all_vars = params, defaults, vars

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return f"{self._role_collection}.{self._role_name}" if include_role_fqcn and self._role_collection else self._role_name

    def __repr__(self) -> str:
        return self.get_name()

    def get_role_params(self) -> dict[str, Any]:
        return dict(self._role_params)

    def get_default_vars(self) -> dict[str, Any]:
        return dict(self._default_vars)

    def get_vars(self) -> dict[str, Any]:
        return dict(self._all_vars)


class Variables:
    extra_vars = _extra_vars = extra_vars

    def get_vars(self, play: Any = None, host: Any = None, task: Any = None, **_: object) -> dict[str, Any]:
        if threading.current_thread() is not threading.main_thread():
            raise AnsibleError("A callback can read variables only while it handles an event, and not from a thread of its own.")
        variables = ask("variables", host=host and host.name, task=getattr(task, "_churten_id", None))
        return {**variables, "vars": variables}


class LoadedFiles(dict[str, Any]):
    """A loader's cache, which also lists the files that the controller has loaded."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__()
        self.paths = paths

    def keys(self) -> KeysView[str]:  # type: ignore[override]
        return dict.fromkeys([*self.paths, *super().keys()]).keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())


class Result(TaskResult):
    """Has the names that any release gives a result. The controller shows its warnings, and its error when a callback asks."""

    # These hide properties of the same names.
    host: Any = None
    task: Any = None
    result: Any = None
    _host: Any = None
    _task: Any = None
    _result: Any = None
    exception = None
    warnings = deprecations = ()

    def __init__(self, host: Any, task: Any, result: dict[str, Any], status: str) -> None:
        self.host = self._host = host
        self.task = self._task = task
        self.result = self._result = result
        self.status = status

    @property
    def task_name(self) -> str:
        # Before tags, the name has no role in front of it.
        return str(self.task.get_name() if core.HAS_TAGS else self.task.name or self.task.get_name())

    @property
    def task_fields(self) -> dict[str, Any]:
        return dict(self.task.dump_attrs())

    @functools.cached_property
    def _task_fields(self) -> dict[str, Any]:
        return self.task_fields

    def is_changed(self) -> bool:
        return bool(self.result.get("changed"))

    def is_skipped(self) -> bool:
        return self.status == "skipped"

    def is_failed(self) -> bool:
        return self.status == "failed"

    def is_unreachable(self) -> bool:
        return self.status == "unreachable"

    def clean_copy(self) -> Result:
        return self


def playbook_of(path: str) -> Any:
    playbook = Playbook(core.loader)
    playbook._file_name, playbook._basedir = path, os.path.dirname(os.path.abspath(path))
    return playbook


def play_of(id: int, name: str, pattern: str, path: str, check_mode: bool, lockstep: bool, keywords: Any, sections: Any, roles: Any) -> Any:
    identifier = core.identifier("play", id)
    if _plays[0] is None or _plays[0]._uuid != identifier:
        play = _plays[0] = Play()
        play.name, play.hosts, play.check_mode, play.strategy = name, [pattern], check_mode, "linear" if lockstep else "free"
        core.set_keywords(play, keywords)
        play._uuid, play._loader, play.get_path = identifier, core.loader, lambda: path
        play.roles = [PlayRole(**role) for role in roles]
        play._variable_manager = Variables()
        core.loader._FILE_CACHE = LoadedFiles(ask("loaded_files"))
        for section, entries in sections.items():
            setattr(play, section, [entry_of(entry) for entry in entries])
        _tasks.clear()
    return _plays[0]


def entry_of(fields: dict[str, Any]) -> Any:
    if "block" not in fields:
        return task_of(fields)
    block = Block(play=_plays[0])
    for section, entries in fields.items():
        setattr(block, section, [entry_of(entry) for entry in entries])
    return block


def implicit_task(meta_action: str, role: str | None) -> Any:
    task = Task(block=Block(play=_plays[0]))
    task.action, task.args, task.implicit = "meta", {"_raw_params": meta_action}, True
    task.tags = [] if meta_action == "noop" else ["always"]
    task.when = [True] if role else []
    task.squash()
    task._loader, task._role = core.loader, Role(_role_name=role) if role else None
    core.set_resolved_action(task, "ansible.builtin.meta")
    return task


def task_of(fields: dict[str, Any]) -> Any:
    if fields["id"] not in _tasks:
        is_include = fields["resolved_action"].endswith((".include_tasks", ".include_role"))
        kind = Handler if fields["handler"] else TaskInclude if is_include else Task
        task = _tasks[fields["id"]] = kind(block=Block(play=_plays[0]))
        core.set_keywords(task, fields["keywords"])
        for name in ("action", "args", "tags", "no_log", "check_mode"):
            setattr(task, name, fields[name])
        title, role = fields["name"], fields["role"]
        bare = title.removeprefix(f"{role} : ")
        task.name = "" if bare == task.action else bare
        task.squash()
        task._churten_id, task._uuid, task._loader = fields["id"], core.identifier("task", fields["id"]), core.loader
        task._role = Role(_role_name=role) if role else None
        task.get_name, task.get_path = lambda *_, **__: title, lambda: fields["path"]
        core.set_resolved_action(task, fields["resolved_action"])
    return _tasks[fields["id"]]


def result_of(task: Any, host: str, result: Any, status: str, delegate: str | None, ignored: bool, looped: bool, args: Any) -> Any:
    own, result = copy.copy(task_of(task)), trust.as_data(copy.deepcopy(result))
    vars(own).update(vars(task_of(task)))
    own.ignore_errors, own.delegate_to, own.args = ignored, None, args or own.args
    if looped and not own.loop:
        own.loop = True
    if delegate:
        own.delegate_to, _, address = delegate.partition("(")
        result["_ansible_delegated_vars"] = {"ansible_delegated_host": own.delegate_to, "ansible_host": address[:-1] or own.delegate_to}
    if not core.HAS_TAGS:
        result.pop("exception", None)
    return Result(host_named(host), own, result, status)


def included_of(task: Any, name: str, hosts: list[str], item: list[Any]) -> Any:
    included = IncludedFile(name, {}, {"item": item[0], "ansible_loop_var": "item"} if item else {}, task_of(task))
    included._hosts = [host_named(host) for host in hosts]
    return included


def handler_named(name: str) -> Any:
    handler = Handler()
    handler.name = name
    return handler


def stats_of(hosts: dict[str, dict[str, int]], custom: Any) -> Any:
    stats = AggregateStats()
    stats.custom = custom
    for host, counts in hosts.items():
        stats.processed[host] = 1
        for name, count in counts.items():
            getattr(stats, name).update({host: count} if count else {})
    return stats


# A callback's positional arguments, by the shape of the event.
ARGUMENTS: dict[str, Any] = {
    "none": lambda: [],
    "playbook": lambda path: [playbook_of(path)],
    "prompt": lambda arguments: arguments,
    "implicit": lambda **fields: [implicit_task(**fields)],
    "play": lambda **fields: [play_of(**fields)],
    "task": lambda task: [task_of(task)],
    "start": lambda host, task: [host_named(host), task_of(task)],
    "result": lambda **fields: [result_of(**fields)],
    "included": lambda **fields: [included_of(**fields)],
    "notified": lambda handler, host: [handler_named(handler), host_named(host)],
    "stats": lambda **fields: [stats_of(**fields)],
}
