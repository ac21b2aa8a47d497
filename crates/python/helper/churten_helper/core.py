"""What differs between releases of ansible-core, and the uses of interfaces that it keeps private.

What only inventory, vars and callback plugins need is in `releases`, which is not loaded without them. The marks on text
are in `trust`, and the use of the executor is in `step` and `persistent`.
"""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import functools
import re
import uuid
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from typing import Any

import jinja2
from ansible import constants, context, errors, template
from ansible.module_utils.common.collections import ImmutableDict
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.loop_control import LoopControl
from ansible.playbook.task import Task
from ansible.plugins import loader as plugins
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

from churten_helper import line

# Since 2.19, values carry tags, such as the one that makes text a template.
HAS_TAGS = hasattr(template, "trust_as_template")

if HAS_TAGS:
    from ansible._internal._templating import _jinja_bits, _jinja_common, _lazy_containers
    from ansible._internal._templating._utils import Omit, TemplateContext
else:
    from ansible.parsing.yaml.objects import AnsibleVaultEncryptedUnicode
    from ansible.vars.hostvars import HostVars

# Before tags, `omit` is a variable whose value is text that no host can guess.
OMIT = Omit if HAS_TAGS else f"__omit_place_holder__{uuid.uuid4().hex}"
# Whether the controller's `omit` is that same text.
SHARES_OMIT_TEXT = False

loader = DataLoader()
_run = uuid.uuid4()
_folders: list[str] = []
_keys: list[Any] = []
# While an action runs, its warnings, which belong in its result.
_held_warnings: list[list[str]] = []


@dataclasses.dataclass
class Undefined:
    """An argument that the controller could not work out."""

    reason: str


@dataclasses.dataclass
class Tuple:
    """A tuple that stays one on its way to the controller, where all others become lists."""

    items: list[Any]


def start(settings: dict[str, Any]) -> None:
    global OMIT, SHARES_OMIT_TEXT
    if not HAS_TAGS and settings["omit_placeholder"]:
        OMIT, SHARES_OMIT_TEXT = settings["omit_placeholder"], True
    if not HAS_TAGS and not settings["templates_give_text"]:
        constants.DEFAULT_JINJA2_NATIVE = True
    context.CLIARGS = ImmutableDict(settings["flags"])
    Display().verbosity = settings["flags"]["verbosity"]
    _redirect_display()
    # In 2.14, importing the loader has done this.
    if hasattr(plugins, "init_plugin_loader"):
        plugins.init_plugin_loader()
    for folder in reversed(settings["module_path"]):
        plugins.module_loader.add_directory(folder)
    # Every worker would otherwise parse these plugins' documentation for itself.
    for kind, name in (("connection", "ssh"), ("shell", "sh"), ("become", "sudo")):
        getattr(plugins, f"{kind}_loader").get(f"ansible.builtin.{name}", class_only=True)
    _keys.extend((name, vault.VaultSecret(base64.b64decode(key))) for name, key in settings["vault"])
    loader.set_vault_secrets(_keys)
    if HAS_TAGS:
        vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(_keys))


def _redirect_display() -> None:
    def display(_: object, msg: object, color: object = None, stderr: bool = False, *__: object, **rest: Any) -> None:
        if not rest.get("log_only"):
            line.tell("message", verbosity=0, text=str(msg), stderr=stderr)

    def warning(_: object, msg: object, *__: object, **___: object) -> None:
        if _held_warnings:
            _held_warnings[-1].append(str(msg))
        else:
            line.tell("warning", text=str(msg))

    removal = Display.deprecated

    def deprecated(self: object, msg: str, version: object = None, removed: bool = False, *more: Any, **rest: Any) -> None:
        if removed:
            removal(self, msg, version, removed, *more, **rest)
        line.tell("deprecation", text=msg)

    Display.display, Display.warning, Display.deprecated = display, warning, deprecated


@contextlib.contextmanager
def holding_warnings() -> Iterator[list[str]]:
    """Since tags, an action's warnings go into its result. Those that are still in the list at the end are shown."""
    held: list[str] = []
    if HAS_TAGS:
        _held_warnings.append(held)
    try:
        yield held
    finally:
        _held_warnings.clear()
        for text in held:
            line.tell("warning", text=text)


