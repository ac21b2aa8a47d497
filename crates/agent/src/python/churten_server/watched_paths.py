"""Tells whether what an interpreter has loaded is still what it would find on disk."""

import glob
import os
import site
import sys
from typing import Dict, Iterable, List, Optional, Tuple

# What native libraries read once, as they are loaded: other libraries, locales, the time zone, and
# the settings of OpenSSL and SELinux.
READ_BY_LIBRARIES = [
    "/etc/ld.so.cache",
    "/usr/lib/locale",
    "/usr/lib/locale/locale-archive",
    "/etc/localtime",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/openssl.cnf",
    "/etc/crypto-policies/back-ends/opensslcnf.config",
    "/etc/selinux/config",
]
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_standard(file: str) -> bool:
    """Whether this is the file of a module in Python's standard library."""
    if file.startswith("<frozen "):
        return True
    return file.startswith(STANDARD_LIBRARY) and "/site-packages/" not in file and "/dist-packages/" not in file


def version_of(path: str) -> Optional[Tuple[int, int]]:
    try:
        about = os.stat(path)
    except (OSError, ValueError):
        return None
    return about.st_ino, about.st_ctime_ns


def folders_listed_in(path_file: str) -> List[str]:
    """Python leaves those that do not exist yet out of `sys.path`."""
    try:
        with open(path_file, "rb") as file:
            lines = os.fsdecode(file.read()).splitlines()
    except OSError:
        return []
    return [os.path.join(os.path.dirname(path_file), line.rstrip()) for line in lines if not line.startswith(("#", "import"))]


class WatchedPaths:
    def __init__(self) -> None:
        self.versions: Dict[str, Optional[Tuple[int, int]]] = {}

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path and path not in self.versions:
                self.versions[path] = version_of(path)

    def add_interpreter(self) -> None:
        packages = getattr(site, "getsitepackages", list)() + [getattr(site, "USER_SITE", None) or ""]
        self.add([sys.executable, os.environ.get("OPENSSL_CONF", ""), *sys.path, *packages, *READ_BY_LIBRARIES])
        self.add([os.path.join(sys.prefix, "pyvenv.cfg")])
        for folder in filter(None, packages):
            for path_file in glob.glob(os.path.join(glob.escape(folder), "*.pth")):
                self.add([path_file, *folders_listed_in(path_file)])

    def add_imports(self, bundle_path: str) -> None:
        """An upgrade of the standard library shows in its folders. Other files may be edited in place."""
        files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        paths = [*sys.path, *sys.path_importer_cache, *(file for file in files if isinstance(file, str) and not is_standard(file))]
        self.add(path for path in paths if not (path + os.sep).startswith(bundle_path + os.sep))

    def have_changed(self) -> bool:
        return any(version_of(path) != version for path, version in self.versions.items())
