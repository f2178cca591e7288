"""The program that llama.cpp's server runs in. It is run as a script, and imports nothing of promptboard.

It reads one line of JSON from its parent, answers with one, and serves until the parent is gone.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import threading
import time
from typing import Any


def main() -> None:
    # llama.cpp's own output must not mix with the answer.
    answer = os.dup(1)
    os.dup2(2, 1)
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    if sys.platform != "win32":
        threading.Thread(target=_exit_when_orphaned, args=[job["parent"]], daemon=True).start()
    try:
        server = _load(job)
        report = {"address": server.listening_address}
    except ImportError as error:
        report = {"import_error": str(error)}
    os.write(answer, json.dumps(report).encode() + b"\n")
    threading.Event().wait()


def _load(job: dict[str, Any]) -> Any:
    llama = importlib.import_module("xllamacpp")
    params = llama.CommonParams()
    for name, value in job["settings"].items():
        setattr(params, name, value)
    params.model.path, params.api_keys = job["path"], [job["key"]]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = job["threads"]
    return llama.Server(params)


def _exit_when_input_closes() -> None:
    """The system closes the parent's end of the pipe, however the parent ends."""
    os.read(0, 1)
    os._exit(0)


def _exit_when_orphaned(parent: int) -> None:
    """A fork of the parent may outlive it with a copy of the pipe."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    finally:
        # A normal exit runs llama.cpp's destructors, which can wait for ever.
        os._exit(1)