def look_in(folders: list[str], base: str) -> None:
    """Adds the folders of playbooks and roles that the controller has met since the last call."""
    if folders != _folders:
        for folder in folders[len(_folders) :]:
            plugins.add_all_plugin_dirs(folder)
        _folders[:] = folders
        AnsibleCollectionConfig.playbook_paths = folders
    loader.set_basedir(base)


def secret_masker() -> Any:
    """`None` for a release that has no registry of secrets."""
    try:
        from ansible.module_utils._internal._secrets import _secret_masker
    except ImportError:
        return None
    return _secret_masker


def secrets_of(masker: Any) -> list[str]:
    return list(masker._secrets)


def known_folders() -> list[str]:
    return _folders[:]


def identifier(kind: str, number: int) -> str:
    """The `_uuid` of a play or a task, which is the same in every worker."""
    return str(uuid.uuid5(_run, f"{kind} {number}"))


def set_keywords(holder: Any, keywords: dict[str, Any]) -> None:
    """Gives a play or a task those that are set, and that its release has."""
    for name, value in keywords.items():
        if name == "register":
            value = _register_keyword(value)
        elif name == "loop_control":
            control = LoopControl()
            set_keywords(control, value)
            value = control
        if value is not None and name in holder.fattributes:
            setattr(holder, name, value)


def _register_keyword(expressions: dict[str, Any]) -> Any:
    """It was one name until it could hold expressions. The whole result has no expression of its own."""
    if Task.fattributes["register"].isa == "string":
        return next(iter(expressions), None)
    return {name: expression or "_task.polymorphic_result" for name, expression in expressions.items()} or None


def set_resolved_action(task: Any, name: str) -> None:
    task._resolved_action = name
    with contextlib.suppress(AttributeError):
        task.resolved_action = name


def vaulted(ciphertext: str) -> Any:
    if HAS_TAGS:
        return vault.EncryptedString(ciphertext=ciphertext)
    value = AnsibleVaultEncryptedUnicode(ciphertext.encode())
    value.vault = vault.VaultLib(_keys)
    return value


def decrypted(text: str, ciphertext: str) -> Any:
    """Text that a plugin reads as it is, and that some formats write encrypted."""
    return vault.VaultedValue(ciphertext=ciphertext).tag(text) if HAS_TAGS else text


def is_vaulted(value: Any) -> bool:
    return isinstance(value, vault.EncryptedString if HAS_TAGS else AnsibleVaultEncryptedUnicode)


def plain(value: Any) -> Any:
    """Text for a vaulted value, and for the summary that stands for a warning or an error."""
    if is_vaulted(value):
        return str(value)
    return value.event.msg if type(value).__name__.endswith("Summary") else value


def accept_mappings(remote: type, variables: type) -> None:
    """Lets templates read our mappings an entry at a time."""
    if not HAS_TAGS:
        HostVars.register(remote)
        return
    flatten = _jinja_bits._flatten_and_lazify_vars

    class Rendering(dict[str, Any]):
        def __init__(self, raw: Any) -> None:
            self.raw, self.engine = raw, TemplateContext.current().templar

        def __contains__(self, name: object) -> bool:
            return name in self.raw

        def __iter__(self) -> Iterator[str]:
            yield from self.raw

        def __bool__(self) -> bool:
            return True

        def __getitem__(self, name: str) -> Any:
            return self.engine.template(self.raw[name])

    def layers(mapping: Any) -> Any:
        if isinstance(mapping, variables):
            return [Rendering(mapping)]
        return [mapping] if isinstance(mapping, Rendering) else flatten(mapping)

    _jinja_bits._flatten_and_lazify_vars = layers
    _jinja_bits._FINALIZE_FAST_PATH_EXACT_MAPPING_TYPES |= {remote, variables}
    _lazy_containers.register_known_types(remote, variables)


def templar(variables: Any) -> Any:
    return template.Templar(loader=loader, variables=variables)


