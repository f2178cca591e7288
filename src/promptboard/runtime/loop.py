"""The exchange with one model: ask, read, check, and ask again if need be."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.errors import BudgetError, OutputError, RefusalError, TruncatedError
from promptboard.messages import Backend, Message, Reply
from promptboard.runtime.budget import fit
from promptboard.runtime.callbacks import name_of
from promptboard.runtime.plan import Draft, Plan
from promptboard.runtime.scope import current_scope
from promptboard.runtime.stream import Narrator


@dataclass
class Exchange:
    """A call's conversation. It outlives a model that fails, so the next one takes up where it was."""

    plan: Plan
    arguments: Mapping[str, Any]
    draft: Draft
    narrator: Narrator | None
    messages: list[Message] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    left_out: tuple[str, ...] = ()
    rejected: int = 0

    async def answer(self, backend: Backend, patience: float = math.inf, deadline: float = math.inf) -> Any:
        plan, narrator = self.plan, self.narrator
        corrections: tuple[Message, ...] = ()
        tries, problem = 0, ""
        while True:
            try:
                fitted = fit(
                    plan,
                    replace(self.draft, steps=self.draft.steps + corrections) if corrections else self.draft,
                )
            except BudgetError:
                if not corrections:
                    raise
                break
            request = plan.request(fitted, narrator.hear if narrator else None, patience, deadline)
            self.left_out = fitted.left_out
            if narrator:
                narrator.begin()
            self.replies.append(reply := await backend.complete(request))
            self.messages = [*request.messages, reply.message()]
            if narrator:
                narrator.end(reply.text)
            try:
                return await self._accept(reply)
            except OutputError as error:
                self._reject(problem := str(error))
                if isinstance(error, TruncatedError | RefusalError):
                    raise
            if (tries := tries + 1) > plan.reasks:
                break
            # Some providers turn down a conversation that holds an empty message.
            said = [reply.message()] if reply.text.strip() else []
            corrections = (*corrections, *said, Message("user", plan.words.again.format(problem)))
        count = f"{tries} {'try' if tries == 1 else 'tries'}"
        raise OutputError(f"{plan.name}: no valid output in {count}: {problem}", self.replies[-1].text)

    def _reject(self, reason: str) -> None:
        self.rejected += 1
        if harness := current_scope().harness:
            harness.rejected(reason)
        if self.narrator:
            self.narrator.begin(reason)

    async def _accept(self, reply: Reply) -> Any:
        plan = self.plan
        if reply.finish == "length":
            raise TruncatedError(
                f"{plan.name}: the reply was cut off at the token limit. Raise max_tokens.", reply.text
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
