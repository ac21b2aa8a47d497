"""Which text a plugin may render as a template, in the terms of the installed release.

Since 2.19, only text that is marked as trusted is rendered. Before it, all text is, unless it is marked as unsafe.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible import template

from churten_helper.core import HAS_TAGS

if not HAS_TAGS:
    from ansible.parsing.yaml.objects import AnsibleUnicode
    from ansible.utils.unsafe_proxy import wrap_var


class _Written(str):
    """Text that goes to the controller as the user's own."""


def trusted(text: str) -> Any:
    return template.trust_as_template(text) if HAS_TAGS else AnsibleUnicode(text)


def untrusted(text: str) -> Any:
    """Before tags, text that the usual delimiters or a header of its own would make a template is unsafe."""
    may_be_template = "{" in text or text.startswith("#jinja2")
    return wrap_var(text) if may_be_template and not HAS_TAGS else text


def as_data(value: Any) -> Any:
    """Before tags, marks all text but the user's own as unsafe, for a plugin that has a templar.

    Such a plugin may choose other delimiters, or take text for an expression, so the look of the text proves nothing.
    """
    if HAS_TAGS:
        return value
    if type(value) is str:
        return wrap_var(value)
    if type(value) is dict:
        return {key: as_data(entry) for key, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(as_data, value))
    return value


def is_trusted(text: str) -> bool:
    """Before tags, text that a plugin has made cannot be told from the user's, so none is trusted."""
    return template.is_trusted_as_template(text) if HAS_TAGS else isinstance(text, _Written)


def as_variable(text: str, is_from_project: Callable[[str], bool]) -> str:
    """The value of a variable that an inventory or vars plugin sets. Before tags, no plugin says which are templates."""
    if HAS_TAGS or hasattr(text, "__UNSAFE__"):
        return text
    return _Written(text) if isinstance(text, AnsibleUnicode) or is_from_project(text) else text
