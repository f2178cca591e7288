"""A call as a stream of events."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, Generic, Self, TypeVar

from promptboard.core.concurrency import run_sync, use_threads
from promptboard.core.i18n import tr
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.partial import partial_output
from promptboard.prompts.contracts.reasoning import (
    CLOSING,
    CLOSING_TAGS,
    OPENING,
    OPENING_TAGS,
    ends_reasoning,
    without_thinking,
)
from promptboard.runtime.result import Partial, Progress, Restart, Result, TextDelta
from promptboard.tracing.labels import TraceLabels, current_labels, labelled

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
        self._has_closing_tag = False

    def feed(self, piece: str) -> None:
        text = self._pending + piece
        while True:
            if not self._pieces and not self._thinking:
                text = text.lstrip()
                self._thinking = bool(OPENING.match(text))
                if not self._thinking and any(tag.startswith(text.lower()) for tag in OPENING_TAGS):
                    self._pending = text
                    return
            closing = CLOSING.search(text)
            if not closing or not (self._thinking or self._ends_reasoning(text[: closing.start()])):
                break
            self.begin(tr("that was the model's reasoning"))
            text = text[closing.end() :]
        # The end of the text may be the start of a tag.
        last = text[text.rfind("<") :].lower()
        is_start = any(tag.startswith(last) and tag != last for tag in CLOSING_TAGS)
        self._pending = text[len(text) - len(last) :] if is_start else ""
        if not self._thinking:
            self._emit_text(text[: len(text) - len(self._pending)])

    def end(self, full_text: str) -> None:
        """``full_text`` is emitted if none of it was streamed, as with a server that can't stream."""
        if not self._pieces and not self._pending and not self._thinking:
            self.feed(full_text)
        if not self._thinking:
            self._emit_text(self._pending)

    def settle(self, reply: str, output: Any) -> None:
        """Correct what was shown, if the whole reply reads otherwise than its pieces did."""
        if (text := without_thinking(reply).strip()) != "".join(self._pieces).strip():
            self.begin(tr("that was the model's reasoning"))
            self._emit_text(text)
        if self._partial is not None and self._partial != output:
            self._partial = output
            self.emit(Partial(output))

    def _ends_reasoning(self, before: str) -> bool:
        """Some servers leave out the opening tag. Only the first closing tag can be that one's."""
        is_first, self._has_closing_tag = not self._has_closing_tag, True
        return is_first and ends_reasoning("".join(self._pieces) + before)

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


async def _events(start: Start[R], labels: TraceLabels) -> AsyncGenerator[Progress | Result[R], None]:
    queue: asyncio.Queue[Progress | None] = asyncio.Queue()

    async def produce() -> Result[R]:
        use_threads()  # The reader's thread is busy with its own loop body.
        with labelled(labels.over(current_labels())):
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
        # A web framework reads a stream after the block that made it has ended.
        self._events = _events(start, current_labels())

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
