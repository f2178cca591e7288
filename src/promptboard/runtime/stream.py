"""A call as a stream of events."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, Generic, Self, TypeVar

from promptboard.core.concurrency import run_sync, use_threads
from promptboard.core.i18n import tr
from promptboard.core.messages import END_THINK, THINK
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.partial import partial_output
from promptboard.runtime.result import Partial, Progress, Restart, Result, TextDelta

R = TypeVar("R")


class StreamEmitter:
    """Turns the pieces of a reply into events, without the model's reasoning."""

    def __init__(self, output: Output, emit: Callable[[Progress], None]) -> None:
        self._output, self.emit = output, emit
        self.begin()

    @property
    def has_emitted(self) -> bool:
        return bool(self._pieces)

    def begin(self, reason: str = "") -> None:
        """A new reply starts. With a reason, a ``Restart`` event withdraws the last one."""
        if reason and self._pieces:
            self.emit(Restart(reason))
        self._pieces: list[str] = []
        self._pending, self._thinking, self._length, self._next_parse = "", False, 0, 0
        self._partial: Any = None

    def feed(self, piece: str) -> None:
        text = self._pending + piece
        if not self._pieces and not self._thinking:
            text = text.lstrip()
            self._thinking = text.startswith(THINK)
            if not self._thinking and THINK.startswith(text):
                self._pending = text
                return
        before, closed, after = text.partition(END_THINK)
        if closed and (self._thinking or self._ends_reasoning(before)):
            self.begin(tr("that was the model's reasoning"))
            self.feed(after)
            return
        # The end of the text may be the start of a tag.
        pending = next((n for n in range(len(END_THINK) - 1, 0, -1) if text.endswith(END_THINK[:n])), 0)
        self._pending = text[len(text) - pending :]
        if not self._thinking:
            self._emit_text(text[: len(text) - pending])

    def end(self, full_text: str) -> None:
        """``full_text`` is emitted if none of it was streamed, as with a server that can't stream."""
        if not self._pieces and not self._pending and not self._thinking:
            self.feed(full_text)
        if not self._thinking:
            self._emit_text(self._pending)

    def _ends_reasoning(self, before: str) -> bool:
        """Some servers leave out the opening tag. A tag that the text only mentions ends nothing."""
        text = "".join(self._pieces) + before
        return THINK not in text and not text.endswith((" ", "`"))

    def _emit_text(self, text: str) -> None:
        if not text:
            return
        self._pieces.append(text)
        self._length += len(text)
        self.emit(TextDelta(text))
        if not self._output.is_text and self._length >= self._next_parse:
            # Each parse reads all the text, so in a long reply they become less frequent.
            self._next_parse = self._length + self._length // 50
            if (partial := partial_output(self._output, "".join(self._pieces))) not in (None, self._partial):
                self._partial = partial
                self.emit(Partial(partial))


Start = Callable[[Callable[[Progress], None]], Coroutine[Any, Any, Result[R]]]


async def _events(start: Start[R]) -> AsyncGenerator[Progress | Result[R], None]:
    queue: asyncio.Queue[Progress | None] = asyncio.Queue()

    async def produce() -> Result[R]:
        use_threads()  # The reader's thread is busy with its own loop body.
        return await start(queue.put_nowait)

    task = asyncio.create_task(produce())
    task.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while event := await queue.get():
            yield event
        yield task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


class AsyncStream(Generic[R]):
    """Events, of which the last is the ``Result``. Closing or dropping it closes the connection."""

    def __init__(self, start: Start[R]) -> None:
        self._events = _events(start)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Progress | Result[R]:
        return await anext(self._events)

    async def aclose(self) -> None:
        await self._events.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class Stream(Generic[R]):
    """``AsyncStream`` for blocking code."""

    def __init__(self, start: Start[R]) -> None:
        self._inner = AsyncStream(start)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Progress | Result[R]:
        try:
            return run_sync(self._inner.__anext__())
        except StopAsyncIteration:
            raise StopIteration from None

    def close(self) -> None:
        run_sync(self._inner.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
