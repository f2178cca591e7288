"""Child processes for users' functions and backtracking patterns, so that each call has a time limit."""

from __future__ import annotations

import atexit
import json
import shutil
import sys
import threading
import uuid
from functools import cache
from pathlib import Path
from typing import IO, Any

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.evals.metrics.checks.parse import CodeRef
from promptboard.evals.metrics.checks.process_group import ProcessGroup

FUNCTION_SECONDS = 60.0
PATTERN_SECONDS = 5.0
# Code that was written for promptfoo may expect these.
_CONTEXT_PARTS = ("prompt", "test", "provider", "providerResponse", "logProbs")
_HERE = Path(__file__).parent


class CodeRaised(Exception):
    """The user's code raised an exception."""


class WorkerStopped(Exception):
    """The process ended, or was ended for taking too long."""


class UnsupportedContext(Exception):
    """The user's code read a part of promptfoo's context that it was not given."""


class Worker:
    """It starts at the first request, and answers one at a time."""

    def __init__(self, command: list[str]) -> None:
        self._command, self._lock = command, threading.Lock()
        self._process: ProcessGroup | None = None
        atexit.register(self._end)

    def ask(self, request: dict[str, Any], seconds: float) -> Any:
        request_id = uuid.uuid4().hex
        with self._lock:
            group = self._process = self._process or ProcessGroup(self._command)
            process = group.child
            assert process.stdin and process.stdout
            timer = threading.Timer(seconds, group.kill)
            timer.daemon = True
            timer.start()
            try:
                process.stdin.write(json.dumps(request | {"id": request_id}).encode() + b"\n")
                process.stdin.flush()
                reply = _reply_to(request_id, process.stdout)
            except (OSError, ValueError):
                self._end()
                raise WorkerStopped(
                    tr("its process ended, or gave no result within {seconds:g} s", seconds=seconds)
                ) from None
            finally:
                timer.cancel()
        if "unsupported" in reply:
            raise UnsupportedContext(
                tr("it reads context.{name}, which is not passed here", name=reply["unsupported"])
            )
        if "error" in reply:
            raise CodeRaised(reply["error"])
        return tuple(reply["value"]) if reply.get("is_tuple") else reply.get("value")

    def restart(self) -> None:
        """The next request reads the files again."""
        with self._lock:
            self._end()

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()


def _reply_to(request_id: str, lines: IO[bytes]) -> Any:
    """A reply starts with its request's id. Any other line is something that a function wrote."""
    for line in lines:
        if line.startswith(request_id.encode()):
            return json.loads(line[len(request_id) :])
        if line.strip():
            sys.stderr.write(line.decode(errors="replace"))
    raise BrokenPipeError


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
    unsupported = [each for each in _CONTEXT_PARTS if each not in context]
    return worker_for(code).ask(request | {"unsupported": unsupported}, FUNCTION_SECONDS)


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
