"""Calls between blocking code and the async core.

A blocking call runs the core on a background loop. While it waits, its own thread runs the user's
blocking callbacks, so they see that thread's database connection and never block the loop.
"""

from __future__ import annotations

import asyncio
import inspect
import os
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_job_queue: ContextVar[SimpleQueue[Callable[[], None] | None] | None] = ContextVar("inbox", default=None)
_thread = threading.local()
_lock = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []
_inherited: list[object] = []


class Abandoned(BaseException):
    """Ends a user's function that would catch any ordinary exception and try again for ever."""


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end with the caller's context variables, from any thread."""
    loop, context = _loop(), copy_context()
    jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
    context.run(_job_queue.set, jobs)
    tasks: list[asyncio.Task[T]] = []

    async def guarded() -> T:
        try:
            return await coroutine
        except (SystemExit, KeyboardInterrupt) as signal:
            raise _ExitSignal from signal  # Raised in a task, these two would stop the loop for everyone.

    def start() -> None:
        tasks.append(loop.create_task(guarded(), context=context))
        tasks[0].add_done_callback(lambda _: jobs.put(None))

    loop.call_soon_threadsafe(start)
    try:
        while job := jobs.get():
            job()
    except BaseException:
        loop.call_soon_threadsafe(lambda: tasks[0].cancel())
        with suppress(Empty):
            while jobs.get(timeout=2):
                pass
        raise
    if isinstance(error := tasks[0].exception(), _ExitSignal) and error.__cause__:
        raise error.__cause__
    return tasks[0].result()


async def invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, blocking or async, without blocking the loop."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    done: Future[Any] = Future()
    context = copy_context()
    context.run(_job_queue.set, None)

    def job() -> None:
        if not done.set_running_or_notify_cancel():
            return
        try:
            done.set_result(context.run(function, *args, **kwargs))
        except (StopIteration, SystemExit) as error:  # A future can't carry these.
            failure = RuntimeError(f"{getattr(function, '__name__', function)} raised {error!r}")
            failure.__cause__ = error
            done.set_exception(failure)
        except (Exception, Abandoned) as error:
            done.set_exception(error)

    if (jobs := _job_queue.get()) is not None:
        jobs.put(job)
    else:
        # Not a pool, whose threads are joined at exit: a function that hangs must not block Ctrl-C.
        threading.Thread(target=job, daemon=True).start()
    result = await asyncio.wrap_future(done)
    return await result if inspect.isawaitable(result) else result


def is_background_loop() -> bool:
    """Whether this thread runs one of the loops behind ``run_sync``, which last as long as the process."""
    return getattr(_thread, "has_loop", False)


def loop_depth() -> int:
    """How many of those loops this thread keeps busy, itself or through a thread that waits for it."""
    return getattr(_thread, "depth", 0)


@contextmanager
def at_loop_depth(depth: int) -> Iterator[None]:
    """Keep ``run_sync`` off the first loops, where async code may be blocked on this thread."""
    before = loop_depth()
    _thread.depth = max(before, depth)
    try:
        yield
    finally:
        _thread.depth = before


def use_threads() -> None:
    """From here on in this task, give each blocking callback a thread, so that they run side by side."""
    _job_queue.set(None)


@contextmanager
def in_threads() -> Iterator[None]:
    """``use_threads`` for a block."""
    token = _job_queue.set(None)
    try:
        yield
    finally:
        _job_queue.reset(token)


class _ExitSignal(Exception):
    pass


def _loop() -> asyncio.AbstractEventLoop:
    # Async user code on a background loop may make a blocking call, which then needs the next loop.
    depth = loop_depth()
    with _lock:
        while depth >= len(_loops):
            _loops.append(loop := asyncio.new_event_loop())
            threading.Thread(
                target=_run_loop, args=(loop, len(_loops)), name="promptboard", daemon=True
            ).start()
        return _loops[depth]


def _run_loop(loop: asyncio.AbstractEventLoop, depth: int) -> None:
    _thread.depth, _thread.has_loop = depth, True
    loop.run_forever()


def _after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    # Collecting an inherited loop would unregister sockets from the poller that the parent still uses.
    _inherited.extend(_loops)
    _loops.clear()
    _thread.depth, _thread.has_loop = 0, False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
