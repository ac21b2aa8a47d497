"""The program that `python -c` is given. It imports the helper from the sources that arrive on its input."""

import importlib.machinery
import json
import socket
import sys
from types import ModuleType

sys.path[:] = [folder for folder in sys.path if folder]
line = socket.socket(fileno=0)
start = json.loads(line.makefile("rb").readline())


class Sources:
    def find_spec(self, name: str, *_: object) -> "importlib.machinery.ModuleSpec | None":
        if name not in start["sources"]:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def create_module(self, _spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(start["sources"][module.__name__], f"<{module.__name__}>", "exec"), vars(module))


sys.meta_path.append(Sources())
importlib.import_module("churten_helper.parent").serve(line, start)