def with_undefined_parts(value: Any, reason_for: Callable[[str], str]) -> Any:
    """A value inside a running template, with an `Undefined` for each part that is."""
    with _jinja_common.JinjaCallContext(accept_lazy_markers=True):
        if isinstance(value, _jinja_common.UndefinedMarker):
            return Undefined(reason_for(value._as_message()))
        if isinstance(value, _jinja_common.Marker):
            value.trip()
        if isinstance(value, dict):
            return {key: with_undefined_parts(entry, reason_for) for key, entry in value.items()}
        if isinstance(value, (list, tuple)):
            return [with_undefined_parts(item, reason_for) for item in value]
        return value


def unrolled(value: Any, reason_for: Callable[[str], str]) -> Any:
    """Before tags, what a plugin gave to a running template, with its generators read and an `Undefined` for each part that is."""
    if isinstance(value, jinja2.Undefined):
        return Undefined(reason_for(value._undefined_message))
    if isinstance(value, dict):
        return {key: unrolled(entry, reason_for) for key, entry in value.items()}
    if isinstance(value, tuple):
        return Tuple([unrolled(item, reason_for) for item in value])
    if isinstance(value, (list, Iterator, KeysView, ValuesView, ItemsView)):
        return [unrolled(item, reason_for) for item in value]
    return value


def error_of(kind: str, message: str) -> Exception:
    kinds = {"undefined": errors.AnsibleUndefinedVariable, "unreachable": errors.AnsibleConnectionFailure}
    error: Exception = kinds.get(kind, errors.AnsibleError)(message)
    return error


def describe(error: BaseException) -> tuple[str, str]:
    """The kind and the text of an error, without the wrapping that the controller adds again."""
    while error.__cause__ and type(error).__name__ == "AnsibleTemplatePluginRuntimeError":
        error = error.__cause__
    if isinstance(error, SystemExit):
        return "failed", f"The plugin called exit({error.code!r})."
    text = str(error) or type(error).__name__
    if isinstance(error, errors.AnsibleUndefinedVariable):
        return "undefined", text
    return "unreachable" if isinstance(error, errors.AnsibleConnectionFailure) else "failed", text


def _older_environment() -> Any:
    """Late releases of the older series warn when the public name is read."""
    older = templar({})
    return getattr(older, "_environment", None) or older.environment


def has_jinja_plugin(kind: str, name: str) -> bool:
    environment = templar({})._engine.environment if HAS_TAGS else _older_environment()
    try:
        return bool(getattr(environment, f"{kind}s")[name])
    except Exception as error:
        return type(error).__name__ == "AnsibleTemplatePluginLoadError"


def jinja_plugin_file(kind: str, name: str) -> str:
    return str(getattr(getattr(plugins, f"{kind}_loader").get(name), "_original_path", ""))


@functools.cache
def _parse_module_utils_once() -> None:
    """To pack a module, ansible-core parses all the `module_utils` that it imports, and most are the same for every module.

    Both results depend only on a file's name and content. Before 2.19, the finder is given the tree that `compile` made.
    """
    from ansible.executor import module_common

    find_imports = module_common.ModuleDepFinder.__init__
    findings: dict[Any, dict[str, Any]] = {}

    def recall_imports(finder: Any, *positional: Any, **named: Any) -> None:
        key = (positional, tuple(named.items()))
        if key not in findings:
            find_imports(finder, *positional, **named)
            findings[key] = vars(finder)
        vars(finder).update(findings[key])

    module_common.ModuleDepFinder.__init__ = recall_imports
    module_common.compile = functools.cache(compile)


def bundle(name: str, path: str) -> tuple[str, bytes] | None:
    """The import name of a module that uses `module_utils`, and a zip file of all that it imports."""
    from ansible.executor.module_common import modify_module

    _parse_module_utils_once()
    variables = {"ansible_python_interpreter": "python", "ansible_facts": {}}
    arguments = {"module_args": {}, "templar": templar(variables), "task_vars": variables}
    built = modify_module(module_name=name, module_path=path, module_compression="ZIP_DEFLATED", **arguments)
    wrapper = built.b_module_data if HAS_TAGS else built[0]
    import_name = re.search(rb"(?:module_fqn|mod_name)='([^']+)'", wrapper or b"")
    archive = re.search(rb"UEsDB[A-Za-z0-9+/=]+", wrapper or b"")
    return (import_name[1].decode(), base64.b64decode(archive[0])) if import_name and archive else None
