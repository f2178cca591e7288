"""The exchange with one model: ask, run its tools, read, check, and ask again if need be."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from promptboard.core.concurrency import invoke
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
from promptboard.prompts.contracts.extract import whole, without_thinking
from promptboard.prompts.layout import delimit
from promptboard.runtime.context_window import Course
from promptboard.runtime.draft import drafted, for_model, reasoning_tokens, request_of
from promptboard.runtime.scope import current_scope
from promptboard.runtime.stream import Narrator
from promptboard.runtime.toolbox import run_tools
from promptboard.runtime.written_calls import with_written_calls

# Another try or another model would meet the same limit, and a refusal is not for shopping around.
FINAL = (TruncatedError, RefusalError, StepLimitError)

_log = logging.getLogger("promptboard")


class Exchange:
    """A call's conversation. It outlives a model that fails, so the next one takes up where it was."""

    def __init__(self, plan: CompiledPrompt, arguments: Mapping[str, Any], narrator: Narrator | None) -> None:
        self.plan, self.arguments, self.narrator = plan, arguments, narrator
        self.screen, self.course = plan.screen(), Course(plan, plan.history_in(arguments))
        self.messages: list[Message] = []
        self.replies: list[Reply] = []
        self.left_out: tuple[str, ...] = ()
        self.replaced: tuple[str, ...] = ()
        self.rejected = self._steps = 0

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for reply in self.replies for each in reply.warnings))

    def open(self) -> None:
        self.arguments = self.screen.arguments(self.plan.inputs, self.arguments)
        self.draft = drafted(self.plan, self.arguments)
        self.replaced = self.draft.replaced

    async def answer(self, backend: Backend, share: float = 1, deadline: float = math.inf) -> Any:
        """``share`` is the part of the time until ``deadline`` that this model gets for each step."""
        plan, narrator = self.plan, self.narrator
        corrections: tuple[Message, ...] = ()
        tries, problem, patience = 0, "", _patience(share, deadline)
        while True:
            try:
                draft = for_model(plan, self.draft, backend.name, again=bool(corrections))
                view = await self.course.view(draft, corrections, partial(self._summary, backend, patience))
            except BudgetError:
                if not corrections:
                    raise
                break
            request = request_of(plan, view, narrator.hear if narrator else None, patience, deadline)
            self.left_out = view.left_out
            if narrator:
                narrator.begin()
            self.replies.append(reply := await backend.complete(request))
            self.messages = [*request.messages, reply.message()]
            if narrator:
                narrator.end(reply.text)
            try:
                if request.tools and not reply.tool_calls and reply.finish == "stop":
                    reply = self._with_written_calls(reply)
                if not reply.tool_calls or reply.finish != "stop":
                    return await self._accept(reply)
                await self._step(reply)
                corrections, patience = (), _patience(share, deadline)
                continue
            except OutputError as error:
                self._reject(problem := str(error))
                if isinstance(error, FINAL):
                    raise
            if (tries := tries + 1) > plan.reasks:
                break
            # Some providers turn down a conversation that holds an empty message.
            said = [reply.message()] if reply.text.strip() else []
            corrections = (*corrections, *said, Message("user", plan.words.again.format(problem)))
        count = f"{tries} {'try' if tries == 1 else 'tries'}"
        raise OutputError(f"{plan.name}: no valid output in {count}: {problem}", self.replies[-1].text)

    def _with_written_calls(self, reply: Reply) -> Reply:
        if self.plan.output_resembles_call and list(whole(reply.text)):
            return reply
        reply = with_written_calls(reply, self.course.tools, is_text=self.plan.output.is_text)
        if reply.tool_calls and self.narrator:
            self.narrator.begin("that was a tool call")
        return reply

    async def _step(self, reply: Reply) -> None:
        self._steps += 1
        if self._steps >= self.plan.max_steps:
            earlier = {(call.name, call.arguments) for each in self.course.steps for call in each.tool_calls}
            repeats = all((call.name, call.arguments) in earlier for call in reply.tool_calls)
            advice = (
                "They repeat earlier ones: check what the tools return, or try another model."
                if repeats
                else "Raise max_steps."
            )
            raise StepLimitError(
                f"{self.plan.name} was still calling tools after {self._steps} replies, and its last calls "
                f"were not run. {advice}",
                reply.text,
            )
        if self.narrator:
            self.narrator.begin()
        emit = self.narrator.emit if self.narrator else None
        results = await run_tools(reply.tool_calls, self.course.tools, self.arguments, self.screen, emit)
        self.course.steps += [reply.message(), *results]

    async def _summary(self, backend: Backend, patience: float, transcript: str, tokens: int) -> str:
        try:
            if callable(self.plan.summarize):
                return str(await invoke(self.plan.summarize, transcript) or "")
            task = Message("system", self.plan.words.summarize.format(tokens // 2))
            messages = (task, Message("user", delimit({"conversation": transcript})))
            limit = 2 * tokens + reasoning_tokens(self.plan, backend.name)
            settings = {**self.plan.settings, "max_tokens": limit}
            reply = await backend.complete(
                Request(messages, None, settings, patience=patience, deadline=patience)
            )
        except (ProviderError, OutputError) as error:
            _log.warning("%s goes on without a summary: %s", self.plan.name, error)
            return ""
        self.replies.append(reply)
        return "" if reply.finish == "refusal" else without_thinking(reply.text, prose=True).strip()

    def _reject(self, reason: str) -> None:
        self.rejected += 1
        if harness := current_scope().harness:
            harness.rejected(reason)
        if self.narrator:
            self.narrator.begin(reason)

    async def _accept(self, reply: Reply) -> Any:
        plan = self.plan
        if reply.finish == "length":
            hint = "" if reply.text.strip() else " The model may have spent it all on reasoning."
            raise TruncatedError(
                f"{plan.name}: the reply was cut off at the token limit.{hint} Raise max_tokens.", reply.text
            )
        if reply.finish == "refusal":
            raise RefusalError(f"{plan.name}: the model declined to answer. {reply.text}".strip(), reply.text)
        output = plan.output.parse(reply.text)
        if plan.check is None:
            return output
        try:
            verdict = await plan.check(self.arguments, output)
        except (ValueError, AssertionError) as error:
            verdict = str(error) or False
        if verdict is None or verdict == "" or (not isinstance(verdict, str) and verdict):
            return output
        complaint = (
            verdict if isinstance(verdict, str) else f"it fails the check {name_of(plan.check.function)}"
        )
        raise OutputError(complaint, reply.text)


def _patience(share: float, deadline: float) -> float:
    return deadline if share == 1 else (now := time.monotonic()) + (deadline - now) * share
