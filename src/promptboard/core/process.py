"""The process: whose program it runs, its audit hooks, and the state that must not outlive a fork."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# True in a command. Every thread in the process then works for that command.
owns_process: ContextVar[bool] = ContextVar("owns_process", default=False)

_forks = 0


def fork_count() -> int:
    """It differs between a process and each of its ancestors, which a process id need not."""
    return _forks


class ProcessLocal(Generic[T]):
    """A value that is made on first use, again after a fork, and again once gevent has patched threads.

    A lock from before that patch would block every greenlet. The earlier values are kept, since collecting
    them could close what the parent still uses. ``make`` may run twice, so it must have no side effect.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[object, T] = {}

    def get(self) -> T:
        if (key := (_forks, threading.Lock)) not in self._values:
            self._values.setdefault(key, self._make())
        return self._values[key]


def process_lock() -> ProcessLocal[threading.RLock]:
    return ProcessLocal(lambda: threading.RLock())  # The name is looked up late, after any patch.


def add_audit_hook(handler: Callable[[str, tuple[Any, ...]], None]) -> None:
    """Python has no way to remove one, and calls it during shutdown too, when modules' names are gone."""
    handlers = [handler]
    atexit.register(handlers.clear)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        for each in handlers:
            each(event, arguments)

    sys.addaudithook(hook)


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)
