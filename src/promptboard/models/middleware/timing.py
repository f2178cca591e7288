"""Turn a model that hangs into one that fails."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import replace

from promptboard.core.messages import END_THINK, THINK, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.model import Adapter

# How long a model may stay silent when the call has no timeout.
SILENCE = 300.0


class Hang(ProviderError):
    """Not worth a retry, which would take as long again."""


class TimeoutBackend:
    """Passes on streamed text from the answer's first character, so that a fault before it can be retried."""

    def __init__(self, adapter: Adapter) -> None:
        self.name, self._adapter = adapter.name, adapter

    async def complete(self, request: Request) -> Reply:
        await self._prepare(request.first_token_deadline)
        started, on_text, loop = time.monotonic(), request.on_text, asyncio.get_running_loop()
        timer, until = asyncio.timeout(_left(request.first_token_deadline)), request.first_token_deadline
        opening: str | None = ""

        def alive() -> None:
            if not timer.expired():
                timer.reschedule(loop.time() + _left(until))

        def heard(text: str) -> None:
            nonlocal opening, until
            if opening is not None:
                opening, text = _past_thoughts(opening + text)
                if not text:
                    return alive()
                # Once output has begun no other model can take over, so this one gets all the time.
                opening, until = None, request.deadline
            alive()
            assert on_text
            return on_text(text)

        try:
            async with timer:
                return await self._adapter.complete(
                    replace(request, on_text=heard, on_event=alive) if on_text else request
                )
        except TimeoutError:
            if not timer.expired():
                raise
            raise Hang(f"{self.name} timed out after {time.monotonic() - started:.1f} s.") from None

    async def _prepare(self, first_token_deadline: float) -> None:
        """Importing an SDK or downloading a model is no fault of the model's."""
        if first_token_deadline == math.inf:
            return await self._adapter.prepare()
        try:
            async with asyncio.timeout(_left(first_token_deadline)):
                await self._adapter.prepare()
        except TimeoutError:
            raise ProviderError(
                f"{self.name} was still being set up. Call Model.warm() at start-up.", "held"
            ) from None
        if _left(first_token_deadline) <= 0:
            raise ProviderError(f"{self.name} wasn't asked: no time was left for it.", "held")
        return None


def _left(until: float) -> float:
    return SILENCE if until == math.inf else until - time.monotonic()


def _past_thoughts(text: str) -> tuple[str, str]:
    """What to keep in mind of a reply's start, and what of it is the answer."""
    if (text := text.lstrip()).startswith(THINK):
        _, closed, answer = text.partition(END_THINK)
        return _past_thoughts(answer) if closed else (THINK + text[len(THINK) :][-len(END_THINK) :], "")
    return (text, "") if THINK.startswith(text) else ("", text)
