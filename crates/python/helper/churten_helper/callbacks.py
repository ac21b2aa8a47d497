"""Callback plugins. One worker keeps them for the whole run, and hands back whatever they print."""

from __future__ import annotations

import atexit
import io
import sys
import threading
from collections.abc import Callable
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.module_utils.common.collections import ImmutableDict
from ansible.playbook.play_context import PlayContext
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import callback_loader
from ansible.utils import color as colors
from ansible.utils.display import Display

from churten_helper import core, line, releases, stand_ins

METHODS = [name for name in dir(CallbackBase) if name.startswith("v2_") and name != "v2_on_any"]

_plugins: dict[str, Any] = {}
_printed: list[list[Any]] = []


class Capture(io.TextIOBase):
    def __init__(self, stderr: bool) -> None:
        self.stderr = stderr

    def write(self, text: str) -> int:
        _printed.append([text, None, self.stderr])
        return len(text)


def display(_: object, msg: str, color: str | None = None, stderr: bool = False, *more: object, **rest: Any) -> None:
    # After `stderr` come `screen_only`, `log_only` and `newline`.
    flags = {**dict(zip(("screen_only", "log_only", "newline"), more)), **rest}
    if flags.get("log_only"):
        return
    text = msg.removesuffix("\n") + "\n" if flags.get("newline", True) else msg
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, Capture):
        _printed.append([text, color, stream.stderr])
    else:
        # The plugin has redirected the stream, perhaps to silence the callback that it builds on.
        stream.write(text)


def show_error(_: object, result: Any, use_stderr: bool = False) -> None:
    """The controller has the result's error with its positions, and shows it in place of a piece that has no text."""
    result.pop("exception", None)
    stream = sys.stderr if use_stderr else sys.stdout
    if isinstance(stream, Capture):
        _printed.append([None, None, stream.stderr])


def printed() -> list[list[Any]]:
    taken = _printed[:]
    del _printed[: len(taken)]
    return taken


def prepare(flags: Any, extra_vars: Any, has_color: bool, columns: int) -> None:
    colors.ANSIBLE_COLOR, Display().columns = has_color, columns
    context.CLIARGS = ImmutableDict({**context.CLIARGS, **flags})
    stand_ins.extra_vars.update(extra_vars)
    releases.set_extra_vars(extra_vars)
    Display.display, sys.stdout, sys.stderr = display, Capture(False), Capture(True)
    releases.show_errors_with(show_error)
    # What is registered by now is the parent's to do.
    atexit._clear()


def load(name: str, reason: str) -> Any:
    """`reason` is `stdout`, `enabled`, or `found` for a file that nothing names. Gives the methods now worth calling."""
    kind = callback_loader.get(name, class_only=True)
    if kind is None:
        raise AnsibleError("There is no such plugin. Its collection may not be installed.")
    is_stdout = getattr(kind, "CALLBACK_TYPE", "") == "stdout"
    must_be_named = getattr(kind, "CALLBACK_NEEDS_ENABLED", getattr(kind, "CALLBACK_NEEDS_WHITELIST", False))
    is_wanted = reason == "stdout" or not is_stdout and (reason == "enabled" or not must_be_named)
    if is_wanted and kind._original_path not in _plugins:
        _plugins[kind._original_path] = releases.started_callback(callback_loader.get(name), stand_ins.extra_vars)
    methods = [method for method in METHODS for plugin in _plugins.values() if calls(plugin, method)]
    return {"methods": methods, "printed": printed()}


def calls(plugin: Any, method: str) -> list[Callable[..., Any]]:
    return [getattr(plugin, name) for name in (method, "v2_on_any") if releases.implements(plugin, name)]


def handle_event(method: str, fields: Any) -> Any:
    shape = fields.pop("shape")
    arguments = stand_ins.ARGUMENTS[shape]
    for plugin in _plugins.values():
        if getattr(plugin, "disabled", False) or shape == "implicit" and not getattr(plugin, "wants_implicit_tasks", False):
            continue
        try:
            if method == "v2_playbook_on_play_start":
                plugin.set_play_context(PlayContext(arguments(**fields)[0]))
            for call in calls(plugin, method):
                positional = arguments(**fields)
                named = {"ignore_errors": fields["ignored"]} if method == "v2_runner_on_failed" else {}
                named = {"is_conditional": False} if method == "v2_playbook_on_task_start" else named
                call(*positional, **named)
        except Exception as error:
            reason = core.describe(error)[1]
            line.tell("warning", text=f"Callback dispatch '{method}' failed for plugin '{plugin._load_name}': {reason}")
    return {"printed": printed()}


def close() -> Any:
    """Lets the plugins finish as they would when Python exits."""
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    _plugins.clear()
    return {"printed": printed()}
