"""Runs one module in an interpreter that is too old for `server.py`. It runs on Python 2.7 and 3.5.

The arguments are the module's name and the path of its zip file. The module's own arguments are on standard input.
"""

import importlib
import runpy
import sys

name, bundle = sys.argv[1:]
sys.argv[:] = [name]
sys.path.insert(0, bundle)
vars(importlib.import_module("ansible.module_utils.basic"))["_ANSIBLE_ARGS"] = getattr(sys.stdin, "buffer", sys.stdin).read()
runpy.run_module(name, {"_module_fqn": name, "_modlib_path": bundle}, "__main__", alter_sys=True)
sys.exit("New-style module did not handle its own exit.")
