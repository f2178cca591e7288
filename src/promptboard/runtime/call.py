"""One call, through its levels: retries, the next model, the fallback function, and last an error."""

from __future__ import annotations

import asyncio
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

from promptboard.core.concurrency import in_threads
from promptboard.core.i18n import as_clause, as_sentence, error_message, paragraph, tr
from promptboard.core.messages import Usage, total_cost
from promptboard.errors import (
    ConfigError,
    DefinitionError,
    OutputError,
    PromptboardError,
    ProviderError,
    SystemBusyError,
)
from promptboard.models.middleware.timing import Hang
from promptboard.models.model import Model
from promptboard.prompts.callbacks import name_of
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.messages import whole_turn
from promptboard.runtime.draft import fill_function_sections
from promptboard.runtime.loop import FINAL_ERRORS, Conversation
from promptboard.runtime.policy import policy_for
from promptboard.runtime.rendered import version_record
from promptboard.runtime.result import Level, Progress, Result, notes_of
from promptboard.runtime.scope import Caller, current_scope
from promptboard.runtime.stream import StreamEmitter
from promptboard.runtime.timer import pausable
from promptboard.runtime.traced import traced_request
from promptboard.tracing.recording import check_frozen, record_span, records_text
from promptboard.tracing.span import Span
from promptboard.tracing.timeline import Timeline

# The part of the remaining time that a model gets when another comes after it.
_SHARE = 2 / 3
# The part of the timeout, and the most seconds, that are reserved for the fallback function.
_FALLBACK_SHARE, _FALLBACK_SECONDS = 0.05, 0.25
# Says that no model gave an output. None can't, as it is a valid output.
_NO_OUTPUT = object()

_log = logging.getLogger("promptboard")


async def call(
    compiled: CompiledPrompt,
    own_models: tuple[Model, ...],
    arguments: Mapping[str, Any],
    emit: Callable[[Progress], None] | None = None,
) -> Result[Any]:
    """With ``emit`` the reply is streamed."""
    state = _Call(compiled, own_models, arguments, emit)
    if not state.timeline:
        return await state.result()
    name, conversation = compiled.name, state.conversation
    span = Span(
        state.id, name, compiled.version, compiled.fingerprint, time.time(), arguments, compiled.settings
    )
    freeze_reason = await check_frozen(
        span, partial(version_record, compiled), (compiled.timeout or math.inf) / 4
    )
    if freeze_reason is not None:
        state.failures.append(
            ProviderError(
                tr("{name} is frozen: {freeze_reason}", name=name, freeze_reason=freeze_reason), "held"
            )
        )
    is_cost_known = True
    with record_span(span):
        try:
            result = await state.result()
            span.output = result.output
            return result
        except BaseException as error:
            span.error = error.code if isinstance(error, PromptboardError) else type(error).__name__
            span.error_message = error_message(error)
            # An interrupted stream is paid for, but the provider reports no usage for it.
            is_cost_known = isinstance(error, OutputError) or not conversation.has_streamed
            raise
        finally:
            span.model, span.retries = state.model, state.retries
            span.degraded = state.level if freeze_reason is None else "frozen"
            span.latency, span.usage, cost = state.totals()
            span.cost = cost if is_cost_known else None
            span.reasks = conversation.rejected
            span.notes = notes_of(
                conversation.left_out, conversation.replaced, conversation.input_filter.flags
            )
            span.notes += [*conversation.warnings, *state.failure_notes]
            span.steps = state.timeline.steps
            if conversation.sent and records_text():
                span.request = traced_request(compiled, conversation.sent)


