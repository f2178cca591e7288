"""The project's lock, and whether it is stale."""

from __future__ import annotations

import json
import math
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import LockError
from promptboard.lockfile.format import LockEntry, find_lock, read_lock

CHECK_SECONDS = 60


@dataclass(frozen=True)
class CheckOutput:
    """``prompts`` is that of ``check --json``. ``failure`` says why there is none."""

    prompts: list[dict[str, Any]] = field(default_factory=list)
    failure: str = ""


def locked() -> tuple[dict[str, LockEntry], str]:
    """The entries by name, or why the lock can't be read. It imports nothing of the user's."""
    try:
        return {each.name: each for each in read_lock(find_lock(), required=False).values()}, ""
    except LockError as error:
        return {}, str(error)


class LockChecker:
    """Checks in a new process each time: Python imports a module once, and it may hang or exit."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._started, self._last = -math.inf, CheckOutput()

    def check(self) -> CheckOutput:
        """The result of a check that began after this call. Callers that wait together share one."""
        asked = time.monotonic()
        with self._mutex:
            if self._started < asked:
                self._started = time.monotonic()
                self._last = _check()
            return self._last


def _check() -> CheckOutput:
    command = [sys.executable, "-P", "-X", "utf8", "-m", "promptboard", "check", "--json"]
    try:
        process = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=CHECK_SECONDS
        )
    except subprocess.TimeoutExpired:
        return CheckOutput(
            failure=tr("Loading the locked prompts took over {seconds} s.", seconds=CHECK_SECONDS)
        )
    try:
        result = json.loads(process.stdout)
        return (
            CheckOutput(failure=result["error"]["message"])
            if "error" in result
            else CheckOutput(result["prompts"])
        )
    except (ValueError, LookupError, TypeError):
        last = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        failure = tr(
            "The check ended with code {code} and no result. {error}", code=process.returncode, error=last
        )
        return CheckOutput(failure=failure)
