"""Finds the roles and playbooks of a repository, and writes the playbooks by which the cheap pass reads and renders a role."""

import re
import shutil
from pathlib import Path

import yaml

from .scenario import variables_of_first_play

# It exists only inside the sandbox. Both engines get the same path, because templates may print their own.
PROJECT = Path("/tmp/role-comparison")
SOURCE = PROJECT / "source"
NOT_PUBLISHED = {"test", "tests", "molecule", "examples", ".github"}
PARTS_FOR_TEMPLATES = ["defaults", "vars", "templates", "files", "filter_plugins", "lookup_plugins", "test_plugins"]
VARIABLES_FOR_DEBIAN = ["vars/default.yml", "vars/Debian.yml", "vars/debian.yml", "vars/Debian-12.yml", "vars/Debian_12.yml"]
RENDER_TASKS = """
- debug:
    msg: "rendered {{ compared_template }} as {{ lookup('template', compared_template) | default('', true) | string | b64encode }}."
  loop: "{{ compared_templates }}"
  loop_control: {loop_var: compared_template}
"""


def spread(paths: list[Path], limit: int) -> list[Path]:
    """Takes evenly spaced paths, so that a repository of hundreds of roles does not outweigh the other authors."""
    if len(paths) <= limit:
        return paths
    return [paths[index * len(paths) // limit] for index in range(limit)]


def find_roles() -> list[Path]:
    folders = {tasks.parent.parent for tasks in SOURCE.glob("**/tasks/main.y*ml")}
    if SOURCE in folders:
        return [SOURCE]
    return sorted(folder for folder in folders if not NOT_PUBLISHED.intersection(folder.parts))


def find_playbooks() -> list[Path]:
    files = [*SOURCE.glob("*.yml"), *SOURCE.glob("playbooks/*.yml")]
    return sorted(file for file in files if file.is_file() and re.search(rb"^[- ] hosts:", file.read_bytes(), flags=re.M))


def collection_name() -> str | None:
    manifest = SOURCE / "galaxy.yml"
    if not manifest.exists():
        return None
    fields = yaml.safe_load(manifest.read_text())
    # Some projects give this name to their list of requirements.
    if "namespace" not in fields:
        return None
    return f"{fields['namespace']}.{fields['name']}"


def install_collection() -> None:
    """A repository that is a collection has to be found under its own name."""
    if collection := collection_name():
        link = PROJECT / "collections/ansible_collections" / collection.replace(".", "/")
        link.parent.mkdir(parents=True)
        link.symlink_to(SOURCE)


def install_roles(roles: list[Path]) -> None:
    """The roles of one repository name each other."""
    (PROJECT / "roles").mkdir()
    for role in roles:
        link = PROJECT / "roles" / role.name
        if not link.exists():
            link.symlink_to(role)


def write_playbook_for_role(role: Path) -> Path:
    name = str(role)
    if role.parent == SOURCE / "roles" and (collection := collection_name()):
        name = f"{collection}.{role.name}"
    playbook = PROJECT / "role.yml"
    playbook.write_text(yaml.safe_dump([{"hosts": "all", "roles": [name]}]))
    return playbook


def find_templates(role: Path) -> list[str]:
    folder = role / "templates"
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


def molecule_variables(role: Path) -> dict[str, object]:
    playbook = role / "molecule/default/converge.yml"
    try:
        return variables_of_first_play(playbook)
    except (OSError, yaml.YAMLError):
        return {}


def write_playbook_for_templates(role: Path) -> Path:
    """Makes a role with the variables, templates and plugins of the given one, but with none of its tasks or dependencies."""
    renderer = PROJECT / "roles/renderer"
    if renderer.exists():
        shutil.rmtree(renderer)
    (renderer / "tasks").mkdir(parents=True)
    (renderer / "tasks/main.yml").write_text(RENDER_TASKS)
    for part in PARTS_FOR_TEMPLATES:
        if (role / part).exists():
            (renderer / part).symlink_to(role / part)
    play = {
        "hosts": "all",
        "gather_facts": False,
        "vars": {**molecule_variables(role), "compared_templates": find_templates(role)},
        "vars_files": [str(role / file) for file in VARIABLES_FOR_DEBIAN if (role / file).exists()],
        "roles": ["renderer"],
    }
    playbook = PROJECT / "templates.yml"
    playbook.write_text(yaml.safe_dump([play], sort_keys=False))
    return playbook
