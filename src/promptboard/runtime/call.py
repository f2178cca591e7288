"""One call, through its levels: retries, the next model, the fallback function, and last an error."""

from __future__ import annotations

import asyncio
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from promptboard.core.concurrency import in_threads
from promptboard.core.messages import Message, Usage, total_cost
from promptboard.errors import (
    ConfigError,
    DefinitionError,
    OutputError,
    PromptboardError,
    ProviderError,
    SystemBusyError,
)
from promptboard.models.middleware.protect import protected
from promptboard.models.middleware.retry import LONGEST_WAIT, Retrying
from promptboard.models.middleware.timing import Hang, Timed
from promptboard.models.model import Model
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.runtime.draft import fill_function_sections
from promptboard.runtime.loop import FINAL_ERRORS, Conversation
from promptboard.runtime.rendered import described
from promptboard.runtime.result import Level, Progress, Result, notes_of
from promptboard.runtime.scope import current_scope
from promptboard.runtime.stream import StreamEmitter
from promptboard.runtime.timer import pausable
from promptboard.tracing.recording import active, frozen, recording
from promptboard.tracing.span import Span

# The part of the remaining time that a model gets when another comes after it.
_SHARE = 2 / 3
# The part of the timeout, and the most seconds, that are kept for the fallback function.
_FALLBACK_SHARE, _FALLBACK_SECONDS = 0.05, 0.25
# The longest Retry-After that is waited for when another level could answer.
_SHORT_WAIT = 5.0

_log = logging.getLogger("promptboard")


async def call(
    compiled: CompiledPrompt,
    own_models: tuple[Model, ...],
    arguments: Mapping[str, Any],
    emit: Callable[[Progress], None] | None = None,
) -> Result[Any]:
    """With ``emit`` the reply is streamed."""
    state = _Call(compiled, own_models, arguments, emit)
    # An evaluation is not production.
    if state.harness or not active():
        return await state.result()
    span = Span(
        state.id,
        compiled.name,
        compiled.version,
        compiled.fingerprint,
        time.time(),
        arguments,
        compiled.settings,
    )
    held = await frozen(span, partial(described, compiled), (compiled.timeout or math.inf) / 4)
    if held is not None:
        state.failures.append(ProviderError(f"{compiled.name} is frozen: {held}", "held"))
    cut = False
    with recording(span):
        try:
            result = await state.result()
            span.output = result.output
            return result
        except BaseException as error:
            span.error = error.code if isinstance(error, PromptboardError) else type(error).__name__
            span.error_message = str(error)
            # A stream that broke off was paid for, and no usage came.
            cut = not isinstance(error, OutputError) and bool(
                state.exchange.emitter and state.exchange.emitter.begun
            )
            raise
        finally:
            span.model, span.retries = state.model, state.retries
            span.degraded = state.level if held is None else "frozen"
            span.latency, span.usage, span.cost = state.spent()
            span.cost, exchange = None if cut else span.cost, state.exchange
            span.reasks = exchange.rejected
            span.notes = notes_of(exchange.left_out, exchange.replaced, exchange.input_filter.flags)
            span.notes += [*exchange.warnings, *state.failed]


