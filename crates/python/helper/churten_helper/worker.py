"""One worker: it answers the controller's calls, one at a time, until its socket closes."""

from __future__ import annotations

import importlib
import os
import select
import signal
import socket
import sys
import threading
import traceback
from typing import Any, NoReturn

from ansible.utils.display import Display

from churten_helper import actions, core, line, modules, preload, secrets, templates, values  # noqa: F401 (loaded before the fork)
from churten_helper.step import Step


def main(connection: int, output: int, fork_requests: int | None = None) -> NoReturn:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.set_inheritable(connection, False)
        threading.Thread(target=end_with_controller, args=(connection,), daemon=True).start()
        line.open_line(socket.socket(fileno=connection))
        line.send(os.getpid())
        secrets.share()
        if fork_requests is not None:
            os.set_inheritable(fork_requests, False)
            threading.Thread(target=fork_workers, args=(fork_requests, connection, Display.display), daemon=True).start()
        while call := line.receive():
            line.send(answer(*call))
        Step.disconnect()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def fork_workers(descriptor: int, own_connection: int, usual_display: Any) -> None:
    """The worker that keeps the callbacks also forks those for actions, which may rely on what a callback has set up."""
    with socket.socket(fileno=descriptor) as requests:
        while True:
            request, descriptors, *_ = socket.recv_fds(requests, 1, 2)
            if request == b"p":
                preload.answer_request(requests)
                continue
            if not descriptors:
                break
            child = os.fork()
            if child == 0:
                requests.close()
                os.dup2(os.open(os.devnull, os.O_RDWR), own_connection, inheritable=False)
                Display.display, sys.stdout, sys.stderr = usual_display, sys.__stdout__, sys.__stderr__
                main(*descriptors)
            for passed in descriptors:
                os.close(passed)
            threading.Thread(target=os.waitpid, args=(child, 0), daemon=True).start()


def end_with_controller(connection: int) -> None:
    watch = select.poll()
    watch.register(connection, select.POLLHUP)
    watch.poll()
    os._exit(0)


def answer(function: str, folders: list[str], base: str, arguments: Any) -> list[Any]:
    """`function` is `file.name` within this package. A process that is shared gets its environment and folder back."""
    environment, folder = dict(os.environ), os.getcwd()
    try:
        core.look_in(folders, base)
        module, name = function.split(".")
        result = getattr(importlib.import_module(f"churten_helper.{module}"), name)(**values.decode(arguments))
        return ["ok", values.encode(result)]
    except (Exception, SystemExit) as error:
        line.tell("message", verbosity=3, text=traceback.format_exc())
        return ["error", *core.describe(error)]
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        if templates.has_loaded_user_plugins():
            line.tell("has_template_plugins")
        else:
            os.chdir(folder)
            if os.environ != environment:
                os.environ.clear()
                os.environ.update(environment)
