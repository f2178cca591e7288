"""The conversation with a model: ask, run its tools, parse, check, and ask again if necessary."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from promptboard.core.concurrency import invoke
from promptboard.core.i18n import error_message, paragraph, tr, trn
from promptboard.core.messages import Backend, Message, Reply, Request
from promptboard.errors import (
    BudgetError,
    OutputError,
    ProviderError,
    RefusalError,
    StepLimitError,
    TruncatedError,
)
from promptboard.prompts.callbacks import name_of
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.extract import whole_json
from promptboard.prompts.contracts.reasoning import without_thinking
from promptboard.prompts.layout import delimit
from promptboard.runtime.context_window import ContextWindow
from promptboard.runtime.draft import (
    RequestDraft,
    adapt_to_model,
    build_request,
    make_draft,
    reasoning_tokens,
)
from promptboard.runtime.scope import current_scope
from promptboard.runtime.stream import StreamEmitter
from promptboard.runtime.toolbox import run_tools
from promptboard.runtime.written_calls import with_written_calls
from promptboard.tracing.timeline import Timeline

# Another try or another model would reach the same limit, and a refusal must not be bypassed.
FINAL_ERRORS = (TruncatedError, RefusalError, StepLimitError)

_log = logging.getLogger("promptboard")


class Conversation:
    """The messages of one call. If a model fails, the next one continues from the same place."""

    def __init__(
        self,
        compiled: CompiledPrompt,
        arguments: Mapping[str, Any],
        emitter: StreamEmitter | None,
        timeline: Timeline | None = None,
    ) -> None:
        self.compiled, self.arguments, self.emitter = compiled, arguments, emitter
        self.input_filter, self._timeline = compiled.input_filter(), timeline
        # What the last request was made of.
        self.sent: RequestDraft | None = None
        self.window = ContextWindow(compiled, compiled.history_in(arguments))
        self.messages: list[Message] = []
        self.replies: list[Reply] = []
        self.left_out: tuple[str, ...] = ()
        self.replaced: tuple[str, ...] = ()
        self.rejected = self._steps = 0

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for reply in self.replies for each in reply.warnings))

    @property
    def has_streamed(self) -> bool:
        return bool(self.emitter and self.emitter.has_emitted)

    def add_answer(self, text: str) -> None:
        """Add an answer that no model wrote."""
        self.messages.append(Message("assistant", text))
        if self.emitter:
            self.emitter.begin()
            self.emitter.end(text)

    def prepare(self) -> None:
        self.arguments = self.input_filter.arguments(self.compiled.inputs, self.arguments)
        self.draft = make_draft(self.compiled, self.arguments)
        self.replaced = self.draft.replaced

    async def answer(self, backend: Backend, share: float = 1, deadline: float = math.inf) -> Any:
        """``share`` is the part of the time until ``deadline`` that this model gets for each step."""
        compiled, emitter = self.compiled, self.emitter
        corrections: tuple[Message, ...] = ()
        tries, problem, start_by = 0, "", _first_token_deadline(share, deadline)
        while True:
            try:
                draft = adapt_to_model(compiled, self.draft, backend.name, again=bool(corrections))
                draft = await self.window.fit(draft, corrections, partial(self._summarize, backend, start_by))
            except BudgetError:
                if not corrections:
                    raise
                break
            request = build_request(compiled, draft, emitter.feed if emitter else None, start_by, deadline)
            self.sent, self.left_out = draft, draft.left_out
            if emitter:
                emitter.begin()
            self.replies.append(reply := await backend.complete(request))
            self.messages = [*request.messages, reply.message()]
            if emitter:
                emitter.end(reply.text)
            try:
                if request.tools and not reply.tool_calls and reply.finish == "stop":
                    reply = self._with_written_calls(reply)
                if not reply.tool_calls or reply.finish != "stop":
                    output = await self._accept(reply)
                    if emitter:
                        emitter.settle(reply.text, output)
                    return output
                await self._run_tool_calls(reply)
                corrections, start_by = (), _first_token_deadline(share, deadline)
                continue
            except OutputError as error:
                self._reject(problem := error_message(error))
                if isinstance(error, FINAL_ERRORS):
                    raise
            if (tries := tries + 1) > compiled.reasks:
                break
            # Some providers reject a conversation that contains an empty message.
            if reply.text.strip():
                corrections += (reply.message(),)
            corrections += (Message("user", compiled.words.again.format(problem)),)
        text = self.replies[-1].text
        raise OutputError(
            trn(
                "{prompt}: no valid output in {count} try: {problem}",
                "{prompt}: no valid output in {count} tries: {problem}",
                tries,
                prompt=compiled.name,
                problem=problem,
            ),
            text,
        )

    def _with_written_calls(self, reply: Reply) -> Reply:
        if self.compiled.output_resembles_call and list(whole_json(reply.text)):
            return reply
        reply = with_written_calls(reply, self.window.tools, is_text=self.compiled.output.is_text)
        if reply.tool_calls and self.emitter:
            self.emitter.begin(tr("that was a tool call"))
        return reply

    async def _run_tool_calls(self, reply: Reply) -> None:
        self._steps += 1
        if self._steps >= self.compiled.max_steps:
            earlier = {(call.name, call.arguments) for each in self.window.steps for call in each.tool_calls}
            repeats = all((call.name, call.arguments) in earlier for call in reply.tool_calls)
            advice = (
                tr("They repeat earlier ones: check what the tools return, or try another model.")
                if repeats
                else tr("Raise max_steps.")
            )
            raise StepLimitError(
                tr(
                    "{prompt} was still calling tools after {steps} replies, and its last calls were not "
                    "run. {advice}",
                    prompt=self.compiled.name,
                    steps=self._steps,
                    advice=advice,
                ),
                reply.text,
            )
        if self.emitter:
            self.emitter.begin()
        emit = self.emitter.emit if self.emitter else None
        results = await run_tools(
            reply.tool_calls, self.window.tools, self.arguments, self.input_filter, emit, self._timeline
        )
        self.window.steps += [reply.message(), *results]

    async def _summarize(self, backend: Backend, start_by: float, transcript: str, tokens: int) -> str:
        try:
            if callable(self.compiled.summarize):
                return str(await invoke(self.compiled.summarize, transcript) or "")
            task = Message("system", self.compiled.words.summarize.format(tokens // 2))
            messages = (task, Message("user", delimit({"conversation": transcript})))
            limit = 2 * tokens + reasoning_tokens(self.compiled, backend.name)
            settings = {**self.compiled.settings, "max_tokens": limit}
            reply = await backend.complete(
                Request(messages, None, settings, first_token_deadline=start_by, deadline=start_by)
            )
        except (ProviderError, OutputError) as error:
            _log.warning("%s continues without a summary: %s", self.compiled.name, error)
            return ""
        self.replies.append(reply)
        return "" if reply.finish == "refusal" else without_thinking(reply.text).strip()

    def _reject(self, reason: str) -> None:
        self.rejected += 1
        if self._timeline:
            self._timeline.reject_reply(reason)
        if harness := current_scope().harness:
            harness.rejected(reason)
        if self.emitter:
            self.emitter.begin(reason)

    async def _accept(self, reply: Reply) -> Any:
        compiled = self.compiled
        if reply.finish == "length":
            sentences = [
                tr("{prompt}: the reply was cut off at the token limit.", prompt=compiled.name),
                "" if reply.text.strip() else tr("The model may have spent it all on reasoning."),
                tr("Raise max_tokens."),
            ]
            raise TruncatedError(paragraph(sentences), reply.text)
        if reply.finish == "refusal":
            raise RefusalError(
                paragraph(
                    [tr("{prompt}: the model declined to answer.", prompt=compiled.name), reply.text.rstrip()]
                ),
                reply.text,
            )
        output = compiled.output.parse(reply.text)
        if compiled.check is None:
            return output
        try:
            verdict = await compiled.check(self.arguments, output)
        except (ValueError, AssertionError) as error:
            verdict = str(error) or False
        if verdict is None or verdict == "" or (not isinstance(verdict, str) and verdict):
            return output
        reason = (
            verdict
            if isinstance(verdict, str)
            else tr("it fails the check {name}", name=name_of(compiled.check.function))
        )
        raise OutputError(reason, reply.text)


def _first_token_deadline(share: float, deadline: float) -> float:
    if share == 1:
        return deadline
    now = time.monotonic()
    return now + (deadline - now) * share
