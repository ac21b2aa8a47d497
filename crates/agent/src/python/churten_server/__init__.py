"""The parts of the warm interpreter, `server.py`. They run on Python 3.6."""
