"""Keep a store's connection out of forked children.

SQLite notes in the process's memory which locks it holds. A child inherits those notes but not the locks, so
even a connection that the child opens itself would lose its writes when the parent closes the file.
"""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import Protocol
from weakref import WeakSet

from promptboard.core.process import ProcessLocal, process_lock

# The longest that a fork waits for a statement to end.
FORK_SECONDS = 2.0


class ClosesForFork(Protocol):
    def suspend(self, timeout: float) -> ExitStack:
        """Close the file, which stays closed until the result is."""


_lock = process_lock()
_files: ProcessLocal[WeakSet[ClosesForFork]] = ProcessLocal(WeakSet)
_suspended: ProcessLocal[ExitStack] = ProcessLocal(ExitStack)


def close_before_forks(file: ClosesForFork) -> None:
    with _lock.get():
        _files.get().add(file)


def _before_fork() -> None:
    _lock.get().acquire()
    for file in list(_files.get()):
        _suspended.get().push(file.suspend(FORK_SECONDS))


def _after_fork_in_parent() -> None:
    _suspended.get().close()
    _lock.get().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent)
