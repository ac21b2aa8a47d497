"""All that differs between releases of ansible-core, and every use of an interface that it keeps private.

What only inventory, vars and callback plugins need is in `releases`, which is not loaded without them.
"""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import os
import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from ansible.release import __version__

from churten_helper import line

RELEASE = tuple(int(part) for part in __version__.split(".")[:2])
# From this release on, text is templated only if it is marked as trusted. Before it, unless it is marked as unsafe.
HAS_TAGS = RELEASE >= (2, 19)
if not HAS_TAGS:
    os.environ["ANSIBLE_JINJA2_NATIVE"] = "true"

from ansible import context, errors, template  # noqa: E402
from ansible.executor.task_executor import TaskExecutor  # noqa: E402
from ansible.module_utils.common.collections import ImmutableDict  # noqa: E402
from ansible.parsing import vault  # noqa: E402
from ansible.parsing.dataloader import DataLoader  # noqa: E402
from ansible.playbook.loop_control import LoopControl  # noqa: E402
from ansible.plugins import loader as plugins  # noqa: E402
from ansible.utils.collection_loader import AnsibleCollectionConfig  # noqa: E402
from ansible.utils.display import Display  # noqa: E402

if HAS_TAGS:
    from ansible._internal._templating import _jinja_bits, _jinja_common, _lazy_containers
    from ansible._internal._templating._utils import TemplateContext
else:
    from ansible.parsing.yaml.objects import AnsibleUnicode, AnsibleVaultEncryptedUnicode
    from ansible.utils.unsafe_proxy import wrap_var
    from ansible.vars.hostvars import HostVars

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


def start(settings: dict[str, Any]) -> None:
    context.CLIARGS = ImmutableDict(settings["flags"])
    Display().verbosity = settings["flags"]["verbosity"]
    _redirect_display()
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


def trusted(text: str) -> Any:
    return template.trust_as_template(text) if HAS_TAGS else text


def untrusted(text: str) -> Any:
    return text if HAS_TAGS or "{" not in text else wrap_var(text)


def is_trusted(text: str) -> bool:
    """Before tags, a plugin's own text cannot be told from the user's, so none is trusted."""
    return template.is_trusted_as_template(text) if HAS_TAGS else isinstance(text, _Written)


class _Written(str):
    pass


def as_variable(text: str) -> str:
    """Before tags, what a plugin read as YAML is taken for the user's own, and what it got elsewhere is not."""
    return _Written(text) if not HAS_TAGS and isinstance(text, AnsibleUnicode) else text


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
    if RELEASE < (2, 21):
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
    return vault.VaultedValue(ciphertext=ciphertext).tag(text) if HAS_TAGS else untrusted(text)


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


def bundle(name: str, path: str) -> tuple[str, bytes] | None:
    """The import name of a module that uses `module_utils`, and a zip file of all that it imports."""
    from ansible.executor.module_common import modify_module

    variables = {"ansible_python_interpreter": "python", "ansible_facts": {}}
    arguments = {"module_args": {}, "templar": templar(variables), "task_vars": variables}
    built = modify_module(module_name=name, module_path=path, module_compression="ZIP_DEFLATED", **arguments)
    wrapper = built.b_module_data if HAS_TAGS else built[0]
    import_name = re.search(rb"(?:module_fqn|mod_name)='([^']+)'", wrapper or b"")
    archive = re.search(rb"UEsDB[A-Za-z0-9+/=]+", wrapper or b"")
    return (import_name[1].decode(), base64.b64decode(archive[0])) if import_name and archive else None


class Step:
    """A task with the connection and the action plugin that Ansible would give it."""

    # The connection of a loop's previous item, which the next one may use again.
    last: Any = None

    def __init__(self, task: Any, play_context: Any, variables: Any, host: str) -> None:
        self.task, self.variables, self.host = task, variables, host
        self.templar = templar(variables)._engine if HAS_TAGS else templar(variables)
        self.executor = TaskExecutor.__new__(TaskExecutor)
        own = {"_task": task, "_loader": loader, "_shared_loader_obj": plugins, "_connection": None, "_new_stdin": None}
        vars(self.executor).update(own, _play_context=play_context)
        self.context: Any = None

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(ImportError, AttributeError):
                from ansible._internal import _task

                fields = {"task": self.task, "task_vars": self.variables, "host_name": self.host}
                create = getattr(_task.TaskContext, "create", lambda task, **_: _task.TaskContext(task))
                self.context = stack.enter_context(create(**fields)) or _task.TaskContext.current()
                self.context.pending_changes = _task.PendingChanges()
            yield

    def connect(self, name: str, variables: Any) -> Any:
        executor, own = self.executor, templar(variables)._engine if HAS_TAGS else templar(variables)
        play_context = executor._play_context.set_task_and_variable_override(self.task, self.variables, self.templar)
        play_context.post_validate(templar=self.templar)
        play_context.remote_addr = play_context.remote_addr or self.host
        executor._play_context = play_context
        last = Step.last
        is_same = getattr(last, "connected", False) and last._play_context.remote_addr == play_context.remote_addr
        if is_same and last.matches_name([name]) and not hasattr(last, "is_ours"):
            executor._connection, last._play_context = last, play_context
            executor._set_become_plugin(variables, own, last)
        else:
            Step.disconnect()
            Step.last = executor._connection = executor._get_connection(variables, own, name)
        executor._set_connection_options(variables, own)
        return executor._connection

    @staticmethod
    def disconnect() -> None:
        with contextlib.suppress(Exception):
            Step.last.close()

    def action(self) -> Any:
        return self.executor._get_action_handler(templar=self.templar)

    def registered(self) -> dict[str, Any]:
        """The variables that the action has given its host, by layer."""
        changes = getattr(self.context, "pending_changes", None)
        return {layer.name: found for layer, found in changes.register_host_variables.items()} if changes else {}
