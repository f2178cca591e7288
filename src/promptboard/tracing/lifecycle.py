"""Keep queued traces through a fork, and write them before the process ends."""

from __future__ import annotations

import atexit
import functools
import os
import sys
import threading
import time
from typing import NoReturn, Protocol

# Its fork hook must run after the one below, and hooks run in the reverse order of their imports.
from promptboard.store.forks import FORK_SECONDS


class TraceQueue(Protocol):
    @property
    def using_store(self) -> threading.RLock: ...

    def flush_at_exit(self, since: float) -> None: ...

    def reset(self) -> None: ...


# The writers that have a thread or a connection.
active: set[TraceQueue] = set()
_paused: dict[int, list[TraceQueue]] = {}
_inherited: list[object] = []


@functools.cache
def flush_before_hard_exit() -> None:
    """The children of Celery and multiprocessing end with ``os._exit``, which has no hook."""
    hard_exit = os._exit

    @functools.wraps(hard_exit)
    def flush_and_exit(status: int) -> NoReturn:
        try:
            _flush()
        finally:
            hard_exit(status)

    os._exit = flush_and_exit


def is_pool_worker() -> bool:
    """Leaving a ``with multiprocessing.Pool()`` block kills such a process, with no time to flush."""
    module = sys.modules.get("multiprocessing.process")
    return bool(module and module.parent_process() and "PoolWorker" in module.current_process().name)


def _flush() -> None:
    started = time.monotonic()
    for writer in list(active):
        active.discard(writer)
        writer.flush_at_exit(started)


def _before_fork() -> None:
    """A child must not inherit a half-done import."""
    paused = [each for each in list(active) if each.using_store.acquire(timeout=FORK_SECONDS)]
    _paused[threading.get_ident()] = paused


def _after_fork_in_parent() -> None:
    for writer in _paused.pop(threading.get_ident(), ()):
        writer.using_store.release()


def _after_fork_in_child() -> None:
    for writer in active:
        # Collecting the parent's connection would close it for the parent as well.
        _inherited.append(vars(writer).copy())
        writer.reset()
    active.clear()
    _paused.clear()


atexit.register(_flush)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
