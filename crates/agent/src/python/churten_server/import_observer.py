"""Notices when an import is about to read or change anything outside its process.

What such an import leaves in memory could be out of date for a later task, so it has to be repeated for each call.
Python code reaches the outside only through native code. A profile function sees each native function that it calls, and an
audit hook sees files, sockets and programs however they are reached.
"""

import importlib.machinery
import os
import sys
from types import CodeType, FrameType
from typing import Any, Callable, Dict, List, Optional

from churten_server.watched_paths import WatchedPaths, is_standard

# The native modules of the standard library whose functions work only on their arguments.
SELF_CONTAINED_MODULES = set(
    """
    _abc _ast _bisect _blake2 _codecs _collections _contextvars _decimal _functools _hashlib _heapq _imp _json _operator
    _sre _stat _string _struct _typing _warnings _weakref array atexit binascii builtins collections decimal functools
    itertools marshal math re sys types typing unicodedata weakref zlib
    """.split()
)
# Functions by their module and name. Sleeping does nothing that a later call could miss.
SELF_CONTAINED_FUNCTIONS = {
    "posix": {"fspath", "_path_normpath", "_path_splitroot_ex", "register_at_fork"},
    "time": {"sleep"},
    "_thread": {"allocate_lock", "get_ident", "acquire", "release", "__enter__", "__exit__"},
}
# Functions of the standard library that may look outside: importing, `platform.system` and `traceback.format_exc`.
TRUSTED_CALLERS = {"_find_and_load", "system", "format_exc"}
OUTSIDE_BUILTINS = {"input", "open", "print"}
# The starts of the names of audit events.
OUTSIDE_EVENTS = ("open", "os.", "socket.", "subprocess.", "ctypes.", "fcntl.", "mmap.", "sqlite3.")
# The module and its arguments do not exist yet.
NAMES_OF_ONE_CALL = {"__main__", "_ANSIBLE_ARGS"}
# No observer can see what a native extension does as it is loaded, so only those of these packages may be. As they are
# imported, they read at most OpenSSL's settings, which are watched.
KNOWN_PACKAGES = {"_cffi_backend", "bcrypt", "cryptography", "markupsafe", "yaml"}


class ImportObserver:
    """Calls `stop`, which ends the process, if a statement must be repeated for each call. It needs Python 3.8."""

    def __init__(self, watched: WatchedPaths, stop: Callable[[], None]) -> None:
        self.watched = watched
        self.stop = stop
        self.started_imports: List[str] = []
        sys.addaudithook(self.audit)

    def run(self, statement: CodeType, namespace: Dict[str, Any]) -> None:
        descriptors = os.listdir("/proc/self/fd")
        sys.setprofile(self.observe)
        try:
            exec(statement, namespace)
        except BaseException:
            sys.setprofile(None)
            self.stop()
        # Python drops a profile function that raises, and an import may have set its own.
        was_observed = sys.getprofile() == self.observe
        sys.setprofile(None)
        # An import that failed half way would go differently the second time.
        has_failed = any(name not in sys.modules for name in self.started_imports)
        if not was_observed or has_failed or os.listdir("/proc/self/fd") != descriptors:
            self.stop()

    def audit(self, event: str, _arguments: object) -> None:
        if event.startswith(OUTSIDE_EVENTS) and sys.getprofile() == self.observe and not is_trusted_work(sys._getframe(1)):
            self.stop()

    def observe(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            if not is_self_contained(function) and not is_trusted_work(frame):
                self.stop()
        elif event == "call":
            code = frame.f_code
            if names_the_call(code) and not is_known_code(frame):
                self.stop()
            # `platform` may answer from its cache, with no native call.
            if code.co_name == "uname" and not is_trusted_work(frame):
                self.stop()
            if code.co_name == "module_from_spec":
                self.note_import(frame.f_locals.get("spec"))

    def note_import(self, spec: Any) -> None:
        file = getattr(spec, "origin", None)
        if not file or not spec.has_location or is_standard(file):
            return
        self.watched.add([file])
        self.started_imports.append(spec.name)
        is_extension = isinstance(spec.loader, importlib.machinery.ExtensionFileLoader)
        if is_extension and spec.name.split(".")[0] not in KNOWN_PACKAGES:
            self.stop()


def names_the_call(code: CodeType) -> bool:
    looks_up_main = "modules" in code.co_names and "__main__" in code.co_consts
    return looks_up_main or not NAMES_OF_ONE_CALL.isdisjoint(code.co_names)


def is_self_contained(function: Any) -> bool:
    module = function.__module__
    if not module:
        # A static method has no owner, and the only one in common use is `str.maketrans`.
        owner = str if function.__self__ is None else function.__self__
        classes = (owner.__mro__ if isinstance(owner, type) else ()) + type(owner).__mro__
        # A method belongs to the native class that defines it, which a class in Python may inherit from.
        module = next((base.__module__ for base in reversed(classes) if function.__name__ in vars(base)), "")
    if module == "builtins":
        return function.__name__ not in OUTSIDE_BUILTINS
    if module in SELF_CONTAINED_MODULES:
        return True
    return function.__name__ in SELF_CONTAINED_FUNCTIONS.get(module, ())


def is_trusted_work(frame: Optional[FrameType]) -> bool:
    """Whether only code that we know runs between this frame and one of the trusted callers."""
    while frame and is_known_code(frame):
        if frame.f_code.co_name in TRUSTED_CALLERS:
            return True
        frame = frame.f_back
    return False


def is_known_code(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).split(".")[0]
    return is_standard(frame.f_code.co_filename) or package == "churten_server" or package in KNOWN_PACKAGES
