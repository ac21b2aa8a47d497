"""Applies a scenario to a fresh host with one engine, and records what it printed and what it left there."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TypedDict

from .places import CACHE, RELEASE, TOOLS, Run
from .scenario import Scenario, write_project

HOST = "roles"
PORT = "2340"
RUNS = {"apply": [], "again": [], "check": ["--check", "--diff"]}
SHARED_FOLDER = CACHE / "apt"
PACKAGE_LISTS = SHARED_FOLDER / "lists.tar"
STATE = r"""
folders='/etc /home /root /usr/local /var/spool/cron'
find $folders -printf '%p %y %m %u:%g %l\n'
find $folders -type f -exec sha1sum {} +
grep -rv '^# ' /var/spool/cron/crontabs
dpkg-query -W -f 'package ${Package} ${db:Status-Abbrev}\n'
systemctl list-units --type=service --state=running --plain --no-legend | cut -d' ' -f1
iptables -S | sed 's/^/iptables /'
nft --stateless list ruleset | sed 's/^/nft /'
"""


class TimedRun(Run):
    seconds: float


class Application(TypedDict):
    runs: dict[str, TimedRun]
    state: list[str]


def on_host(script: str) -> bytes:
    return subprocess.run([TOOLS / "testhost", "ssh", HOST, "sh"], input=script.encode(), capture_output=True, check=True).stdout


def prepare_host(packages: list[str]) -> None:
    """The package lists are fetched once and then copied, which is quicker and gives both engines the same versions."""
    if PACKAGE_LISTS.exists():
        on_host(f"tar xf {shlex.quote(str(PACKAGE_LISTS))} -C / && touch /var/lib/apt/lists")
    else:
        PACKAGE_LISTS.write_bytes(on_host("apt-get update -qq >&2 && tar c -C / var/lib/apt/lists var/cache/apt"))
    on_host("echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe-io")
    if packages:
        on_host(f"DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends {shlex.join(packages)} </dev/null")


def run_playbook(command: list[str], project: Path) -> TimedRun:
    with tempfile.TemporaryDirectory() as sockets:
        environment = dict(os.environ, LC_ALL="C.UTF-8", CHURTEN_PYTHON=sys.executable, CHURTEN_ANSIBLE_VERSION=RELEASE)
        environment.update(ANSIBLE_PIPELINING="true", ANSIBLE_SSH_CONTROL_PATH_DIR=sockets)
        start = time.monotonic()
        done = subprocess.run(command, cwd=project, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        seconds = time.monotonic() - start
    return {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr, "seconds": seconds}


def run_three_times(command: list[str], project: Path) -> dict[str, TimedRun]:
    return {name: run_playbook([*command, *flags], project) for name, flags in RUNS.items()}


def apply_to_sandbox(command: list[str], project: Path) -> Application:
    inside = [sys.executable, "-B", "-m", "role_comparison.apply_in_sandbox", str(project), *command]
    output = subprocess.check_output([TOOLS / "sandbox", *inside], cwd=TOOLS, stdin=subprocess.DEVNULL)
    application: Application = json.loads(output)
    return application


def apply_to_test_host(command: list[str], project: Path, packages: list[str]) -> Application:
    SHARED_FOLDER.mkdir(parents=True, exist_ok=True)
    environment = dict(os.environ, TESTHOST_SHARE=str(SHARED_FOLDER))
    try:
        inventory = subprocess.check_output([TOOLS / "testhost", "up", HOST, PORT], env=environment, text=True).strip()
        prepare_host(packages)
        runs = run_three_times([*command, "-i", inventory], project)
        return {"runs": runs, "state": sorted(on_host(STATE).decode().splitlines())}
    finally:
        subprocess.run([TOOLS / "testhost", "down", HOST], check=True)


def apply_scenario(program: list[str], scenario: Scenario, clones: Path) -> Application:
    project = write_project(scenario, clones)
    command = [*program, "site.yml", *(f"--tags={tag}" for tag in scenario.tags)]
    if scenario.sandbox:
        return apply_to_sandbox(command, project)
    return apply_to_test_host(command, project, scenario.packages)
