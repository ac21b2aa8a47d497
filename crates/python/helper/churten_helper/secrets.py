"""Keeps a worker's registry of secrets the same as the controller's, which masks all that the worker shows."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable

from churten_helper import core, line


def share() -> None:
    """From now on the controller hears of a secret before the plugin that registers it can do anything else."""
    masker = core.secret_masker()
    if masker is None or line.secret_listeners:
        return
    register = masker.register_secret_texts
    shared: set[str] = set()

    def register_and_tell(secrets: Iterable[str]) -> None:
        new_secrets = [secret for secret in secrets if secret not in shared]
        register(new_secrets)
        for secret in new_secrets:
            line.tell("secret", text=secret)
        shared.update(new_secrets)

    def learn(secrets: list[str]) -> None:
        shared.update(secrets)
        register(secrets)

    masker.register_secret_texts = register_and_tell
    line.secret_listeners.append(learn)
    register_and_tell(core.secrets_of(masker))
    # What plugins give to Python's `logging` goes to Ansible's log without passing the controller.
    for handler in logging.root.handlers:
        vars(handler)["format"] = masked(handler.format, masker.mask_string)


def masked(format_record: Callable[[logging.LogRecord], str], mask: Callable[[str], str]) -> Callable[[logging.LogRecord], str]:
    return lambda record: mask(format_record(record))
