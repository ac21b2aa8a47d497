"""A warm interpreter on a host. It forks once for each module, so that no call leaves anything to the next.

It reads one line of JSON for a call, and writes three: that it starts, the child's process id, then its status and output.
If what it has loaded is out of date, it ends before the first of those. It runs on Python 3.6.
"""

import gc
import json
import sys
from typing import Dict

from churten_server.bundle import Bundle
from churten_server.preloading import PreloadedProcesses
from churten_server.watched_paths import WatchedPaths


def serve() -> None:
    bundles: Dict[str, Bundle] = {}
    processes = PreloadedProcesses()
    watched = WatchedPaths()
    watched.add_interpreter()
    for line in iter(sys.stdin.buffer.readline, b""):
        if bundles and watched.have_changed():
            return
        call = json.loads(line.decode())
        path = call["bundle"]
        if path not in bundles:
            # Loading makes many objects and little garbage.
            gc.disable()
            bundles[path] = Bundle(path, first_path=next(iter(bundles), path))
            if bundles[path].differs_from_imported:
                return
            if len(bundles) == 1:
                bundles[path].import_basic()
                watched.add_imports(path)
            gc.enable()
            # A child that walks these objects would have to copy their pages.
            getattr(gc, "freeze", gc.collect)()
        processes.run(call, bundles[path])


serve()
