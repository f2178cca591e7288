"""Carry the running trial, and the place in the user's code, into the threads and tasks that it starts."""

from __future__ import annotations

import asyncio
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context, ContextVar
from typing import Any
from weakref import WeakValueDictionary

from promptboard.capture.listening import Listener, current_listener, is_listening, running
from promptboard.capture.patches import Method, Patches
from promptboard.capture.places import Place, current_place, started_from
from promptboard.core.concurrency import at_loop_depth, loop_depth
from promptboard.runtime.scope import current_scope, inherited, serves_trial
from promptboard.tracing.recording import warn_once

_is_submitting: ContextVar[bool] = ContextVar("is_submitting", default=False)
# What trials have put in queues, and taken from them, by the ids of the queue and the item.
_queued: WeakValueDictionary[tuple[int, int], Listener] = WeakValueDictionary()
_borrowed: WeakValueDictionary[tuple[int, int], Listener] = WeakValueDictionary()
# The id of the queue from which this thread took a trial's item.
_served_queue: ContextVar[int | None] = ContextVar("served_queue", default=None)


def patch_threads(patches: Patches) -> None:
    patches.add(threading.Thread, "start", _start)
    if pool := sys.modules.get("multiprocessing.pool"):
        # All its ways to submit a job go through these.
        for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
            patches.add(pool.ThreadPool, name, _submit_to_thread_pool)
    for kind in (queue.Queue, queue.PriorityQueue, queue.LifoQueue):
        if kind.__module__ == "queue":  # gevent's are compiled, and can't be patched.
            patches.add(kind, "_put", _put)
            patches.add(kind, "_get", _get)


def patch_tasks(patches: Patches) -> None:
    patches.add(ThreadPoolExecutor, "submit", _submit)
    patches.add(asyncio.BaseEventLoop, "create_task", _create_task)


def _place() -> Place:
    """In production, this runs for every task and job of the application, and must not fail one."""
    try:
        return current_place()
    except Exception as error:
        warn_once(error)
        return ()


def _carrying(function: Callable[..., Any]) -> Callable[..., Any]:
    """Only our own context variables go along, so the application's behave as they always do."""
    place, listener, scope = _place(), current_listener.get(), current_scope()
    depth, serves = loop_depth(), serves_trial.get()

    def run(*args: Any, **kwargs: Any) -> Any:
        tokens = started_from.set(place), current_listener.set(listener), serves_trial.set(serves)
        try:
            if listener is None:
                return function(*args, **kwargs)
            with inherited(scope, lambda: is_listening(listener)), at_loop_depth(depth):
                return function(*args, **kwargs)
        finally:
            started_from.reset(tokens[0])
            current_listener.reset(tokens[1])
            serves_trial.reset(tokens[2])

    return run


def _start(original: Method) -> Method:
    def start(thread: Any) -> Any:
        # A pool's worker serves other callers later, so each of its jobs is carried on its own.
        if (current_listener.get() in running or serves_trial.get()()) and not _is_submitting.get():
            thread.run = _carrying(thread.run)
        return original(thread)

    return start


def _submit(original: Method) -> Method:
    def submit(pool: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        token = _is_submitting.set(True)
        try:
            return original(pool, _carrying(function), *args, **kwargs)
        finally:
            _is_submitting.reset(token)

    return submit


def _submit_to_thread_pool(original: Method) -> Method:
    def submit(pool: Any, func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        listener = current_listener.get()

        def run(*given: Any, **named: Any) -> Any:
            token = serves_trial.set(lambda: listener in running)
            try:
                return func(*given, **named)
            finally:
                serves_trial.reset(token)

        return original(pool, run, *args, **kwargs)

    return submit


def _put(original: Method) -> Method:
    def put(jobs: Any, item: Any) -> Any:
        listener = current_listener.get()
        # What a trial only gives back, such as a pool's connection, is not its job.
        if listener and listener in running and _borrowed.pop((id(jobs), id(item)), None) is not listener:
            _queued[id(jobs), id(item)] = listener
        return original(jobs, item)

    return put


def _get(original: Method) -> Method:
    """A worker probably acts on the item that it took, which is enough reason to refuse a real tool there."""

    def get(jobs: Any) -> Any:
        item = original(jobs)
        if (taker := current_listener.get()) and taker in running:
            _borrowed[id(jobs), id(item)] = taker
        listener = _queued.pop((id(jobs), id(item)), None)
        if listener or _served_queue.get() == id(jobs):
            _served_queue.set(id(jobs))
            serves_trial.set(lambda: listener in running)
        return item

    return get


def _create_task(original: Method) -> Method:
    def create_task(loop: Any, *args: Any, **kwargs: Any) -> Any:
        token = started_from.set(place := _place())
        try:
            if isinstance(context := kwargs.get("context"), Context):
                with suppress(RuntimeError):  # It is the running context, which has the place now.
                    context.run(started_from.set, place)
            return original(loop, *args, **kwargs)
        finally:
            started_from.reset(token)

    return create_task
