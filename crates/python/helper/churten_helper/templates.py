"""Filters, tests and lookups. Each call is one small template, so that the plugin finds the context it expects."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from typing import Any

import ansible
from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.plugins.loader import lookup_loader

from churten_helper import core, trust

PLUGIN_MODULE = re.compile(r"\.plugins\.(filter|test|lookup)\.")
_modules_seen: set[str] = set()
_user_plugin_files: set[str] = set()


def has_loaded_user_plugins() -> bool:
    """Whether a filter, test or lookup from outside ansible-core has been imported."""
    new_names = sys.modules.keys() - _modules_seen
    _modules_seen.update(new_names)
    files = [getattr(sys.modules[name], "__file__", None) for name in new_names if PLUGIN_MODULE.search(name)]
    _user_plugin_files.update(file for file in files if file and not file.startswith(os.path.dirname(ansible.__file__) + os.sep))
    return bool(_user_plugin_files)


def has(kind: str, name: str) -> bool:
    return bool(lookup_loader.has_plugin(name)) if kind == "lookup" else core.has_jinja_plugin(kind, name)


def is_own(kind: str, name: str, files: list[str]) -> bool:
    """Whether the filter or test of this name comes from one of these files of the user's."""
    file = core.jinja_plugin_file(kind, name)
    return bool(file) and os.path.realpath(file) in map(os.path.realpath, files)


def call(kind: str, name: str, positional: Sequence[Any], named: dict[str, Any], variables: Any) -> Any:
    if not all(re.fullmatch(r"[\w.]+", word) for word in [name.replace("-", "_") if kind == "lookup" else name, *named]):
        raise AnsibleError(f"'{name}' cannot be called with these names: {', '.join(named)}")
    if kind == "lookup":
        positional, named = trust.as_data(positional), trust.as_data(named)
    reasons: dict[str, str] = {}

    def reason_for(message: str) -> str:
        return next((reason for slot_name, reason in reasons.items() if reason and slot_name in message), message)

    def slot(value: Any) -> str:
        """An expression for the value. What is undefined gets a name that is not set."""
        if value is core.OMIT:
            return "omit"
        if isinstance(value, list) and holds_undefined(value):
            return f"[{', '.join(map(slot, value))}]"
        if isinstance(value, dict) and holds_undefined(value):
            return "{ " + ", ".join(f"{slot(key)}: {slot(entry)}" for key, entry in value.items()) + " }"
        slot_name = f"churten_argument_{len(reasons)}_"
        reasons[slot_name] = value.reason if isinstance(value, core.Undefined) else ""
        if not reasons[slot_name]:
            variables[slot_name] = value
        return slot_name

    words = [slot(value) for value in positional] + [f"{key}={slot(value)}" for key, value in named.items()]
    if kind == "lookup":
        expression = f"query({', '.join([repr(str(name)), *words])})"
    else:
        expression = f"{words[0]} {'|' if kind == 'filter' else 'is'} {name}({', '.join(words[1:])})"
    # A template may not give an undefined value, but a lookup may hand back one that it was given.
    kept: list[Any] = []
    if not core.HAS_TAGS:
        # The template's own result would be text.
        variables["churten_keep_"] = lambda result: kept.append(core.unrolled(result, reason_for))
        expression = f"churten_keep_({expression})"
    elif kind == "lookup" and any(reasons.values()):
        variables["churten_keep_"] = lambda result: kept.append(core.with_undefined_parts(result, reason_for))
        expression = f"churten_keep_({expression})"
    try:
        results = core.templar(variables).template(trust.trusted("{{ [" + expression + "] }}"))
    except AnsibleUndefinedVariable as error:
        reason = reason_for(str(error))
        raise error if reason == str(error) else AnsibleUndefinedVariable(reason) from None
    if kept:
        return kept[0]
    # A list drops an item that is `omit`.
    return results[0] if results else core.OMIT


def holds_undefined(value: Any) -> bool:
    if type(value) is dict:
        return any(map(holds_undefined, value.values()))
    if isinstance(value, list):
        return any(map(holds_undefined, value))
    return isinstance(value, core.Undefined)
