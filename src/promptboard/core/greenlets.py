"""Run an event loop under gevent, where a thread is a greenlet.

The loop shares gevent's hub with the application, so callbacks can use the application's sockets and locks.
But asyncio keeps its state for each system thread, and a greenlet survives a fork.
"""

from __future__ import annotations

import asyncio
import selectors
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from promptboard.core.process import fork_count


def has_green_threads() -> bool:
    monkey = sys.modules.get("gevent.monkey")
    return monkey is not None and bool(monkey.is_module_patched("threading"))


def is_outside_main_hub() -> bool:
    """Greenlets that start in another system thread stop with it, and can't wake those of the main one."""
    return has_green_threads() and not sys.modules["gevent"].get_hub().main_hub


def new_green_loop() -> asyncio.AbstractEventLoop:
    """A loop that stands still in a forked child, where it would read the replies to its parent."""
    forks = fork_count()

    class Selector(selectors.DefaultSelector):
        def select(self, timeout: float | None = None) -> Any:
            ready = super().select(timeout)
            if fork_count() != forks:
                threading.Event().wait()
            return ready

    return asyncio.SelectorEventLoop(Selector())


def isolate_greenlet() -> None:
    """Give the current greenlet its own asyncio state, as a thread has.

    Otherwise all other greenlets would see its loop as theirs: Django would refuse their queries, and no
    second loop could start.
    """
    greenlet = sys.modules["greenlet"]
    own, set_aside = greenlet.getcurrent(), _AsyncioState().swap()
    earlier: Callable[[str, Any], None] | None

    def on_switch(event: str, greenlets: Any) -> None:
        nonlocal set_aside
        # On leaving, the outer state must be back before another isolated greenlet sets it aside.
        if greenlets[0] is own:
            set_aside = set_aside.swap()
        if earlier:
            earlier(event, greenlets)
        if greenlets[1] is own:
            set_aside = set_aside.swap()

    earlier = greenlet.settrace(on_switch)


class _AsyncioState(NamedTuple):
    loop: asyncio.AbstractEventLoop | None = None
    task: asyncio.Task[Any] | None = None
    generator_hooks: tuple[Any, ...] = (None, None)

    def swap(self) -> _AsyncioState:
        """Make this the thread's state, and return the one that it had."""
        loop, task, hooks = asyncio._get_running_loop(), None, sys.get_asyncgen_hooks()
        # From 3.14 the current task belongs to the thread, and no longer to the loop.
        if sys.version_info >= (3, 14) and loop and (task := asyncio.current_task()):
            asyncio._leave_task(loop, task)
        asyncio._set_running_loop(self.loop)
        if self.loop and self.task:
            asyncio._enter_task(self.loop, self.task)
        sys.set_asyncgen_hooks(*self.generator_hooks)
        return _AsyncioState(loop, task, hooks)
