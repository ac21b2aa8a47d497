"""Where the comparison finds its tools and keeps its files, and how it takes a repository's files out of git."""

import os
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

TOOLS = Path(__file__).resolve().parent.parent
LISTS = TOOLS.parent / "tests/roles"
NEWEST_RELEASE = "2.22"
RELEASE = os.environ.get("REFERENCE") or NEWEST_RELEASE
CACHE_NAME = "churten-role-comparison" if RELEASE == NEWEST_RELEASE else f"churten-role-comparison-{RELEASE}"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / CACHE_NAME
REFERENCE_PLAYBOOK = Path(sys.executable).with_name("ansible-playbook")


class Run(TypedDict):
    status: int
    stdout: str
    stderr: str


def git_folder(clones: Path, repository: str) -> Path:
    return clones / repository.replace("/", "+") / "repo"


def head_commit(clones: Path, repository: str) -> str:
    return subprocess.check_output(["git", "-C", git_folder(clones, repository), "rev-parse", "HEAD"], text=True).strip()


def absent_files(clone: Path) -> list[str]:
    """A clone that was made with a limit on the size of files lists its largest ones without having them."""
    objects = subprocess.check_output(["git", "-C", clone, "rev-list", "--objects", "--missing=print", "HEAD^{tree}"])
    absent = {line[1:] for line in objects.splitlines() if line.startswith(b"?")}
    entries = subprocess.check_output(["git", "-C", clone, "ls-tree", "-r", "-z", "HEAD"]).split(b"\0")[:-1]
    return [os.fsdecode(entry.partition(b"\t")[2]) for entry in entries if entry.split()[2] in absent]


def export(clones: Path, repository: str, destination: Path) -> None:
    """Writes the files of the newest commit. They get the commit's time, so a template that prints its own is repeatable."""
    clone = git_folder(clones, repository)
    exclusions = [f":(exclude,literal){path}" for path in absent_files(clone)]
    archive = subprocess.check_output(["git", "-C", clone, "archive", "HEAD", *exclusions], stderr=subprocess.DEVNULL)
    destination.mkdir(parents=True)
    subprocess.run(["tar", "x", "-C", destination], input=archive, check=True)
