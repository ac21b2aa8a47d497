"""Records what Ansible makes of each sample's release files, as the sample's last part.

Run it with the Python that has ansible-core, as root: each sample is laid out in a folder that a child process
takes for its root. The samples are model-written after each distribution's own files. To try other samples, name
their folder here, and then in `RELEASE_SAMPLES` for the test `release_files_give_ansibles_facts`.
"""

import encodings.ascii  # noqa: F401 (the child cannot import anything)
import json
import os
import sys
import tempfile
from pathlib import Path

from ansible.module_utils import distro
from ansible.module_utils.facts.system.distribution import DistributionFactCollector
from ansible.module_utils.facts.system.lsb import LSBFactCollector


class BareHost:
    def get_bin_path(self, name: str) -> None:
        """No program is installed."""

    def debug(self, message: str) -> None:
        """Nothing is logged."""


def record(sample: Path, root: Path) -> None:
    files = sample.read_text().split("--- facts\n")[0]
    for part in files.split("--- /")[1:]:
        name, content = part.split("\n", 1)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    (root / "dev").mkdir()
    (root / "dev/null").touch()
    if os.fork() == 0:
        with sample.open("r+") as output:
            os.chroot(root)
            distro._distro.__init__()  # It chooses its os-release when it is made.
            facts = DistributionFactCollector().collect(BareHost()) | LSBFactCollector().collect(BareHost())
            output.write(f"{files}--- facts\n{json.dumps(facts, sort_keys=True)}\n")
            output.truncate()
        os._exit(0)
    os.wait()


for path in sorted((Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent).glob("*.txt")):
    with tempfile.TemporaryDirectory() as folder:
        record(path, Path(folder))
