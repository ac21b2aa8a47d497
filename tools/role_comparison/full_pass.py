"""The full pass: applies each scenario with both engines, and prints the differences in their output and in the host's state."""

import json
import re
from collections import Counter
from pathlib import Path

from .apply import Application, apply_scenario
from .explained import print_lines, unexplained_lines
from .places import CACHE, REFERENCE_PLAYBOOK
from .scenario import Scenario
from .verdicts import changed_lines

VOLATILE_PATTERNS = [
    # Content that is random on every boot or install, or stamped with the time.
    r"^\w{40} .*(machine-id|shadow-?|snakeoil.*|rndc\.key|sasldb2|\.db|ld\.so\.cache|debian\.cnf|ssh_host_.*)$",
    r"^\w{40}  /(root|home/test|home/pw)/\.ssh/authorized_keys$",
    # A crontab's header has the time, so the state has its other lines instead.
    r"^\w{40}  /var/spool/cron/",
    # Names that are random or stamped with the time.
    r"~|\.\d{8}_\d{6}\b|snakeoil.pem$",
    # Services that end when they are idle.
    r"^user[@-]|^systemd-(timedate|hostname|locale)d\.service$",
    # An engine's own working files.
    r"/\.(ansible|churten|cache)\b",
]
VOLATILE = re.compile("|".join(VOLATILE_PATTERNS))


def record_path(scenario: Scenario, side: str) -> Path:
    return CACHE / "applied" / f"{scenario.name}.{side}.json"


def record(scenarios: list[Scenario], churten: Path | None, clones: Path) -> None:
    (CACHE / "applied").mkdir(parents=True, exist_ok=True)
    program = [str(churten), "playbook"] if churten else [str(REFERENCE_PLAYBOOK)]
    for scenario in scenarios:
        application = apply_scenario(program, scenario, clones)
        record_path(scenario, "churten" if churten else "reference").write_text(json.dumps(application))


def compared_lines(application: Application) -> list[str]:
    """Each run's exit status, the status of each of its tasks and items, its recap and the lines of its diffs, and then the state."""
    lines = []
    for name, run in application["runs"].items():
        lines.append(f"{name}: exit {run['status']}")
        task = ""
        for line in run["stdout"].splitlines():
            if re.match(r"(TASK|RUNNING HANDLER) \[", line):
                # The reference masks the stars of its own banner once a role has had a secret that is made of stars.
                task = re.sub(r"(\$REDACTED\$|[* ])+$", "", line)
            elif status := re.match(r"(ok|changed|skipping|failed|fatal): \[.*?\]", line):
                lines.append(f"{name}: {task} {status[0]}")
            elif re.search(r": ok=\d", line):
                lines.append(f"{name}: {' '.join(line.split())}")
            elif re.match(r"[-+](?!--|\+\+)", line):
                lines.append(f"{name}: {task} {line}")
    return lines + [line for line in application["state"] if not VOLATILE.search(line)]


def report(scenarios: list[Scenario]) -> bool:
    """Returns whether the engines agree on everything but the differences that the docs explain."""
    totals: Counter[str] = Counter()
    for scenario in scenarios:
        paths = [record_path(scenario, "reference"), record_path(scenario, "churten")]
        if not all(path.exists() for path in paths):
            print("not run", scenario.name, sep="\t")
            continue
        expected, actual = (json.loads(path.read_text()) for path in paths)
        lines = changed_lines(compared_lines(expected), compared_lines(actual))
        failed_runs = [f"the reference fails in `{name}`" for name, run in expected["runs"].items() if run["status"] != 0]
        unexplained = unexplained_lines(scenario.name, lines)
        if unexplained:
            outcome = "DIFFERENT"
        elif lines:
            outcome = "explained"
        else:
            outcome = "same"
        totals[outcome] += 1
        times = "the second run took {:.2f} s against {:.2f} s".format(*(side["runs"]["again"]["seconds"] for side in (actual, expected)))
        print(outcome, scenario.name, times, *failed_runs, sep="\t")
        print_lines(unexplained)
    print(f"{totals['same']} of {len(scenarios)} are the same, and {totals['explained']} differ as the docs explain")
    return totals["same"] + totals["explained"] == len(scenarios)
