"""Imports from the zip file in which ansible-core has packed a module with its `module_utils`."""

import importlib.machinery
import os
import sys
import zipfile
import zipimport
from types import CodeType, ModuleType
from typing import Any, Dict, Optional, Tuple

# A file's name, checksum and size.
Content = Tuple[str, int, int]

# Most files are in many bundles.
_compiled: Dict[Content, CodeType] = {}
# What this process has imported from any bundle, by name.
_imported: Dict[str, Content] = {}


def count_installed_imports() -> int:
    """How many modules this process has imported from elsewhere than a bundle."""
    return len(sys.modules) - len(_imported)


class Bundle:
    """A finder and loader. It compiles the sources when it is made, so that no forked process has to."""

    def __init__(self, path: str, first_path: str) -> None:
        """Code names `first_path` as its file's place. Ansible tells its own code from a collection's by where `basic` came from."""
        self.path = path
        self.contents: Dict[str, Content] = {}
        with zipfile.ZipFile(path) as archive:
            for file in archive.infolist():
                if not file.filename.endswith(".py"):
                    continue
                content = (file.filename, file.CRC, file.file_size)
                try:
                    if content not in _compiled:
                        name = os.path.join(first_path, file.filename)
                        _compiled[content] = compile(archive.read(file), name, "exec", dont_inherit=True)
                except (SyntaxError, ValueError):
                    # Python's own importer reports the fault, if the file is ever imported.
                    continue
                self.contents[file.filename[:-3].replace("/__init__", "").replace("/", ".")] = content
            files = {file.filename: (file.filename, file.CRC, file.file_size) for file in archive.infolist()}
        # A role's `module_utils` can replace a file of Ansible's.
        self.differs_from_imported = any(files.get(content[0], content) != content for content in _imported.values())
        self.find_imported_packages()

    def find_imported_packages(self) -> None:
        packages = [name for name, content in _imported.items() if content[0].endswith("/__init__.py")]
        self.imported_packages = [
            (sys.modules[name], os.path.join(self.path, *name.split(".")))
            for name in packages
            if getattr(sys.modules.get(name), "__name__", None) == name
        ]

    def find_spec(self, name: str, *_: object) -> Optional[importlib.machinery.ModuleSpec]:
        if name not in self.contents:
            return None
        file = self.get_filename(name)
        spec = importlib.machinery.ModuleSpec(name, self, origin=file)  # type: ignore[arg-type]
        spec.has_location = True
        if file.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(file)]
        return spec

    def create_module(self, _spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _imported[module.__name__] = self.contents[module.__name__]
        exec(self.get_code(module.__name__), vars(module))

    def get_filename(self, name: str) -> str:
        return os.path.join(self.path, self.contents[name][0])

    def get_code(self, name: str) -> CodeType:
        return _compiled[self.contents[name]]

    def get_data(self, path: str) -> bytes:
        return bytes(zipimport.zipimporter(self.path).get_data(path))

    def get_source(self, name: str) -> Optional[str]:
        return self.get_data(self.get_filename(name)).decode() if name in self.contents else None

    def get_resource_reader(self, name: str) -> Any:
        return zipimport.zipimporter(os.path.join(self.path, *name.split(".")[:-1])).get_resource_reader(name)

    def enter(self) -> None:
        """Imports come from here from now on, also within the packages that an earlier bundle loaded."""
        if self in sys.meta_path:
            return
        sys.meta_path.insert(0, self)
        sys.path.insert(0, self.path)
        for package, folder in self.imported_packages:
            package.__path__[:] = [folder]
            package.__loader__ = package.__spec__.loader = self  # type: ignore[union-attr, assignment]

    def import_basic(self) -> None:
        """Imports what every module needs, and leaves the bundle again."""
        paths = list(sys.path)
        self.enter()
        try:
            importlib.import_module("ansible.module_utils.basic")
        except (Exception, SystemExit):
            # The module's process meets the same fault, where it can be reported.
            for name in [name for name in sys.modules if name.split(".")[0] == "ansible"]:
                del sys.modules[name]
            _imported.clear()
        sys.path[:] = paths
        sys.meta_path.remove(self)
        self.find_imported_packages()
