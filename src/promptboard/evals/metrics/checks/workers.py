"""Child processes for users' functions and backtracking patterns, so that each call has a time limit."""

from __future__ import annotations

import atexit
import json
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.evals.metrics.checks.parse import CodeRef

FUNCTION_SECONDS = 60.0
PATTERN_SECONDS = 5.0
_HERE = Path(__file__).parent


class CodeRaised(Exception):
    """The user's code raised an exception."""


class WorkerStopped(Exception):
    """The process ended, or was ended for taking too long."""


class Worker:
    """It starts at the first request, and answers one at a time."""

    def __init__(self, command: list[str]) -> None:
        self._command, self._lock = command, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._end)

    def ask(self, request: dict[str, Any], seconds: float) -> Any:
        with self._lock:
            process = self._process = self._process or subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            assert process.stdin and process.stdout
            timer = threading.Timer(seconds, process.kill)
            timer.daemon = True
            timer.start()
            try:
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
                reply = json.loads(process.stdout.readline())
            except (OSError, ValueError):
                self._end()
                raise WorkerStopped(
                    tr("its process ended, or gave no result within {seconds:g} s", seconds=seconds)
                ) from None
            finally:
                timer.cancel()
        if "error" in reply:
            raise CodeRaised(reply["error"])
        return reply.get("value")

    def restart(self) -> None:
        """The next request reads the files again."""
        with self._lock:
            self._end()

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


@cache
def python_worker(folder: Path | None = None) -> Worker:
    """Each folder has its own, since two may hold modules of one name."""
    return Worker([sys.executable, "-B", "-P", "-u", str(_HERE / "python_worker.py")])


@cache
def node_worker() -> Worker:
    return Worker([shutil.which("node") or "node", str(_HERE / "node_worker.mjs")])


def worker_for(code: CodeRef) -> Worker:
    if code.path.suffix == ".py":
        return python_worker(code.path.parent)
    if not shutil.which("node"):
        raise ConfigError(
            tr("The check {name} is JavaScript. Install Node.js, so that node is on PATH.", name=code.written)
        )
    return node_worker()


def call_function(code: CodeRef, output: Any, context: dict[str, Any]) -> Any:
    request = {"file": str(code.path), "name": code.name, "arguments": [output, context]}
    return worker_for(code).ask(request, FUNCTION_SECONDS)


def js_matches(pattern: str, text: str) -> bool:
    return bool(python_worker().ask({"pattern": pattern, "text": text}, PATTERN_SECONDS))


def load_functions(functions: list[CodeRef]) -> None:
    """Raises a ``ConfigError`` for one that can't be used."""
    for worker in {worker_for(each) for each in functions}:
        worker.restart()
    for code in functions:
        try:
            worker_for(code).ask({"file": str(code.path), "name": code.name}, FUNCTION_SECONDS)
        except (CodeRaised, WorkerStopped) as error:
            raise ConfigError(
                tr("The check {name} can't be loaded: {error}", name=code.written, error=error)
            ) from None
