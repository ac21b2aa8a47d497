"""The private interfaces behind inventory, vars and callback plugins, which differ between releases of ansible-core."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.plugins import inventory as inventory_plugins
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import vars_loader
from ansible.utils.vars import load_extra_vars
from ansible.vars import plugins as vars_plugins

from churten_helper import core

FROM_FILES = {"churten": "the place of host_group_vars"}
_primed = ["nothing yet"]


def set_extra_vars(variables: Any) -> None:
    load_extra_vars.extra_vars = variables
    # In 2.14 that function remembers nothing, and reads the command line each time.
    inventory_plugins.load_extra_vars = lambda loader: variables


def inventory_for(plugin: Any, data: Any) -> Any:
    """The inventory as a plugin is given it, which marks that plugin's text as trusted or not."""
    if not core.HAS_TAGS:
        return data
    from ansible.inventory import manager

    return manager._InventoryDataWrapper(data, target_plugin=plugin, origin=manager.Origin(description="<inventory plugin>"))


def ciphertext(value: Any) -> str | None:
    if not core.is_vaulted(value):
        return None
    text = value._ciphertext
    return text.decode() if isinstance(text, bytes) else str(text)


def _vars_plugins() -> list[Any]:
    """Since 2.16, Ansible looks for them once and keeps them."""
    if not hasattr(vars_plugins, "_prime_vars_loader"):
        return [*vars_loader.all(), vars_loader.get("ansible.builtin.host_group_vars")]
    vars_plugins._prime_vars_loader()
    return [vars_loader.get(name) for name in list(vars_loader._plugin_instance_cache)]


def vars_layers(folder: str, entity: Any, stage: str) -> list[Any]:
    """What each vars plugin gives, in Ansible's order, with `None` for `host_group_vars`, which the controller runs."""
    layers: list[Any] = []
    if _primed != core.known_folders():
        _primed[:] = core.known_folders()
        for plugin in _vars_plugins():
            if plugin is not None and plugin.ansible_name == "ansible.builtin.host_group_vars":
                type(plugin).get_vars = lambda *_, **__: FROM_FILES
    usual, vars_plugins.combine_vars = vars_plugins.combine_vars, lambda _, layer: layers.append(layer)
    try:
        vars_plugins.get_vars_from_path(core.loader, folder, [entity], stage)
    finally:
        vars_plugins.combine_vars = usual
    return [None if layer is FROM_FILES else layer for layer in layers]


def started_callback(plugin: Any, extra_vars: Any) -> Any:
    """Gives a new callback its options, some of which may come from extra variables."""
    if hasattr(plugin, "_init_callback_methods"):
        plugin._init_callback_methods()
    names = constants.config.get_plugin_vars("callback", plugin._load_name)
    plugin.set_options(var_options=core.templar(extra_vars).template({name: extra_vars[name] for name in names if name in extra_vars}))
    return plugin


def show_errors_with(show: Any) -> None:
    CallbackBase._handle_exception = show


def implements(plugin: Any, method: str) -> bool:
    """Whether the callback overrides the method, or the older one that it falls back to."""
    if hasattr(plugin, "_init_callback_methods"):
        return method in plugin._implemented_callback_methods
    # Some plugins make their methods up when they are asked for, so the class cannot tell.
    found = {name: getattr(plugin, name, None) for name in (method, method.removeprefix("v2_"))}
    return any(getattr(bound, "__func__", bound) is not getattr(CallbackBase, name, None) for name, bound in found.items())
