"""Turn a model that hangs into one that fails."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import replace

from promptboard.core.i18n import tr
from promptboard.core.messages import END_THINK, THINK, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.model import Adapter

# How long a model may stay silent when the call has no timeout.
SILENCE = 300.0


class Hang(ProviderError):
    """Not worth a retry, which would take as long again."""


class TimeoutBackend:
    """Forwards streamed text only once the answer begins, so that an earlier error can be retried."""

    def __init__(self, adapter: Adapter) -> None:
        self.name, self._adapter = adapter.name, adapter

    async def complete(self, request: Request) -> Reply:
        await self._prepare(request.first_token_deadline)
        started, on_text, loop = time.monotonic(), request.on_text, asyncio.get_running_loop()
        timer, until = asyncio.timeout(_time_left(request.first_token_deadline)), request.first_token_deadline
        buffered: str | None = ""

        def extend_timeout() -> None:
            if not timer.expired():
                timer.reschedule(loop.time() + _time_left(until))

        def forward(text: str) -> None:
            nonlocal buffered, until
            if buffered is not None:
                buffered, text = _skip_thinking(buffered + text)
                if not text:
                    return extend_timeout()
                # Once output has begun no other model can take over, so this one gets all the time.
                buffered, until = None, request.deadline
            extend_timeout()
            assert on_text
            return on_text(text)

        try:
            async with timer:
                return await self._adapter.complete(
                    replace(request, on_text=forward, on_event=extend_timeout) if on_text else request
                )
        except TimeoutError:
            if not timer.expired():
                raise
            raise Hang(
                tr("{name} timed out after {time:.1f} s.", name=self.name, time=time.monotonic() - started)
            ) from None

    async def _prepare(self, first_token_deadline: float) -> None:
        """Importing an SDK or downloading a model doesn't count as the model's failure."""
        if first_token_deadline == math.inf:
            return await self._adapter.prepare()
        try:
            async with asyncio.timeout(_time_left(first_token_deadline)):
                await self._adapter.prepare()
        except TimeoutError:
            raise ProviderError(
                tr("{name} was still being set up. Call Model.warm() at start-up.", name=self.name), "held"
            ) from None
        if _time_left(first_token_deadline) <= 0:
            raise ProviderError(tr("{name} wasn't called: no time was left for it.", name=self.name), "held")
        return None


def _time_left(until: float) -> float:
    return SILENCE if until == math.inf else until - time.monotonic()


def _skip_thinking(text: str) -> tuple[str, str]:
    """Split a reply's start into the text to buffer and the text that is the answer."""
    if (text := text.lstrip()).startswith(THINK):
        _, closed, answer = text.partition(END_THINK)
        return _skip_thinking(answer) if closed else (THINK + text[len(THINK) :][-len(END_THINK) :], "")
    return (text, "") if THINK.startswith(text) else ("", text)
