"""Records the probes under an older ansible-core: `python record_older.py`, with the Python that has that release.

`probes/older/RELEASE.txt` gets only the probes whose result differs from that of the next newer release, so record
2.18 first, then 2.16, then 2.14. These releases do not say where an error arose, so all errors count as the same.
"""

import json
import os
import warnings
from collections.abc import Iterator, Mapping, MappingView
from pathlib import Path
from typing import Any

PROBES = Path(__file__).resolve().parent / "probes"
PROJECT = PROBES / "project"
ANSWER = "  => "
OWN = "  churten: "
RELEASES = ["2.18", "2.16", "2.14"]


def read(path: Path, prefix: str) -> dict[str, str]:
    """For each probe in the file, what follows the prefix in a line below it."""
    found = {}
    probe = ""
    for line in path.read_text().split("\n") if path.exists() else []:
        if line.startswith(prefix):
            found[probe] = line.removeprefix(prefix)
        elif not line.startswith((ANSWER, OWN)):
            probe = line
    return found


def plain(value: Any) -> Any:
    """What JSON writes for a value of another type. An undefined value fails here."""
    from jinja2 import Undefined

    if isinstance(value, Undefined):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterator | MappingView | range | set):
        return list(value)
    return str(value)


def record() -> None:
    from ansible.errors import AnsibleUndefinedVariable
    from ansible.parsing.dataloader import DataLoader
    from ansible.parsing.vault import VaultSecret
    from ansible.plugins import loader as plugin_loader
    from ansible.release import __version__
    from ansible.template import Templar
    from jinja2 import UndefinedError

    # 2.14 does this when it is imported.
    getattr(plugin_loader, "init_plugin_loader", lambda: None)()
    loader = DataLoader()
    loader.set_vault_secrets([("default", VaultSecret(b"probe-password"))])
    loader.set_basedir(str(PROJECT))
    text = (PROJECT / "variables.yml").read_text()

    def answer(probe: str) -> str:
        kept: list[Any] = []
        folders = {"playbook_dir": str(PROJECT), "ansible_search_path": [str(PROJECT)]}
        templar = Templar(loader, variables={**loader.load(text), **folders, "omit": "OMIT", "keep": kept.append})
        try:
            if probe.startswith("~ "):
                value = templar.template(probe[2:].replace("⏎", "\n"))
            else:
                templar.template("{% set value = " + probe + " %}{{ keep(value) }}")
                value = kept[0]
            result = json.dumps(value, ensure_ascii=False, default=plain).encode().decode()
            return result.replace(str(PROJECT), "PROJECT")
        except (AnsibleUndefinedVariable, UndefinedError):
            return "undefined"
        except Exception:
            return "error"

    release = __version__.rpartition(".")[0]
    newer = {}
    for path in sorted(PROBES.glob("*.txt")):
        newer.update(read(path, ANSWER))
    probes = list(newer)
    for name in RELEASES[: RELEASES.index(release)]:
        newer.update(read(PROBES / "older" / f"{name}.txt", ANSWER))
    target = PROBES / "older" / f"{release}.txt"
    own = read(target, OWN)
    lines = [f"# Recorded from ansible-core {__version__} by record_older.py."]
    for probe in probes:
        result = answer(probe)
        if probe in own or result != ("error" if newer[probe].startswith("error") else newer[probe]):
            lines += [probe, ANSWER + result]
        if probe in own:
            lines.append(OWN + own[probe])
    target.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.chdir(PROJECT)
    record()
