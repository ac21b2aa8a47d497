"""Compares Churten with the reference on published roles.

    roles cheap --repos DIR --engine target/release/churten [OWNER/NAME...]
    roles full --repos DIR --engine target/release/churten [SCENARIO...]

DIR holds a git clone of each repository at OWNER+NAME/repo. The reference's side is recorded once, and Churten's whenever
--engine is given. Without --engine, the report shows Churten's last records. It needs root.
"""

import argparse
import sys
from pathlib import Path

from . import cheap_pass, full_pass
from .places import CACHE, LISTS
from .scenario import read_scenarios


def run_cheap_pass(arguments: argparse.Namespace) -> bool:
    repositories = arguments.names
    if not repositories:
        lines = (arguments.list or LISTS / "repositories.txt").read_text().splitlines()
        repositories = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    if not arguments.skip_reference:
        new = [name for name in repositories if not cheap_pass.record_path(name, "reference", arguments.repos, arguments.limit).exists()]
        cheap_pass.record(new, None, arguments.repos, arguments.limit)
    if arguments.engine:
        cheap_pass.record(repositories, arguments.engine, arguments.repos, arguments.limit)
    return cheap_pass.report(repositories, arguments.repos, arguments.limit)


def run_full_pass(arguments: argparse.Namespace) -> bool:
    scenarios = read_scenarios(arguments.list or LISTS / "scenarios.yml")
    unknown = set(arguments.names) - {scenario.name for scenario in scenarios}
    if unknown:
        sys.exit(f"There is no scenario named {', '.join(sorted(unknown))}.")
    if arguments.names:
        scenarios = [scenario for scenario in scenarios if scenario.name in arguments.names]
    if not arguments.skip_reference:
        new = [scenario for scenario in scenarios if not full_pass.record_path(scenario, "reference").exists()]
        full_pass.record(new, None, arguments.repos)
    if arguments.engine:
        full_pass.record(scenarios, arguments.engine, arguments.repos)
    return full_pass.report(scenarios)


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(prog="roles", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("which", choices=["cheap", "full"])
    parser.add_argument("names", nargs="*", help="repositories or scenarios, instead of the whole list")
    parser.add_argument("--repos", type=existing_path, required=True, help="the folder of clones")
    parser.add_argument("--engine", type=existing_path, help="the churten binary")
    parser.add_argument("--list", type=existing_path, help="a list to use instead of the one in tests/roles")
    parser.add_argument("--limit", type=int, default=8, help="the most roles to take from one repository in the cheap pass")
    parser.add_argument("--skip-reference", action="store_true", help="record nothing of the reference")
    arguments = parser.parse_intermixed_args()
    agree = run_cheap_pass(arguments) if arguments.which == "cheap" else run_full_pass(arguments)
    print(f"records: {CACHE}")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
