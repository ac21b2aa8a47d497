"""Loads once, before the fork, what each worker would otherwise load for itself.

What fails here fails again in the worker, which reports it.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import socket

from ansible.plugins.loader import action_loader, become_loader, connection_loader, module_loader, shell_loader

from churten_helper import core, templates


def answer_request(requests: socket.socket) -> None:
    # Reading ahead would lose the descriptors of the next request.
    request = json.loads(requests.makefile("rb", buffering=0).readline())
    with contextlib.suppress(Exception, SystemExit):
        core.look_in(request.pop("folders"), core.loader.get_basedir())
        if "collection" in request:
            for_templates(**request)
        else:
            for_task(**request)
    gc.freeze()


def for_templates(collection: str) -> None:
    """Loads no plugin of the user's."""
    templates.call("filter", "ansible.builtin.bool", [True], {}, {})
    importlib.import_module(f"ansible_collections.{collection}")


def for_task(connection: str, action: str, collections: list[str]) -> None:
    """Ansible's main process also loads these classes before it forks for a task."""
    connection_loader.get(connection, class_only=True)
    for shell in ("powershell", "cmd"):
        shell_loader.get(shell, class_only=True)
    become_loader.get("runas", class_only=True)
    module = module_loader.find_plugin_with_context(action, collection_list=collections or None)
    name = module.action_plugin if module.resolved and module.action_plugin else action
    if not action_loader.get(name, class_only=True, collection_list=collections or None):
        action_loader.get("ansible.legacy.normal", class_only=True)
