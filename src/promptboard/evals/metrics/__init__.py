"""The metrics. Each is a file, and a row in ``builtin.py``."""
