"""The cheap pass: has both engines read each repository's roles and render their templates, and prints the differences."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .explained import print_lines, unexplained_lines
from .places import CACHE, TOOLS, Run, head_commit
from .sandboxed import FACTS
from .verdicts import judge_subject

SANDBOXED = [str(TOOLS / "sandbox"), sys.executable, "-B", "-m", "role_comparison.sandboxed"]
RunsBySubject = dict[str, dict[str, Run]]


def record_path(repository: str, side: str, clones: Path, limit: int) -> Path:
    return CACHE / "read" / f"{repository.replace('/', '+')}.{head_commit(clones, repository)[:12]}.{limit}.{side}.json"


def record(repositories: list[str], churten: Path | None, clones: Path, limit: int) -> None:
    """Writes each repository's record as soon as it comes, so that an interrupted pass loses little."""
    (CACHE / "read").mkdir(parents=True, exist_ok=True)
    if repositories and not FACTS.exists():
        FACTS.write_bytes(subprocess.check_output([*SANDBOXED, "--facts"], stdin=subprocess.DEVNULL))
    command = [*SANDBOXED, f"--repos={clones}", f"--limit={limit}"]
    if churten:
        command.append(f"--churten={churten}")
    for repository in repositories:
        path = record_path(repository, "churten" if churten else "reference", clones, limit)
        path.unlink(missing_ok=True)
        done = subprocess.run([*command, repository], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode == 0:
            path.write_text(done.stdout)
        else:
            print(f"{repository} could not be run:\n{done.stderr}", file=sys.stderr)


def recorded_pairs(repositories: list[str], clones: Path, limit: int) -> Iterator[tuple[str, RunsBySubject, RunsBySubject]]:
    for repository in repositories:
        expected = record_path(repository, "reference", clones, limit)
        actual = record_path(repository, "churten", clones, limit)
        if expected.exists() and actual.exists():
            yield repository, json.loads(expected.read_text()), json.loads(actual.read_text())
        else:
            print("not run", repository, sep="\t")


def report(repositories: list[str], clones: Path, limit: int) -> bool:
    """Returns whether the engines agree on everything but the differences that the docs explain."""
    totals: Counter[str] = Counter()
    authors = set()
    has_differences = False
    for repository, expected, actual in recorded_pairs(repositories, clones, limit):
        totals["repositories"] += 1
        authors.add(repository.partition("/")[0])
        for subject in expected:
            totals["playbooks" if subject.endswith(".yml") else "roles"] += 1
            for verdict in judge_subject(expected[subject], actual[subject]):
                name = f"{repository}:{subject}"
                unexplained = unexplained_lines(name, verdict.details)
                if unexplained:
                    has_differences = True
                    print(verdict.outcome, name, sep="\t")
                    print_lines(unexplained)
                if verdict.details and not unexplained:
                    totals[f"{verdict.outcome.partition(':')[0]}: different, as the docs explain"] += 1
                else:
                    totals[verdict.outcome] += 1
    totals["authors"] = len(authors)
    for outcome, count in sorted(totals.items()):
        print(count, outcome, sep="\t")
    return not has_differences and totals["repositories"] == len(repositories)
