"""An evaluation waits for a provider's rate limit, where a call in production would fail or fall back."""

from __future__ import annotations

import asyncio
import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from promptboard.core.i18n import marked, tr
from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.evals.meter import Meter
from promptboard.models.middleware.limit import is_rate_limit
from promptboard.models.middleware.pacer import LONGEST_PAUSE, MINUTE, Pacer
from promptboard.models.middleware.retry import WatchedOutput

# A limit that refuses everything for this many seconds is a quota, such as one for the day.
LONGEST_REFUSAL = 600.0
# So is one that refuses this many requests in a row, though a per-minute limit would have been reset.
MAX_ABANDONED = 30
_MAX_OVERTAKEN = 2
_NOTICE_INTERVAL = 15.0
# A waiting request checks this often whether the run has stopped.
_POLL_INTERVAL = 1.0

# By whether the provider is overloaded, and whether the pause is long enough to mention.
_NOTICES = {
    (False, False): marked("{model} is at its rate limit. Waiting, then sending more slowly."),
    (False, True): marked("{model} is at its rate limit. Waiting {seconds:.0f} s, then sending more slowly."),
    (True, False): marked("{model} is overloaded. Waiting, then sending more slowly."),
    (True, True): marked("{model} is overloaded. Waiting {seconds:.0f} s, then sending more slowly."),
}

_log = logging.getLogger("promptboard")


class Stopwatch:
    """The time for which at least one of a trial's requests has waited. Several threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._total, self._since, self._running = 0.0, 0.0, 0

    def seconds(self) -> float:
        with self._lock:
            return self._total + (time.monotonic() - self._since if self._running else 0)

    def add(self, seconds: float) -> None:
        with self._lock:
            self._total += seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._lock:
            if not self._running:
                self._since = time.monotonic()
            self._running += 1
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                if not self._running:
                    self._total += time.monotonic() - self._since


class Throttle:
    """Paces all that one run sends to one model."""

    def __init__(self, name: str, meter: Meter) -> None:
        self._name, self._meter, self._pacer = name, meter, Pacer()
        self._last_notice, self._answers, self._abandoned = -math.inf, 0, 0

    async def complete(self, backend: Backend, request: Request, waits: Stopwatch) -> tuple[Reply, float]:
        """The reply and its latency. Waiting counts toward neither that nor the request's deadlines."""
        output, overtaken, answers = WatchedOutput(request), 0, None
        while True:
            await self._wait_for_turn(waits)
            sent = time.monotonic()
            try:
                reply = await backend.complete(_extend_deadlines(output.request, waits.seconds()))
            except BaseException as error:
                if output.begun or not isinstance(error, ProviderError) or not is_rate_limit(error):
                    self._pacer.dropped()
                    raise
                waits.add(time.monotonic() - sent)
                others_pass, answers = answers not in (None, self._answers), self._answers
                overtaken += others_pass
                if others_pass and overtaken >= _MAX_OVERTAKEN:
                    await self._back_off_alone(error, waits)
                else:
                    self._handle_refusal(error, sent)
            else:
                self._pacer.answered(sent)
                self._answers, self._abandoned = self._answers + 1, 0
                return reply, time.monotonic() - sent

    async def _wait_for_turn(self, waits: Stopwatch) -> None:
        while True:
            self._meter.check(self._name)
            if not (wait := self._pacer.admit(time.monotonic())):
                return
            with waits.running():
                await asyncio.sleep(min(wait, _POLL_INTERVAL))

    async def _back_off_alone(self, error: ProviderError, waits: Stopwatch) -> None:
        """The limit keeps refusing this request and allows others, so only this one waits."""
        self._pacer.dropped()
        with waits.running():
            await asyncio.sleep(min(error.retry_after or LONGEST_PAUSE, MINUTE))

    def _handle_refusal(self, error: ProviderError, sent: float) -> None:
        """Raises an error if the request should not be sent again."""
        if self._pacer.waited_in_vain(sent, error.retry_after):
            self._pacer.dropped()
            self._abandoned += 1
            if self._abandoned >= MAX_ABANDONED:
                raise _quota_error(error) from None
            message = tr(
                "{error} Waiting didn't help: the request may be larger than the limit allows.", error=error
            )
            raise ProviderError(message, "request", status=error.status) from None
        now = time.monotonic()
        pause = self._pacer.refused(sent, now, error.retry_after)
        if self._pacer.refusing_for(now) + pause > LONGEST_REFUSAL:
            raise _quota_error(error) from None
        if now - self._last_notice >= _NOTICE_INTERVAL or (
            pause >= _NOTICE_INTERVAL and now - self._last_notice > 1
        ):
            self._last_notice = now
            _log.warning("%s", tr(_NOTICES[error.status == 529, pause >= 1], model=self._name, seconds=pause))


def _quota_error(error: ProviderError) -> ProviderError:
    message = tr(
        "{error} This limit won't end soon, so it may be a quota for the day. Run again later to resume.",
        error=error,
    )
    return ProviderError(message, "account", status=error.status, retry_after=error.retry_after)


def _extend_deadlines(request: Request, seconds: float) -> Request:
    if not seconds:
        return request
    return replace(
        request,
        first_token_deadline=request.first_token_deadline + seconds,
        deadline=request.deadline + seconds,
    )
