"""The differences that docs/roles.md explains, which do not make a comparison fail."""

import re

import yaml

from .places import LISTS

PATTERNS: dict[str, list[str]] = yaml.safe_load((LISTS / "explained.yml").read_text())
LINES_OF_A_DIFFERENCE = 12


def unexplained_lines(name: str, lines: list[str]) -> list[str]:
    """The lines of a difference that no pattern of this scenario or subject covers."""
    patterns = PATTERNS.get(name, [])
    return [line for line in lines if not any(re.search(pattern, line) for pattern in patterns)]


def print_lines(lines: list[str]) -> None:
    for line in lines[:LINES_OF_A_DIFFERENCE]:
        print(f"    {line}")
