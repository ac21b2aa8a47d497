"""Finds a task's module or action plugin, and packs a module for a host."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.loader import action_loader, module_loader
from ansible.release import __version__

from churten_helper import core


def _find(name: str, collections: list[str]) -> Any:
    return module_loader.find_plugin_with_context(name, "", collection_list=collections or None)


def has_action(name: str, collections: list[str]) -> bool:
    found = _find(name, collections)
    return bool(found.resolved and found.action_plugin or action_loader.has_plugin(name, collection_list=collections or None))


def is_powershell(name: str, collections: list[str]) -> bool:
    """Such a module often has a Python file beside it, which holds only its documentation."""
    found = _find(name, collections)
    return bool(found.resolved) and Path(found.plugin_resolved_path).with_suffix(".ps1").exists()


def has_module_or_action(name: str, collections: list[str]) -> bool:
    return bool(_find(name, collections).resolved) or has_action(name, collections)


def acts_once(name: str, collections: list[str]) -> bool:
    within = [*collections, "ansible.legacy"] if collections else None
    return bool(getattr(action_loader.get(name, class_only=True, collection_list=within), "BYPASS_HOST_LOOP", False))


def pack(name: str, collections: list[str]) -> dict[str, Any]:
    found = _find(name, collections)
    if not found.resolved:
        collection = ".".join((found.redirect_list or [name])[-1].split(".")[:-1][:2])
        advice = f" If its collection is missing, run: churten galaxy collection install {collection}"
        is_own = collection in ("", "ansible.builtin", "ansible.legacy")
        raise AnsibleError(f"couldn't resolve module/action '{name}'.{'' if is_own else advice}")
    path = Path(found.plugin_resolved_path)
    if is_powershell(name, collections):
        raise AnsibleError(f"'{name}' is a PowerShell module, which an action plugin can run only on a host with a Windows connection.")
    content = path.read_bytes()
    first_line = content.partition(b"\n")[0] if content.startswith(b"#!") else b""
    import_name = ""
    if b"\0" in content[:1024]:
        style = "binary"
    elif bundled := core.bundle(name, str(path)):
        style, (import_name, content) = "bundle", bundled
    elif b"<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>" in content:
        style = "inline"
    else:
        style = "json" if b"WANT_JSON" in content else "pairs"
    return {
        "style": style,
        "file": path.name,
        "import_name": import_name,
        "interpreter": first_line[2:].decode().strip(),
        "content": content,
        "checksum": hashlib.sha1(content, usedforsecurity=False).hexdigest(),
        "version": __version__,
    }
