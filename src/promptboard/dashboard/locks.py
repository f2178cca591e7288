"""The project's lock, and whether it is stale."""

from __future__ import annotations

import math
import threading
import time

from promptboard.core.i18n import error_message
from promptboard.errors import LockError
from promptboard.experiments.check_process import CheckOutput, check_in_new_process
from promptboard.lockfile.format import LockEntry, find_lock, read_lock

CHECK_SECONDS = 60


def locked() -> tuple[dict[str, LockEntry], str]:
    """The entries by name, or why the lock can't be read. It imports nothing of the user's."""
    try:
        return {each.name: each for each in read_lock(find_lock(), required=False).values()}, ""
    except LockError as error:
        return {}, error_message(error)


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
                self._last = check_in_new_process(CHECK_SECONDS)
            return self._last
