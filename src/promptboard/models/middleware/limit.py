"""Keep one key under its requests a minute."""

from __future__ import annotations

import asyncio

from promptboard.core.i18n import tr
from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.middleware.limiter_state import LimiterState

MAX_QUEUE_WAIT = 30.0


class AtLimit(ProviderError):
    """A request wasn't sent, because its key is known to be at a rate limit."""


def is_rate_limit(error: ProviderError) -> bool:
    """Whether the same request will be allowed later. An account with no quota may answer 429 too.

    Anthropic's 529, for a service that is overloaded, counts as well.
    """
    return isinstance(error, AtLimit) or (error.status in (429, 529) and error.fault == "transient")


class RateLimiter:
    """Spaces requests evenly, since providers enforce a minute's limit over shorter spans too."""

    def __init__(self, inner: Backend, state: LimiterState, key: str, rpm: float) -> None:
        if not rpm > 0:
            raise ConfigError(
                tr(
                    "rpm for {model} must be above 0, not {rpm}. Leave it out for no limit.",
                    model=inner.name,
                    rpm=rpm,
                )
            )
        self.name, self._inner, self._state, self._key, self._rpm = inner.name, inner, state, key, rpm

    async def complete(self, request: Request) -> Reply:
        # Half of the time is left for the model. Otherwise a full queue would send every request too late.
        max_wait = min(max(0.0, request.first_token_deadline - self._state.clock()) / 2, MAX_QUEUE_WAIT)
        wait = await self._state.reserve(self._key, 60 / self._rpm, max_wait)
        if wait > max_wait:
            message = tr(
                "{name} is at its limit of {rpm:g} requests a minute for {wait:.1f} s more.",
                name=self.name,
                rpm=self._rpm,
                wait=wait,
            )
            raise AtLimit(message, "held", retry_after=wait)
        if wait:
            await asyncio.sleep(wait)
        return await self._inner.complete(request)
