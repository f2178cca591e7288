"""Who is told of a request: the trial that it belongs to, or production's tracer."""

from __future__ import annotations

import os
from contextvars import ContextVar
from typing import Protocol
from weakref import WeakSet

from promptboard.capture.forward import Send
from promptboard.capture.places import Place
from promptboard.capture.wire import WireRequest, WireResponse
from promptboard.core.process import owns_process
from promptboard.models.providers.transport import is_own_request
from promptboard.runtime.scope import current_scope, serves_trial


class Listener(Protocol):
    """One run of a function."""

    def takes(self, wire: WireRequest) -> bool: ...

    async def answer(self, wire: WireRequest, place: Place, send: Send) -> WireResponse:
        """``send`` goes through the application's own client."""

    def unreadable(self, url: str) -> None:
        """A model is about to be asked in a way that can't be followed. It may raise, to prevent that."""

    def stray(self, is_ours: bool) -> None:
        """The same, from a thread that no trial started. Unless ``is_ours``, that may be other work."""


current_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
# The trials that are running, each with whether its command has the process to itself.
running: dict[Listener, bool] = {}
# The trials that were ended to wait for a batch. The tasks and threads that they leave must send nothing.
interrupted: WeakSet[Listener] = WeakSet()


def has_trials() -> bool:
    return bool(running or interrupted)


def is_listening(listener: Listener) -> bool:
    # A worker thread may have gone on to a job of another trial.
    return listener in running or (listener in interrupted and not serves_trial.get()())


def register(listener: Listener) -> None:
    running[listener] = owns_process.get()


def find_listener(*, is_prompt: bool = True) -> Listener | None:
    """The trial whose request this is. Our own adapters' requests have been counted already."""
    if (listener := current_listener.get()) and is_listening(listener):
        return None if is_own_request.get() else listener
    if current_scope().harness:
        return None  # A metric sends it.
    trials = running.copy()
    if list(trials.values()) == [True] and not is_own_request.get():
        return next(iter(trials))
    for each, is_ours in trials.items() if is_prompt else ():
        each.stray(is_ours)
    return None


if hasattr(os, "register_at_fork"):
    # The parent's store and event loop can't be used in a child.
    os.register_at_fork(after_in_child=running.clear)