class _Call:
    def __init__(
        self,
        compiled: CompiledPrompt,
        own_models: tuple[Model, ...],
        arguments: Mapping[str, Any],
        emit: Callable[[Progress], None] | None,
    ) -> None:
        scope = current_scope()
        self.policy, self.started = policy_for(scope, Caller(compiled, own_models)), time.monotonic()
        self.compiled = compiled = scope.harness.prompt(compiled) if scope.harness else compiled
        self.models, self.fallback = self.policy.levels(scope.chain(own_models), compiled.fallback)
        emitter = StreamEmitter(compiled.output, emit) if emit else None
        self.timeline = Timeline(self.started) if self.policy.is_traced() else None
        self.conversation = Conversation(compiled, arguments, emitter, self.timeline)
        self.id, self.model, self.retries = os.urandom(16).hex(), "", 0
        self.level: Level | None = None
        self.failures: list[PromptboardError] = []
        # The same for traces, without the messages, which may quote a user's text.
        self.failure_notes: list[str] = []

    def totals(self) -> tuple[float, Usage, float | None]:
        replies = self.conversation.replies
        usage = sum((each.usage for each in replies), Usage())
        return time.monotonic() - self.started, usage, total_cost(each.cost for each in replies)

    async def result(self) -> Result[Any]:
        compiled, conversation = self.compiled, self.conversation
        conversation.prepare()
        # Only a freeze fails a call before it has begun.
        if self.failures:
            output = _NO_OUTPUT
        elif compiled.timeout is None:
            output = await self._from_models()
        else:
            output = await self._from_models_within(compiled.timeout)
        if output is _NO_OUTPUT:
            output = await self._from_fallback()
            conversation.add_answer(compiled.output.to_text(output))
        if (history := compiled.history_in(conversation.arguments)) is not None:
            turn = whole_turn(conversation.draft.parts, conversation.draft.turn)
            history.extend([turn, *conversation.window.steps, conversation.messages[-1]])
        latency, usage, cost = self.totals()
        return Result(
            output=output,
            messages=conversation.messages,
            usage=usage,
            cost=cost,
            latency=latency,
            model=self.model,
            degraded=self.level,
            id=self.id,
            left_out=conversation.left_out,
            replaced=conversation.replaced,
            flags=conversation.input_filter.flags,
            steps=tuple(conversation.window.steps),
            failures=tuple(map(str, self.failures)),
            warnings=conversation.warnings,
        )

    async def _from_models_within(self, timeout: float) -> Any:
        deadline = self.started + timeout
        if self.fallback:
            deadline -= min(timeout * _FALLBACK_SHARE, _FALLBACK_SECONDS)
        # Models enforce the deadline themselves. This is for the user's functions, which run in threads.
        timer = asyncio.timeout(deadline - time.monotonic() + 0.01)
        try:
            with in_threads():
                async with pausable(timer):
                    return await self._from_models(deadline - self.policy.waited())
        except TimeoutError:
            if not timer.expired():
                raise
            self._record_failure(
                Hang(tr("{prompt} ran out of its {timeout:g} s.", prompt=self.compiled.name, timeout=timeout))
            )
            return _NO_OUTPUT

    async def _from_models(self, deadline: float = math.inf) -> Any:
        compiled, conversation, policy = self.compiled, self.conversation, self.policy
        if compiled.has_functions:
            conversation.draft = await fill_function_sections(
                compiled, conversation.draft, conversation.arguments, conversation.input_filter, self.timeline
            )
        for position, model in enumerate(self.models):
            is_last = position == len(self.models) - 1
            self.model = model.name
            try:
                backend = policy.connect(model, self.timeline, is_last_level=is_last and not self.fallback)
                try:
                    output = await conversation.answer(backend, 1 if is_last else _SHARE, deadline)
                finally:
                    self.retries += policy.retries(backend)
            except (ProviderError, OutputError, ConfigError) as error:
                # A wrongly configured first model is a bug, which the next model must not hide.
                if isinstance(error, ConfigError) and position == 0:
                    raise
                self._record_failure(error)
                if isinstance(error, FINAL_ERRORS):
                    break
            else:
                if position > 0:
                    self.level = "model"
                elif self.retries:
                    self.level = "retry"
                return output
        return _NO_OUTPUT

    def _record_failure(self, error: PromptboardError) -> None:
        self.policy.on_failure(error)
        if self.conversation.has_streamed:
            raise error
        if getattr(error, "fault", None) in ("account", "request") or isinstance(error, ConfigError):
            _log.warning("%s: %s", self.compiled.name, error)
        self.failures.append(error)
        self.failure_notes.append(_failure_note(self.model, error))

    async def _from_fallback(self) -> Any:
        compiled, last = self.compiled, self.failures[-1]
        if self.fallback is None:
            is_temporary = getattr(last, "fault", None) in ("transient", "unreachable", "held")
            if isinstance(last, FINAL_ERRORS) or (len(self.models) == 1 and not is_temporary):
                raise last
            causes = paragraph(as_sentence(as_clause(each)) for each in self.failures)
            busy = SystemBusyError(
                tr("{prompt} got no answer. {causes}", prompt=compiled.name, causes=causes)
            )
            if isinstance(last, ProviderError):
                busy.fault, busy.status, busy.retry_after = last.fault, last.status, last.retry_after
            busy.causes = tuple(self.failures)
            raise busy from last
        self.model, self.level = "fallback", "fallback"
        with (
            self.timeline.step("fallback", name_of(self.fallback.function))
            if self.timeline
            else nullcontext()
        ):
            output = await self.fallback(self.conversation.arguments)
        try:
            return compiled.output.validate(output)
        except OutputError as error:
            raise DefinitionError(
                tr(
                    "{prompt}: what its fallback returned doesn't fit the return type: {error}.",
                    prompt=compiled.name,
                    error=error,
                )
            ) from None


def _failure_note(model: str, error: PromptboardError) -> str:
    if isinstance(error, Hang):
        # With no model yet, the time ran out in a section's function.
        return tr("{model} timed out", model=model) if model else tr("the call timed out")
    cause = getattr(error, "status", None) or getattr(error, "fault", None) or error.code
    return tr("{model} failed ({cause})", model=model, cause=cause)
