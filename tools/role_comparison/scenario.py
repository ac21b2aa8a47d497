"""A scenario of the full pass: one role with its variables, and the project folder that applies it."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from .places import CACHE, export


@dataclass
class Scenario:
    """tests/roles/scenarios.yml explains the fields."""

    name: str
    repository: str
    folder: str = ""
    vars_of_play: str = ""
    vars_files: list[str] = field(default_factory=list)
    vars: dict[str, Any] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    sandbox: bool = False


def read_scenarios(path: Path) -> list[Scenario]:
    return [Scenario(name=name, **fields) for name, fields in yaml.safe_load(path.read_text()).items()]


def variables_of_first_play(playbook: Path) -> dict[str, Any]:
    """The play's `vars`, and those that it gives to the roles which it applies."""
    play = yaml.safe_load(playbook.read_text())[0]
    variables = dict(play.get("vars") or {})
    for entry in play.get("roles", []):
        if isinstance(entry, dict):
            variables.update({name: value for name, value in entry.items() if name not in ("role", "name", "when", "tags", "vars")})
            variables.update(entry.get("vars", {}))
    for task in play.get("tasks", []):
        if "include_role" in task or "ansible.builtin.include_role" in task:
            variables.update(task.get("vars", {}))
    return variables


def write_project(scenario: Scenario, clones: Path) -> Path:
    """Both engines get the same path, because templates may print their own."""
    project = CACHE / "projects" / scenario.name
    if project.exists():
        shutil.rmtree(project)
    source = project / "source"
    export(clones, scenario.repository, source)
    (project / "roles").mkdir()
    (project / "roles" / scenario.name).symlink_to(source / scenario.folder)
    (project / "scenario.yml").write_text(yaml.safe_dump(scenario.vars, sort_keys=False))
    play = {
        "hosts": "all",
        "become": True,
        "vars": variables_of_first_play(source / scenario.vars_of_play) if scenario.vars_of_play else {},
        "vars_files": [*(f"source/{path}" for path in scenario.vars_files), "scenario.yml"],
        "roles": [scenario.name],
    }
    (project / "site.yml").write_text(yaml.safe_dump([play], sort_keys=False))
    return project
