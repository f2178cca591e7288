"""Calls between blocking code and the async core.

A blocking call runs the core on a background loop. While it waits, its own thread runs the user's
blocking callbacks, so they see that thread's database connection and never block the loop.
"""

from __future__ import annotations

import asyncio
import inspect
import queue
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from promptboard.core.greenlets import (
    has_green_threads,
    is_outside_main_hub,
    isolate_greenlet,
    new_green_loop,
)
from promptboard.core.i18n import tr
from promptboard.core.process import ProcessLocal, process_lock
from promptboard.errors import ConfigError

T = TypeVar("T")

_Job = Callable[[], None] | None

_job_queue: ContextVar[queue.SimpleQueue[_Job] | None] = ContextVar("inbox", default=None)
_lock = process_lock()
_loops: ProcessLocal[dict[int, asyncio.AbstractEventLoop]] = ProcessLocal(dict)
# By the thread's id, since all greenlets would share a threading.local from before gevent's patch.
_depths: ProcessLocal[dict[int, int]] = ProcessLocal(dict)


class Abandoned(BaseException):
    """Ends a user's function that would catch any ordinary exception and try again for ever."""


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end with the caller's context variables, from any thread."""
    if is_outside_main_hub():
        coroutine.close()
        raise ConfigError(
            tr(
                "Under gevent, a prompt can't be called from its thread pool. "
                "Call it directly: other greenlets run while it waits."
            )
        )
    loop, context = _loop(), copy_context()
    jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()  # Looked up now, as gevent may have replaced it.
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
        with suppress(queue.Empty):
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
    jobs = _job_queue.get()

    def job() -> None:
        if not done.set_running_or_notify_cancel():
            return
        try:
            done.set_result(context.run(function, *args, **kwargs))
        except BaseException as error:
            if isinstance(error, Exception | Abandoned | BaseExceptionGroup) and not isinstance(
                error, StopIteration
            ):
                done.set_exception(error)
            elif jobs is None or isinstance(error, StopIteration | SystemExit):  # A future can't carry these.
                failure = RuntimeError(f"{getattr(function, '__name__', function)} raised {error!r}")
                failure.__cause__ = error
                done.set_exception(failure)
            else:
                raise  # It interrupts the caller, whose thread this is.

    if jobs is not None:
        jobs.put(job)
    else:
        # Not a pool, whose threads are joined at exit: a function that hangs must not block Ctrl-C.
        threading.Thread(target=job, daemon=True).start()
    result = await asyncio.wrap_future(done)
    return await result if inspect.isawaitable(result) else result


def is_background_loop() -> bool:
    """Whether this thread runs one of the loops behind ``run_sync``, which last as long as the process."""
    return asyncio._get_running_loop() in _loops.get().values()


def loop_depth() -> int:
    """How many of those loops this thread keeps busy, itself or through a thread that waits for it."""
    return _depths.get().get(threading.get_ident(), 0)


@contextmanager
def at_loop_depth(depth: int) -> Iterator[None]:
    """Keep ``run_sync`` off the first loops, where async code may be blocked on this thread."""
    depths, thread, before = _depths.get(), threading.get_ident(), loop_depth()
    depths[thread] = max(before, depth)
    try:
        yield
    finally:
        if before:
            depths[thread] = before
        else:
            depths.pop(thread, None)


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


def start_loop(name: str, depth: int = 0) -> asyncio.AbstractEventLoop:
    """A loop on a thread of its own, for as long as the process lasts. It doesn't run in a forked child."""
    is_green = has_green_threads()
    loop = new_green_loop() if is_green else asyncio.new_event_loop()

    def run() -> None:
        if is_green:
            isolate_greenlet()
        with at_loop_depth(depth):
            while True:
                # The task that raised one of these holds it too, and passes it to whoever waits.
                with suppress(SystemExit, KeyboardInterrupt):
                    loop.run_forever()

    threading.Thread(target=run, name=name, daemon=True).start()
    return loop


class _ExitSignal(Exception):
    pass


def _loop() -> asyncio.AbstractEventLoop:
    # Async user code on a background loop may make a blocking call, which then needs the next loop.
    depth, loops = loop_depth(), _loops.get()
    with _lock.get():
        if depth not in loops:
            loops[depth] = start_loop("promptboard", depth + 1)
        return loops[depth]
