"""A child process that ends, with its own children, when this process does."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import suppress

# Its input closes however this process ends. A thread in the child can't watch for that while a pattern runs.
_WATCHER = ["/bin/sh", "-c", "read line; kill -s KILL 0"]


class ProcessGroup:
    """Windows has no such groups, so there only ``kill`` ends the child, and not its children."""

    def __init__(self, command: list[str]) -> None:
        self._watcher: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            self._watcher = subprocess.Popen(_WATCHER, stdin=subprocess.PIPE, process_group=0)
        group = self._watcher.pid if self._watcher else None
        self.child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=group
        )

    def kill(self) -> None:
        if self._watcher and self._watcher.returncode is None:
            with suppress(OSError):
                os.killpg(self._watcher.pid, signal.SIGKILL)
        self.child.kill()

    def close(self) -> None:
        self.kill()
        for process in filter(None, [self.child, self._watcher]):
            with suppress(OSError), process:
                pass
