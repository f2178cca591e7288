"""A step as server-sent events."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from promptboard.core.concurrency import use_threads
from promptboard.core.jsondata import as_json
from promptboard.runtime.result import Progress, ToolCalled, ToolResult
from promptboard.web.problems import problem

# A server learns that its client has left only when it writes, so it writes at least this often, in seconds.
HEARTBEAT_SECONDS = 1.0

Emit = Callable[[Progress], None]


async def events(work: Callable[[Emit], Awaitable[dict[str, Any]]]) -> AsyncGenerator[str, None]:
    """An error before the first piece is raised, and a later one is an event. Closing stops the work."""
    queue: asyncio.Queue[Progress | None] = asyncio.Queue()

    async def produce() -> dict[str, Any]:
        use_threads()
        return await work(queue.put_nowait)

    task, has_sent = asyncio.create_task(produce()), False
    task.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while not (task.done() and queue.empty()):
            if text := await _next_piece(queue):
                yield text
                has_sent = True
        if isinstance(error := task.exception(), Exception) and has_sent:
            yield format_event("error", problem(error)[0])
        else:
            yield format_event("result", task.result())
    finally:
        task.cancel()


async def _next_piece(queue: asyncio.Queue[Progress | None]) -> str:
    """All the events that are waiting, so that a fast model builds no backlog, or else a heartbeat."""
    # Starlette cancels through AnyIO, which skips a task whose wait is over. With a fast model it always is.
    await asyncio.sleep(0)
    try:
        async with asyncio.timeout(HEARTBEAT_SECONDS):
            waiting = [await queue.get()]
    except TimeoutError:
        return ":\n\n"
    waiting += [queue.get_nowait() for _ in range(queue.qsize())]
    return "".join(format_event(each.type, _fields(each)) for each in waiting if each)


def _fields(event: Progress) -> dict[str, Any]:
    # What a tool receives and returns may be private to the application.
    hidden = ("arguments", "text") if isinstance(event, ToolCalled | ToolResult) else ()
    return {name: value for name, value in vars(event).items() if name not in hidden}


def format_event(kind: str, data: dict[str, Any]) -> str:
    return f"event: {kind}\ndata: {as_json(data)}\n\n"
