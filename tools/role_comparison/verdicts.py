"""Judges the cheap pass's runs of one role or playbook."""

import base64
import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .places import Run

OTHER_PLATFORM = re.compile(r"\b(win_\w+|\w+\.windows\.\w+|windows|winrm|psrp|powershell|network_cli|netconf|httpapi)\b", flags=re.I)
# `churten check` says this only after it has asked the reference's ansible-core for the plugin.
MISSING_PLUGIN = re.compile(r"No (filter|test|lookup) named|couldn't resolve module/action")


@dataclass
class Verdict:
    outcome: str
    # Only a difference has details.
    details: list[str] = field(default_factory=list)


def changed_lines(expected: list[str], actual: list[str]) -> list[str]:
    lines = list(difflib.unified_diff(expected, actual, lineterm="", n=0))[2:]
    return [line for line in lines if not line.startswith("@@")]


def errors(run: Run) -> list[str]:
    return re.findall(r"^\[ERROR\].*", run["stdout"] + run["stderr"], flags=re.M)[:2]


def judge_listing(name: str, expected: Run, actual: Run) -> Verdict:
    if expected["status"] != actual["status"]:
        statuses = f"exit {expected['status']} under the reference, {actual['status']} under Churten"
        return Verdict(f"{name}: DIFFERENT", [statuses, *errors(expected), *errors(actual)])
    if expected["status"] != 0:
        return Verdict(f"{name}: both refuse")
    lines = changed_lines(listed_lines(expected), listed_lines(actual))
    return Verdict(f"{name}: DIFFERENT" if lines else f"{name}: same", lines)


def listed_lines(run: Run) -> list[str]:
    """The reference prints a play's own tags in the order of a Python set, which changes from run to run."""
    lines = []
    for line in run["stdout"].splitlines():
        play = re.fullmatch(r"(  play #.*TAGS: )\[(.*)\]", line)
        lines.append(f"{play[1]}{sorted(play[2].split(','))}" if play else line)
    return lines


def judge_check(check: Run, syntax_of_reference: Run) -> Verdict:
    if syntax_of_reference["status"] != 0:
        return Verdict("check: the reference cannot load it")
    if not check["stdout"]:
        return Verdict("check: UNSUPPORTED", [f"exit {check['status']}", *errors(check)])
    findings = json.loads(check["stdout"])["findings"]
    messages = sorted({finding["message"] for finding in findings if finding["kind"] in ("error", "unsupported")})
    if not messages:
        return Verdict("check: supported")
    missing = [message for message in messages if MISSING_PLUGIN.search(message)]
    unexplained = [message for message in messages if message not in missing and not OTHER_PLATFORM.search(message)]
    if unexplained:
        return Verdict("check: UNSUPPORTED", unexplained)
    if missing:
        return Verdict("check: names a plugin that is not installed")
    return Verdict("check: has tasks for Windows or network devices")


def rendered_templates(run: Run) -> dict[str, bytes]:
    return {name: base64.b64decode(text) for name, text in re.findall(r'"msg": "rendered (.*) as ([\w+/=]*)\."', run["stdout"])}


def judge_templates(expected: Run, actual: Run) -> Iterator[Verdict]:
    expected_texts = rendered_templates(expected)
    actual_texts = rendered_templates(actual)
    names = set(re.findall(r"^(?:ok|failed): \[target\] \(?.*?item=(.*?)\) =>", expected["stdout"], flags=re.M))
    for name in sorted(names | expected_texts.keys() | actual_texts.keys()):
        if name not in expected_texts and name not in actual_texts:
            yield Verdict("templates: both fail")
        elif name not in expected_texts:
            yield Verdict("templates: DIFFERENT", [f"{name} fails only under the reference"])
        elif name not in actual_texts:
            yield Verdict("templates: DIFFERENT", [f"{name} fails only under Churten"])
        elif not expected_texts[name] and not actual_texts[name]:
            yield Verdict("templates: both give nothing, as for an undefined variable")
        elif expected_texts[name] == actual_texts[name]:
            yield Verdict("templates: same bytes")
        else:
            expected_lines = [repr(line) for line in expected_texts[name].splitlines(keepends=True)]
            actual_lines = [repr(line) for line in actual_texts[name].splitlines(keepends=True)]
            yield Verdict("templates: DIFFERENT", [f"{name}: {line}" for line in changed_lines(expected_lines, actual_lines)])


def judge_subject(expected: dict[str, Run], actual: dict[str, Run]) -> Iterator[Verdict]:
    yield judge_listing("syntax", expected["syntax"], actual["syntax"])
    yield judge_listing("lists", expected["lists"], actual["lists"])
    yield judge_check(actual["check"], expected["syntax"])
    if "templates" in expected:
        yield from judge_templates(expected["templates"], actual["templates"])
