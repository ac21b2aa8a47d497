"""The fact cache that `fact_caching` names."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.loader import cache_loader


@functools.cache
def plugin() -> Any:
    found = cache_loader.get(constants.CACHE_PLUGIN)
    if found is None:
        raise AnsibleError("There is no such plugin. Its collection may not be installed.")
    return found


def check() -> None:
    plugin()


def read(host: str) -> Any:
    with contextlib.suppress(KeyError):
        return plugin().get(host)


def write(host: str, facts: Any) -> None:
    if facts is not None:
        plugin().set(host, facts)
    elif plugin().contains(host):
        plugin().delete(host)
