"""Values as they cross to and from the controller. What JSON lacks is an object with one key, which names its kind."""

from __future__ import annotations

import base64
import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any

from churten_helper import core, line, trust


def ask(what: str, **fields: object) -> Any:
    try:
        return decode(line.ask(what, encode(fields)))
    except line.Refusal as refusal:
        raise core.error_of(refusal.kind, str(refusal)) from None


def decode(data: Any) -> Any:
    if isinstance(data, str):
        return trust.untrusted(data)
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    ((kind, content),) = data.items()
    if kind == "map":
        return {decode(key): decode(value) for key, value in zip(content[::2], content[1::2])}
    return DECODERS[kind](content)


def encode(value: Any) -> Any:
    if isinstance(value, core.Undefined):
        return {"undefined": value.reason}
    if isinstance(value, core.Tuple):
        return {"tuple": encode(value.items)}
    value = core.plain(value)
    if value is core.OMIT or isinstance(value, str) and value == core.OMIT:
        return {"trusted": core.OMIT} if core.SHARES_OMIT_TEXT else {"omit": None}
    if isinstance(value, str):
        return {"trusted": value} if trust.is_trusted(value) else value
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, datetime.date):
        return {"date": value.isoformat()}
    if isinstance(value, Mapping):
        return {"map": [encode(part) for entry in value.items() for part in entry]}
    if isinstance(value, Iterable):
        return [encode(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


class Remote(MutableMapping[Any, Any]):
    """A mapping of the controller's, such as `hostvars`. An entry crosses when it is read, and changes stay here."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self._names: dict[Any, None] | None = None
        self._known: dict[Any, Any] = {}

    def _all_names(self) -> dict[Any, None]:
        if self._names is None:
            self._names = dict.fromkeys(ask("keys", handle=self._handle))
        return self._names

    def __getitem__(self, name: Any) -> Any:
        if name not in self._known:
            if not (found := ask("get", handle=self._handle, key=name)):
                raise KeyError(name)
            self._known[name] = trust.as_data(found[0])
        if self._known[name] is Remote:
            raise KeyError(name)
        return self._known[name]

    def __setitem__(self, name: Any, value: Any) -> None:
        self._known[name] = value

    def __delitem__(self, name: Any) -> None:
        self._known[name] = Remote

    def __iter__(self) -> Iterator[Any]:
        return (name for name in {**self._all_names(), **self._known} if self._known.get(name) is not Remote)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return repr(dict(self))

    def copy(self) -> Any:
        twin = type(self)(self._handle)
        twin._names, twin._known = self._names, dict(self._known)
        return twin

    __copy__ = copy

    def __deepcopy__(self, _memo: object) -> Any:
        return self.copy()


class Variables(Remote, dict[Any, Any]):
    """A task's variables, not yet rendered. Plugins expect a `dict`, and ask after many names that are not there."""

    def __init__(self, handle: int) -> None:
        super().__init__(handle)
        if not core.HAS_TAGS:
            self["omit"] = core.OMIT

    def __contains__(self, name: object) -> bool:
        if name in self._known:
            return self._known[name] is not Remote
        return name in self._all_names() or name in UNLISTED and super().__contains__(name)

    def __or__(self, other: Any) -> Any:
        both = self.copy()
        both.update(other)
        return both

    def __ror__(self, other: Any) -> Any:
        return {**other, **self}


# Variables that the controller works out only when they are asked for by name.
UNLISTED = {"ansible_delegated_vars", "ansible_failed_hosts", "ansible_host", "ansible_user", "ansible_port"}

DECODERS: dict[str, Any] = {
    "trusted": trust.trusted,
    "vaulted": core.vaulted,
    "decrypted": lambda both: core.decrypted(trust.untrusted(both[0]), both[1]),
    "bytes": base64.b64decode,
    "tuple": lambda items: tuple(decode(items)),
    "date": lambda text: (datetime.datetime if len(text) > 10 else datetime.date).fromisoformat(text),
    "mapping": Remote,
    "variables": Variables,
    "omit": lambda _: core.OMIT,
    "undefined": core.Undefined,
}
core.accept_mappings(Remote, Variables)
