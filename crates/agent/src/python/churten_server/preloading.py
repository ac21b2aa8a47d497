"""Forks of the warm interpreter that have run one module's imports, and from which that module's calls are forked."""

import ast
import gc
import json
import os
import sys
from typing import Any, Dict, List, Optional

from churten_server import module_process
from churten_server.bundle import Bundle, count_installed_imports
from churten_server.import_observer import ImportObserver
from churten_server.module_process import Call
from churten_server.watched_paths import WatchedPaths

# Observing the imports costs about as much as repeating them a few times.
CALLS_BEFORE_PRELOADING = 2
MOST_PROCESSES = 8
MESSAGES_OF_A_CALL = 3
READY = b"ready\n"
REPEATABLE_STATEMENTS = (ast.Import, ast.ImportFrom, ast.Try, ast.If, ast.Assign, ast.AnnAssign, ast.Expr, ast.Pass)


class PreloadedProcesses:
    """One for each bundle and environment, so that no import sees another task's environment or reaches another module."""

    def __init__(self) -> None:
        self.processes: Dict[str, Optional[PreloadedProcess]] = {}
        self.calls_with_imports: Dict[str, int] = {}

    def run(self, call: Call, bundle: Bundle) -> None:
        key = json.dumps([bundle.path, call["environment"], call["open_files_limit"]])
        is_due = self.calls_with_imports.get(key, 0) >= CALLS_BEFORE_PRELOADING and key not in self.processes
        if is_due and sys.version_info >= (3, 8):
            self.make_room()
            self.processes[key] = self.start(call, bundle)
        process = self.processes.get(key)
        if process:
            if process.run(call):
                return
            self.forget(key)
        if module_process.run(call, bundle, self.descriptors()):
            self.calls_with_imports[key] = self.calls_with_imports.get(key, 0) + 1

    def make_room(self) -> None:
        """Ends the oldest process if there are enough. A play seldom goes back to an earlier module."""
        if len(self.running()) >= MOST_PROCESSES:
            self.forget(next(key for key, process in self.processes.items() if process))

    def forget(self, key: str) -> None:
        process = self.processes.pop(key)
        del self.calls_with_imports[key]
        if process:
            process.close()

    def start(self, call: Call, bundle: Bundle) -> Optional["PreloadedProcess"]:
        """`None` if nothing can be imported ahead."""
        statements = leading_imports(bundle, call["name"])
        while statements:
            try:
                process = PreloadedProcess(call, bundle, statements, self.descriptors())
            except OSError:
                return None
            answer = process.replies.readline()
            if answer == READY:
                return process
            process.close()
            statements = statements[: int(answer or 0)]
        return None

    def running(self) -> List["PreloadedProcess"]:
        return [process for process in self.processes.values() if process]

    def descriptors(self) -> List[int]:
        return [pipe.fileno() for process in self.running() for pipe in (process.calls, process.replies)]


class PreloadedProcess:
    """It first answers `READY`, or else how many of the statements are worth another attempt."""

    def __init__(self, call: Call, bundle: Bundle, statements: List[ast.stmt], private_descriptors: List[int]) -> None:
        their_calls, our_calls = os.pipe()
        our_replies, their_replies = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                for descriptor in [our_calls, our_replies, *private_descriptors]:
                    os.close(descriptor)
                serve(call, bundle, statements, their_calls, their_replies)
            finally:
                os._exit(0)
        os.close(their_calls)
        os.close(their_replies)
        self.calls, self.replies = open(our_calls, "wb"), open(our_replies, "rb")

    def run(self, call: Call) -> bool:
        """Passes the call's messages on to the agent. False if the process has ended without starting the module."""
        try:
            self.calls.write(json.dumps(call).encode() + b"\n")
            self.calls.flush()
        except BrokenPipeError:
            return False
        for passed_on in range(MESSAGES_OF_A_CALL):
            # Each message has an empty line before it.
            message = self.replies.readline() + self.replies.readline()
            if not message.endswith(b"\n"):
                if passed_on:
                    sys.exit("The interpreter ended while the module ran.")
                return False
            sys.stdout.buffer.write(message)
            sys.stdout.buffer.flush()
        return True

    def close(self) -> None:
        try:
            self.calls.close()
        except BrokenPipeError:
            pass
        self.replies.close()
        os.waitpid(self.pid, 0)


def leading_imports(bundle: Bundle, name: str) -> List[ast.stmt]:
    """The module's statements up to the first that a later import could depend on, or that must not run twice."""
    statements = []
    if name in bundle.contents:
        for statement in ast.parse(bundle.get_data(bundle.get_filename(name))).body:
            if not all(map(is_repeatable, ast.walk(statement))):
                break
            statements.append(statement)
    return statements


def is_repeatable(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        # Modules silence the warnings of an import, and keep the traceback of one that fails.
        return getattr(node.func, "attr", None) in ("filterwarnings", "simplefilter", "format_exc")
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return isinstance(node.ctx, ast.Load)
    return not isinstance(node, ast.stmt) or isinstance(node, REPEATABLE_STATEMENTS)


def serve(first_call: Call, bundle: Bundle, statements: List[ast.stmt], calls: int, replies: int) -> None:
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    watched = run_imports(first_call, bundle, statements, replies)
    sys.stdout.flush()
    for number, descriptor in enumerate((calls, replies)):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.write(1, READY)
    getattr(gc, "freeze", gc.collect)()
    for line in iter(sys.stdin.buffer.readline, b""):
        if watched.have_changed():
            return
        module_process.run(json.loads(line.decode()), bundle, [])


def run_imports(call: Call, bundle: Bundle, statements: List[ast.stmt], replies: int) -> WatchedPaths:
    """Ends the process if a statement fails or reaches outside it, or if none imports anything."""
    useful_statements = 0

    def stop() -> None:
        os.write(replies, b"%d\n" % useful_statements)
        os._exit(0)

    module_process.enter_task(call, bundle)
    module_process.import_packages(call)
    watched = WatchedPaths()
    observer = ImportObserver(watched, stop)
    namespace = {"__name__": "__main__", "__package__": call["name"].rpartition(".")[0]}
    tree: Any = ast.parse("")
    for count, statement in enumerate(statements, 1):
        tree.body = [statement]
        code = compile(tree, bundle.get_filename(call["name"]), "exec", dont_inherit=True)
        imported_before = count_installed_imports()
        observer.run(code, namespace)
        if count_installed_imports() > imported_before:
            useful_statements = count
    if not useful_statements:
        stop()
    watched.add_imports(bundle.path)
    return watched
