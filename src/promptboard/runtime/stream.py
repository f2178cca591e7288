"""A call as a stream of events."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, Generic, Self, TypeVar

from promptboard.core.concurrency import run_sync, use_threads
from promptboard.core.messages import END_THINK, THINK
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.partial import partial_output
from promptboard.runtime.result import Partial, Progress, Restart, Result, TextDelta

R = TypeVar("R")


class StreamEmitter:
    """Turns the pieces of a reply into events, without the model's thoughts."""

    def __init__(self, output: Output, emit: Callable[[Progress], None]) -> None:
        self._output, self.emit = output, emit
        self.begin()

    @property
    def begun(self) -> bool:
        return bool(self._said)

    def begin(self, reason: str = "") -> None:
        """A new reply starts. With a reason, the last one is taken back."""
        if reason and self._said:
            self.emit(Restart(reason))
        self._said: list[str] = []
        self._held, self._thinking, self._length, self._next_look = "", False, 0, 0
        self._partial: Any = None

    def hear(self, piece: str) -> None:
        text = self._held + piece
        if not self._said and not self._thinking:
            text = text.lstrip()
            self._thinking = text.startswith(THINK)
            if not self._thinking and THINK.startswith(text):
                self._held = text
                return
        before, closed, after = text.partition(END_THINK)
        if closed and (self._thinking or self._ends_thoughts(before)):
            self.begin("that was the model's reasoning")
            self.hear(after)
            return
        # The end of the text may be the start of a tag.
        held = next((n for n in range(len(END_THINK) - 1, 0, -1) if text.endswith(END_THINK[:n])), 0)
        self._held = text[len(text) - held :]
        if not self._thinking:
            self._say(text[: len(text) - held])

    def end(self, whole: str) -> None:
        """``whole`` is said if none of it was streamed, as by a server that can't stream."""
        if not self._said and not self._held and not self._thinking:
            self.hear(whole)
        if not self._thinking:
            self._say(self._held)

    def _ends_thoughts(self, before: str) -> bool:
        """Some servers leave out the opening tag. A tag that the text only mentions ends nothing."""
        said = "".join(self._said) + before
        return THINK not in said and not said.endswith((" ", "`"))

    def _say(self, text: str) -> None:
        if not text:
            return
        self._said.append(text)
        self._length += len(text)
        self.emit(TextDelta(text))
        if not self._output.is_text and self._length >= self._next_look:
            # Each look parses all the text, so in a long reply they are spaced out.
            self._next_look = self._length + self._length // 50
            if (partial := partial_output(self._output, "".join(self._said))) not in (None, self._partial):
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
