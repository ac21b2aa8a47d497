"""Inventory plugins and vars plugins."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.plugins.loader import inventory_loader

from churten_helper import core, releases, trust


def read(name: str, source: str, known: Any, cached: bool, extra_vars: Any) -> Any:
    """What the plugin adds to and removes from the hosts and groups that are known, or `None` if the source is not for it."""
    releases.set_extra_vars(extra_vars)
    plugin = inventory_loader.get(name)
    if plugin is None:
        raise AnsibleError(f"There is no inventory plugin named '{name}'. Its collection may not be installed.")
    if not plugin.verify_file(source):
        return None
    data = rebuild(trust.as_data(known))
    before = describe(data)
    originals = {"hosts": dict(data.hosts), "groups": dict(data.groups)}
    data.current_source = source
    plugin.parse(releases.inventory_for(plugin, data), core.loader, source, cache=cached)
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    after = describe(data)
    # One that was removed and then added again starts afresh.
    gone = [(kind, name) for kind in originals for name, entity in originals[kind].items() if getattr(data, kind).get(name) is not entity]
    for kind, name in gone:
        del before[kind][name]
    removed = [[kind, name, ""] for kind, name in gone] + removed_parts(before, after)
    is_from_project = functools.partial(is_written_in, [source, plugin._original_path])
    for host, variables in after["hosts"].items():
        after["hosts"][host] = as_written(changed(before["hosts"].get(host, {}), variables), is_from_project)
    for group, body in after["groups"].items():
        body["vars"] = as_written(changed(before["groups"].get(group, {}).get("vars", {}), body["vars"]), is_from_project)
    return {**after, "removed": removed}


def removed_parts(before: dict[str, Any], after: dict[str, Any]) -> list[list[str]]:
    """The variables and members that the remaining hosts and groups have lost."""
    removed = []
    for host, variables in before["hosts"].items():
        removed += [["host_vars", host, name] for name in variables if name not in after["hosts"][host]]
    for group, body in before["groups"].items():
        for part in ("vars", "hosts", "children"):
            remaining = set(after["groups"][group][part])
            removed += [[f"group_{part}", group, name] for name in body[part] if name not in remaining]
    return removed


def rebuild(known: Any) -> Any:
    data = InventoryData()
    for name, variables in known["hosts"].items():
        data.add_host(name)
        data.hosts[name].vars = variables
    for name in known["groups"]:
        if name not in data.groups:
            data.groups[name] = group_named(name)
    for name, body in known["groups"].items():
        data.groups[name].vars = body["vars"]
        for member in body["hosts"]:
            data.groups[name].add_host(data.hosts[member])
        for member in body["children"]:
            data.groups[name].add_child_group(data.groups[member])
    return data


def describe(data: Any) -> dict[str, Any]:
    def body(group: Any) -> dict[str, Any]:
        priority = {} if group.priority == 1 else {"ansible_group_priority": group.priority}
        hosts = [host.name for host in group.hosts]
        children = [child.name for child in group.child_groups if data.groups.get(child.name) is child]
        return {"hosts": hosts, "children": children, "vars": {**group.vars, **priority}}

    return {
        "hosts": {name: dict(host.vars) for name, host in data.hosts.items()},
        "groups": {name: body(group) for name, group in data.groups.items()},
    }


def changed(before: dict[str, Any], after: dict[str, Any]) -> Any:
    return {name: value for name, value in after.items() if name not in before or before[name] is not value}


def is_written_in(files: list[str], text: str) -> bool:
    """A template that a plugin has fetched from elsewhere, such as a machine's tags, may have been written by that machine."""
    return "{" in text and any(text.encode(errors="surrogateescape") in content_of(file) for file in files)


@functools.cache
def content_of(file: str) -> bytes:
    return Path(file).read_bytes() if Path(file).is_file() else b""


def as_written(value: Any, is_from_project: Callable[[str], bool]) -> Any:
    """Variables with their templates still templates, and their vaulted values still encrypted."""
    if ciphertext := releases.ciphertext(value):
        return {"__ansible_vault": ciphertext}
    if isinstance(value, Mapping):
        return {key: as_written(item, is_from_project) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_written(item, is_from_project) for item in value]
    return trust.as_variable(value, is_from_project) if isinstance(value, str) else value


def variables(folder: str, entities: list[Any], stage: str) -> list[Any]:
    return [as_written(releases.vars_layers(folder, entity_of(fields), stage), lambda _: True) for fields in entities]


def entity_of(fields: Any) -> Any:
    entity = Host(fields["host"]) if "host" in fields else group_named(fields["group"])
    entity.vars = trust.as_data(fields["vars"])
    if "host" in fields:
        entity.groups = [group_named(name) for name in ["all", *fields["groups"]]]
    return entity


def group_named(name: str) -> Any:
    """The controller has already dealt with the characters in the name."""
    group = Group("unnamed")
    group.name = name
    return group
