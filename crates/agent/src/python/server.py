"""A warm interpreter on a host. It forks once for each module, so that no call leaves anything to the next.

It reads one line of JSON for a call, and writes three: that it starts, the child's process id, then its status and output.
It runs on Python 3.6.
"""

import atexit
import gc
import importlib
import importlib.machinery
import json
import os
import random
import resource
import runpy
import select
import site
import sys
import time
import traceback
import zipfile
import zipimport
from types import CodeType, ModuleType
from typing import Any, Dict, List, Optional, Tuple

# How long the pipes of a module that has exited may stay silent. A daemon that it left may hold them for good.
LINGER = 1.0
MOST_OUTPUT = 100 << 20
# The registry of secrets, which `basic` imports in the releases that have one.
SECRETS = "ansible.module_utils.secrets"


class Bundle:
    """Imports from one zip file, whose sources are compiled once."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.files: Dict[str, str] = {}
        self.code: Dict[str, CodeType] = {}
        with zipfile.ZipFile(path) as archive:
            for file in archive.namelist():
                name = file[:-3].replace("/__init__", "").replace("/", ".")
                if file.endswith(".py") and name not in sys.modules:
                    self.files[name] = os.path.join(path, file)
                    try:
                        self.code[name] = compile(archive.read(file), self.files[name], "exec", dont_inherit=True)
                    except (SyntaxError, ValueError):
                        del self.files[name]

    def find_spec(self, name: str, *_: object) -> Optional[importlib.machinery.ModuleSpec]:
        if name not in self.files:
            return None
        spec = importlib.machinery.ModuleSpec(name, self, origin=self.files[name])  # type: ignore[arg-type]
        spec.has_location = True
        if self.files[name].endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(self.files[name])]
        return spec

    def create_module(self, _spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.code[module.__name__], vars(module))

    def get_code(self, name: str) -> CodeType:
        return self.code[name]

    def get_data(self, path: str) -> bytes:
        return bytes(zipimport.zipimporter(self.path).get_data(path))

    def get_source(self, name: str) -> Optional[str]:
        return self.get_data(self.files[name]).decode() if name in self.files else None

    def get_resource_reader(self, name: str) -> Any:
        return zipimport.zipimporter(os.path.join(self.path, *name.split(".")[:-1])).get_resource_reader(name)

    def enter(self) -> None:
        """Makes the packages that an earlier bundle loaded continue in this one."""
        sys.meta_path.insert(0, self)
        sys.path.insert(0, self.path)
        for name, module in list(sys.modules.items()):
            if name.split(".")[0] == "ansible" and hasattr(module, "__path__") and module.__name__ == name:
                module.__path__[:] = [os.path.join(self.path, *name.split("."))]
                module.__loader__ = module.__spec__.loader = self  # type: ignore[union-attr, assignment]


def installed() -> List[Optional[Tuple[int, int]]]:
    """Changes when a package is installed or removed, or the interpreter is replaced."""
    usual = getattr(site, "getsitepackages", list)() + [getattr(site, "USER_SITE", None) or ""]

    def version(path: str) -> Optional[Tuple[int, int]]:
        try:
            about = os.stat(path)
        except OSError:
            return None
        return about.st_ino, about.st_ctime_ns

    return [version(path) for path in [sys.executable] + sys.path + usual]


def preload(bundle: Bundle) -> None:
    paths = list(sys.path)
    bundle.enter()
    try:
        importlib.import_module("ansible.module_utils.basic")
    except (Exception, SystemExit):
        # The child meets the same fault, where it can be reported.
        for name in [name for name in sys.modules if name.split(".")[0] == "ansible"]:
            del sys.modules[name]
    sys.path[:] = paths
    sys.meta_path.remove(bundle)


def run_module(call: Dict[str, Any], bundle: Bundle) -> int:
    os.environ.update(call["environment"])
    time.tzset()
    random.seed()
    if call["open_files_limit"]:
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(call["open_files_limit"], hard_limit), hard_limit))
    bundle.enter()
    sys.argv[:] = [call["name"]]
    try:
        basic: Any = importlib.import_module("ansible.module_utils.basic")
        basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = call["arguments"].encode(), "legacy"
        if SECRETS in sys.modules:
            sys.modules[SECRETS].register_secrets(call["secrets"])
        own = {"_module_fqn": call["name"], "_modlib_path": bundle.path}
        runpy.run_module(call["name"], own, "__main__", alter_sys=True)
        raise RuntimeError("New-style module did not handle its own exit.")
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except Exception as error:
        if call["prints_traceback"]:
            traceback.print_exc()
            return 1
        message = "Task failed: Module failed: " + (str(error) or type(error).__name__)
        print("\n" + json.dumps({"failed": True, "msg": message, "exception": traceback.format_exc(), "_ansible_crashed": True}))
    return 1


def become_child(call: Dict[str, Any], bundle: Bundle, pipes: List[Tuple[int, int]]) -> None:
    status = 1
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number, (reading, writing) in enumerate(pipes, 1):
            os.dup2(writing, number)
            os.close(reading)
            os.close(writing)
        status = run_module(call, bundle)
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status & 255)


def collect(child: int, pipes: List[int]) -> Dict[str, Any]:
    heard = {pipe: bytearray() for pipe in pipes}
    waiting, ended, status = list(pipes), 0, 0
    while waiting:
        ready = select.select(waiting, [], [], LINGER)[0]
        for pipe in ready:
            part = os.read(pipe, 1 << 16)
            heard[pipe] += part
            if not part or len(heard[pipe]) > MOST_OUTPUT:
                waiting.remove(pipe)
                os.close(pipe)
        if not ready:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                break
    for pipe in waiting:
        os.close(pipe)
    if not ended:
        status = os.waitpid(child, 0)[1]
    stdout, stderr = (heard[pipe].decode(errors="replace") for pipe in pipes)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return {"rc": code, "stdout": stdout, "stderr": stderr}


def say(message: object) -> None:
    sys.stdout.write("\nchurten " + json.dumps(message) + "\n")
    sys.stdout.flush()


def serve() -> None:
    bundles: Dict[str, Bundle] = {}
    at_start = installed()
    for line in iter(sys.stdin.buffer.readline, b""):
        if installed() != at_start:
            return
        call = json.loads(line.decode())
        path = call["bundle"]
        if path not in bundles:
            bundles[path] = Bundle(path)
            if len(bundles) == 1:
                preload(bundles[path])
            # A child that walks these objects would have to copy their pages.
            getattr(gc, "freeze", gc.collect)()
        pipes = [os.pipe(), os.pipe()]
        say("starting")
        child = os.fork()
        if child == 0:
            become_child(call, bundles[path], pipes)
        for _, writing in pipes:
            os.close(writing)
        say(child)
        say(collect(child, [reading for reading, _ in pipes]))


serve()
