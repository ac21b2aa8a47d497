"""Records what ansible-core gives for each probe: `python record.py probes/NAME.txt...`.

Run it with the Python that has ansible-core, the `ansible` collections, jmespath and netaddr.
A probe is one line: an expression, or a template if it starts with `~ `. Its result goes on the next line.
"""

import json
import os
import re
import sys
import warnings
from pathlib import Path

PROJECT = Path(__file__).resolve().parent / "probes" / "project"
ANSWER = "  => "


def kind_of(error: Exception) -> str:
    """What a playbook can tell: something is undefined, the syntax is wrong, a plugin failed, or an operation did."""
    name = type(error).__name__
    if name == "AnsibleUndefinedVariable":
        return "undefined"
    if name == "AnsibleTemplateSyntaxError":
        return "error in the syntax"
    plugin = re.match(r"The (filter|test|lookup) plugin '(?:[\w.]+\.)?(\w+)' failed", str(error))
    if plugin:
        return f"error in the {plugin[1]} {plugin[2]}"
    return "error in an operation"


def record(paths: list[Path]) -> None:
    from ansible.parsing.dataloader import DataLoader
    from ansible.parsing.vault import VaultSecret, VaultSecretsContext
    from ansible.plugins.loader import init_plugin_loader
    from ansible.template import Templar, trust_as_template

    init_plugin_loader()
    secrets = [("default", VaultSecret(b"probe-password"))]
    VaultSecretsContext.initialize(VaultSecretsContext(secrets))
    loader = DataLoader()
    loader.set_vault_secrets(secrets)
    loader.set_basedir(str(PROJECT))

    def answer(probe: str) -> str:
        variables = loader.load_from_file("variables.yml", cache="none", trusted_as_template=True)
        templar = Templar(loader, {**variables, "playbook_dir": str(PROJECT), "ansible_search_path": [str(PROJECT)]})
        try:
            if probe.startswith("~ "):
                value = templar.template(trust_as_template(probe[2:].replace("⏎", "\n")))
            else:
                value = templar.evaluate_expression(trust_as_template(probe), escape_backslashes=False)
            text = json.dumps(value, ensure_ascii=False, default=str).encode().decode()
            return text.replace(str(PROJECT), "PROJECT")
        except Exception as error:
            return kind_of(error)

    for path in paths:
        lines = []
        for line in path.read_text().split("\n")[:-1]:
            if not line.startswith(ANSWER):
                lines.append(line)
                if line and not line.startswith(("# ", "  churten: ")):
                    lines.append(ANSWER + answer(line))
        path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    files = [Path(name).resolve() for name in sys.argv[1:]]
    os.chdir(PROJECT)
    record(files)
