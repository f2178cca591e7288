"""Count what an evaluation sends and spends, and stop it at its limits."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from dataclasses import dataclass, field
from typing import NoReturn

from promptboard.core.call_limit import refusal_of_call
from promptboard.core.concurrency import is_background_loop, loop_depth
from promptboard.core.i18n import error_message, tr
from promptboard.core.messages import Reply, Request, Usage, total_cost
from promptboard.core.tokens import tokens_of
from promptboard.errors import ConfigError, PromptboardError, ProviderError
from promptboard.models.middleware.timing import TimeoutBackend
from promptboard.models.model import Adapter

# Guesses at the length of a reply for which no max_tokens is set.
_TYPED_TOKENS, _TEXT_TOKENS = 50, 250
# How many requests in a row a model may refuse or be unreachable for: once it has answered, and before.
_MAX_FAILURES, _MAX_FAILURES_AT_START = 30, 9
# In seconds. A blocking call inside async code waits at most this long for other requests to end.
_NESTED_WAIT = 30.0


class Stopped(PromptboardError):
    """A request was not sent, because the run has stopped."""

    code = "STOPPED"


@dataclass
class Meter:
    """In a dry run nothing is sent, and the counts are of what would be."""

    max_calls: int | None = None
    max_cost: float | None = None
    dry: bool = False
    calls: int = 0
    cost: float | None = 0.0
    usage: Usage = field(default_factory=Usage)
    stopped: str = ""
    # The fault that rules out any further request, by model.
    halted: dict[str, ProviderError] = field(default_factory=dict)
    # The models that have answered, in this run or a stored one.
    reached: set[str] = field(default_factory=set)
    _committed: float = 0.0
    _in_flight: int = 0
    _highest_cost: float = 0.0
    _failures: dict[str, int] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def admit(self, adapter: Adapter, request: Request, *, may_wait: bool = True) -> float | None:
        """Count a request, and return the cost reserved for it, or None if it must wait for another."""
        is_priced = self.dry or self.max_cost is not None
        expected = self._price(adapter, usage := estimate_usage(request)) if is_priced else 0.0
        if self.max_cost is not None and expected is None:
            raise ConfigError(
                tr(
                    "The price of {adapter} is unknown, so --max-cost can't be enforced. "
                    "Use --max-calls, or give the price in dollars per million input and output tokens: "
                    "--price 0.4,1.2, or pb.Model(name, price=(0.4, 1.2)).",
                    adapter=adapter.name,
                )
            )
        with self._lock:
            if self.dry:
                self.calls += 1
                self.cost = total_cost([self.cost, expected])
                self.usage += usage
                raise Stopped(tr("This is a dry run."))
            reserve = max(expected or 0.0, self._highest_cost)
            over = self.max_cost is not None and self._committed + reserve > self.max_cost
            # The first call goes alone, to show what a call really costs.
            if may_wait and self.max_cost is not None and self._in_flight and (over or self.usage == Usage()):
                return None
            self.check(adapter.name)
            if over:
                self.stop(tr("One more call could pass the limit of ${cost:g}.", cost=self.max_cost))
            if reason := refusal_of_call():
                self.stop(reason)
            self.calls += 1
            self._in_flight += 1
            self._committed += reserve
            return reserve

    def _price(self, adapter: Adapter, usage: Usage) -> float | None:
        return adapter.cost(usage)

    def check(self, name: str) -> None:
        """Raises Stopped if no further request may go to this model."""
        if fault := self.halted.get(name):
            self.stop(error_message(fault))
        if self.max_calls is not None and self.calls >= self.max_calls and not self.dry:
            self.stop(tr("The limit of {count} calls was reached.", count=self.max_calls))

    def stop(self, reason: str) -> NoReturn:
        self.stopped = self.stopped or reason
        raise Stopped(reason)

    def release(self) -> None:
        with self._lock:
            self._in_flight -= 1

    def record_reply(self, name: str, reply: Reply, reserve: float) -> None:
        with self._lock:
            self.cost, self.usage = total_cost([self.cost, reply.cost]), self.usage + reply.usage
            self._failures[name] = 0
            self.reached.add(name)
            if reply.cost is not None:
                self._committed += reply.cost - reserve
                self._highest_cost = max(self._highest_cost, reply.cost)

    def record_failure(self, name: str, error: ProviderError, reserve: float) -> None:
        with self._lock:
            self._committed -= reserve
            failures = self._failures[name] = self._failures.get(name, 0) + (error.fault != "transient")
            if failures >= (_MAX_FAILURES if name in self.reached else _MAX_FAILURES_AT_START):
                self.halted.setdefault(name, error)

    def gave_up(self, name: str, error: ProviderError) -> None:
        """No key and no retry helped. A 403 or 404 may concern only one request, as with a content filter."""
        if error.fault == "account" and error.status not in (403, 404):
            self.halted.setdefault(name, error)


class Metered:
    def __init__(self, adapter: Adapter, meter: Meter) -> None:
        self.name, self._adapter, self._meter = adapter.name, adapter, meter

    async def complete(self, request: Request) -> Reply:
        # A blocking call inside async code holds up the loop of the very requests that it would wait for.
        is_nested = loop_depth() > (1 if is_background_loop() else 0)
        until = time.monotonic() + (_NESTED_WAIT if is_nested else math.inf)
        while (
            reserve := self._meter.admit(self._adapter, request, may_wait=time.monotonic() < until)
        ) is None:
            await asyncio.sleep(0.02)
        try:
            reply = await TimeoutBackend(self._adapter).complete(request)
            self._meter.record_reply(self.name, reply, reserve)
        except ProviderError as error:
            self._meter.record_failure(self.name, error, reserve)
            raise
        finally:
            self._meter.release()
        return reply


def estimate_usage(request: Request) -> Usage:
    written = request.settings.get("max_tokens") or (_TYPED_TOKENS if request.schema else _TEXT_TOKENS)
    return Usage(sum(map(tokens_of, request.messages)), written - request.reasoning_tokens)
