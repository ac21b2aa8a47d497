"""Runs an action plugin. It reaches its host through the controller's link, or else through a connection plugin."""

from __future__ import annotations

import types
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleActionSkip
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task

from churten_helper import core, link, persistent, trust
from churten_helper.step import Step


def run(task: dict[str, Any], host: str, variables: Any, target: Any, linked: bool, passwords: dict[str, str]) -> Any:
    is_reset = task["resolved_action"] == "ansible.builtin.meta"
    step = Step(build(task), PlayContext(passwords=passwords), variables, host)
    if task["delegate_to"]:
        variables["ansible_delegated_vars"] = {task["delegate_to"]: target}
    with step.running(), core.holding_warnings() as warnings:
        target = target if task["delegate_to"] else variables
        connection = step.connect(task["connection"], target)
        if linked:
            link.adopt(connection)
        else:
            step.share_connection_options(target)
        if is_reset:
            step.reset_connection()
            return {"result": {}}
        action = step.action()
        try:
            result = action.run(task_vars=variables)
        except (AnsibleActionFail, AnsibleActionSkip) as error:
            result = {**(getattr(error, "_result", None) or error.result), "msg": str(error)}
            result["skipped" if isinstance(error, AnsibleActionSkip) else "failed"] = True
        finally:
            action.cleanup()
            persistent.note_use(step.task)
        if not link.CHANGES_INVENTORY and isinstance(result, dict):
            change_inventory(result)
        if warnings and isinstance(result, dict):
            result["warnings"] = list(dict.fromkeys([*warnings, *map(core.plain, result.get("warnings") or [])]))
            warnings.clear()
        return {"result": result, "registered": step.registered(), "diff": bool(step.task.diff)}


def change_inventory(result: dict[str, Any]) -> None:
    if host := result.get("add_host"):
        result["changed"] = link.add_host(None, host["host_name"], host_vars=host["host_vars"], parent_group_names=host["groups"])
    elif group := result.get("add_group"):
        result["changed"] = link.add_group(None, group, parent_group_names=result.get("parent_groups"))


def build(fields: dict[str, Any]) -> Any:
    play = Play()
    play._loader, play._uuid, play.name = core.loader, core.identifier("play", fields["play"]["id"]), fields["play"]["name"]
    task = Task(block=Block(play=play))
    task._loader, task._uuid = core.loader, core.identifier("task", fields["id"])
    search_path, role = fields.pop("search_path"), fields.pop("role")
    core.set_resolved_action(task, fields.pop("resolved_action"))
    for name in ("args", "environment"):
        fields[name] = trust.as_data(fields[name])
    core.set_keywords(task, fields)
    task.squash()
    task.get_search_path = lambda: list(search_path)
    task.get_path = lambda: fields["path"]
    if role:
        task._role = types.SimpleNamespace(_role_path=role["path"], _role_name=role["name"], get_name=lambda **_: role["full_name"])
    return task