class _Call:
    def __init__(
        self,
        compiled: CompiledPrompt,
        own_models: tuple[Model, ...],
        arguments: Mapping[str, Any],
        emit: Callable[[Progress], None] | None,
    ) -> None:
        scope = current_scope()
        self.compiled, self.harness, self.started = compiled, scope.harness, time.monotonic()
        # An evaluation measures one model, so nothing stands in for it.
        self.models = scope.chain(own_models)[: 1 if self.harness else None]
        self.fallback = None if self.harness else compiled.fallback
        self.exchange = Conversation(
            compiled, arguments, StreamEmitter(compiled.output, emit) if emit else None
        )
        self.id, self.model, self.retries = os.urandom(16).hex(), "", 0
        self.level: Level | None = None
        self.failures: list[PromptboardError] = []
        # The same for traces, without the messages, which may quote a user's text.
        self.failed: list[str] = []

    def spent(self) -> tuple[float, Usage, float | None]:
        replies = self.exchange.replies
        usage = sum((each.usage for each in replies), Usage())
        return time.monotonic() - self.started, usage, total_cost(each.cost for each in replies)

    async def result(self) -> Result[Any]:
        compiled, exchange = self.compiled, self.exchange
        exchange.open()
        answers = []
        # Only a freeze fails a call before it has begun.
        if not self.failures:
            answers = await (
                self._from_models() if compiled.timeout is None else self._in_time(compiled.timeout)
            )
        if answers:
            output, last = answers[0], exchange.messages[-1]
        else:
            output = await self._from_fallback()
            exchange.messages.append(last := Message("assistant", compiled.output.written(output)))
            if exchange.emitter:
                exchange.emitter.begin()
                exchange.emitter.end(last.content)
        if (history := compiled.history_in(exchange.arguments)) is not None:
            history.extend([exchange.draft.turn, *exchange.window.steps, last])
        latency, usage, cost = self.spent()
        return Result(
            output,
            exchange.messages,
            usage,
            cost,
            latency,
            self.model,
            self.level,
            self.id,
            exchange.left_out,
            exchange.replaced,
            exchange.input_filter.flags,
            tuple(exchange.window.steps),
            tuple(map(str, self.failures)),
            exchange.warnings,
        )

    async def _in_time(self, timeout: float) -> list[Any]:
        deadline = self.started + timeout
        deadline -= min(timeout * _FALLBACK_SHARE, _FALLBACK_SECONDS) if self.fallback else 0
        # Models keep the deadline themselves. This catches the user's functions, which need threads for it.
        timer = asyncio.timeout(deadline - time.monotonic() + 0.01)
        try:
            with in_threads():
                async with pausable(timer):
                    return await self._from_models(deadline - (self.harness.waited() if self.harness else 0))
        except TimeoutError:
            if not timer.expired():
                raise
            self._failed(Hang(f"{self.compiled.name} ran out of its {timeout:g} s."))
            return []

    async def _from_models(self, deadline: float = math.inf) -> list[Any]:
        """The output in a list, which is empty if no model gave one."""
        compiled, exchange = self.compiled, self.exchange
        if compiled.has_functions:
            exchange.draft = await fill_function_sections(
                compiled, exchange.draft, exchange.arguments, exchange.input_filter
            )
        for position, model in enumerate(self.models):
            last = position == len(self.models) - 1
            self.model, retrying = model.name, None
            try:
                if self.harness:
                    backend = self.harness.connect(model)
                else:
                    longest = LONGEST_WAIT if last and not self.fallback else _SHORT_WAIT
                    backend = retrying = Retrying(protected(model, Timed), longest)
                output = await exchange.answer(backend, 1 if last else _SHARE, deadline)
            except (ProviderError, OutputError, ConfigError) as error:
                # A first model that is set up wrongly is a bug, which no spare should hide.
                if isinstance(error, ConfigError) and not position:
                    raise
                self._failed(error)
                if isinstance(error, FINAL_ERRORS):
                    break
            else:
                self.level = "model" if position else "retry" if retrying and retrying.retries else None
                return [output]
            finally:
                self.retries += retrying.retries if retrying else 0
        return []

    def _failed(self, error: PromptboardError) -> None:
        if self.harness or (self.exchange.emitter and self.exchange.emitter.begun):
            raise error
        if getattr(error, "fault", None) in ("account", "request") or isinstance(error, ConfigError):
            _log.warning("%s: %s", self.compiled.name, error)
        self.failures.append(error)
        cause = getattr(error, "status", None) or getattr(error, "fault", None) or error.code
        how = "timed out" if isinstance(error, Hang) else f"failed ({cause})"
        self.failed.append(f"{self.model or 'the call'} {how}")

    async def _from_fallback(self) -> Any:
        compiled, last = self.compiled, self.failures[-1]
        if self.fallback is None:
            passing = getattr(last, "fault", None) in ("transient", "unreachable", "held")
            if isinstance(last, FINAL_ERRORS) or (len(self.models) == 1 and not passing):
                raise last
            causes = " ".join(str(each).rstrip(".") + "." for each in self.failures)
            said = f"{compiled.name} got no answer. {causes}"
            busy = SystemBusyError(said)
            if isinstance(last, ProviderError):
                busy.fault, busy.status, busy.retry_after = last.fault, last.status, last.retry_after
            busy.causes = tuple(self.failures)
            raise busy from last
        self.model, self.level = "fallback", "fallback"
        output = await self.fallback(self.exchange.arguments)
        try:
            return compiled.output.validate(output)
        except OutputError as error:
            raise DefinitionError(
                f"{compiled.name}: what its fallback gave doesn't fit the return type: {error}."
            ) from None
