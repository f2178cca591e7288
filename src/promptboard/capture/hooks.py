"""Put the hooks in place while something needs them, and take them out afterwards."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from promptboard.capture import clients, threads, tracer
from promptboard.capture.listening import Listener, current_listener, register, running
from promptboard.capture.patches import Patches
from promptboard.capture.places import started_from
from promptboard.core.call_limit import set_call_limit

_lock = threading.Lock()
_users: Counter[str] = Counter()
_for_all, _for_evaluations = Patches(), Patches()


@contextmanager
def hooked() -> Iterator[None]:
    """For the length of an evaluation."""
    _count("evaluations", 1)
    try:
        yield
    finally:
        _count("evaluations", -1)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """For the length of a trial, inside ``hooked``."""
    tokens = current_listener.set(listener), started_from.set(())
    register(listener)
    try:
        yield
    finally:
        running.pop(listener, None)
        current_listener.reset(tokens[0])
        started_from.reset(tokens[1])


def trace_requests(enabled: bool) -> None:
    """``pb.tracing.enable`` finds this function by its name."""
    if enabled:
        tracer.switched_on.set()
    else:
        tracer.switched_on.clear()
    _count("tracing", enabled - _users["tracing"])


def limit_calls(ask: Callable[[], str]) -> None:
    """For the rest of the process, also the requests that the user's code sends by itself."""
    set_call_limit(ask)
    _count("limits", 1)


def _count(user: str, change: int) -> None:
    with _lock:
        _users[user] += change
        if _users["evaluations"]:
            clients.patch_other_clients(_for_evaluations)
            threads.patch_threads(_for_evaluations)
        else:
            _for_evaluations.undo()
        if _users.total():
            clients.patch_clients(_for_all)
            threads.patch_tasks(_for_all)
        else:
            _for_all.undo()
