"""One call: ask, read, check, and ask again if need be."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

from promptboard.errors import OutputError, ProviderError, RefusalError, TruncatedError
from promptboard.messages import Backend, Message, Reply, Request, Usage, total_cost
from promptboard.models.model import Model
from promptboard.resilience.retry import Retrying
from promptboard.runtime.plan import Plan
from promptboard.runtime.scope import current_scope

R_co = TypeVar("R_co", covariant=True)

DEFAULT_REASKS = 2


@dataclass(frozen=True)
class Result(Generic[R_co]):
    """An output, and how it came about.

    ``messages`` is the whole exchange, ending with the accepted reply. ``usage`` and ``cost`` (US
    dollars, None if unknown) cover every reply. ``latency`` is in seconds. ``degraded`` is None when
    the first model answered.
    """

    output: R_co
    messages: list[Message] = field(repr=False)
    usage: Usage
    cost: float | None
    latency: float
    model: str
    degraded: Literal["model"] | None
    id: str


async def call(plan: Plan, own_models: tuple[Model, ...], arguments: Mapping[str, Any]) -> Result[Any]:
    started, scope = time.perf_counter(), current_scope()
    models = scope.chain(own_models)[: 1 if scope.harness else None]
    computed = await plan.computed(arguments) if plan.has_functions else {}
    request = plan.request(plan.parts(arguments, computed), plan.data(arguments))
    replies: list[Reply] = []
    for position, model in enumerate(models):
        backend = scope.harness.connect(model) if scope.harness else Retrying(model.connect())
        try:
            output, messages = await _converse(plan, backend, request, arguments, replies)
            break
        except (ProviderError, OutputError):
            if position == len(models) - 1:
                raise
    usage, cost = sum((each.usage for each in replies), Usage()), total_cost(each.cost for each in replies)
    latency = time.perf_counter() - started
    return Result(
        output,
        messages,
        usage,
        cost,
        latency,
        backend.name,
        "model" if position else None,
        os.urandom(16).hex(),
    )


async def _converse(
    plan: Plan, backend: Backend, request: Request, arguments: Mapping[str, Any], replies: list[Reply]
) -> tuple[Any, list[Message]]:
    tries = 1 + plan.definition.options.get("reasks", DEFAULT_REASKS)
    for _ in range(tries):
        replies.append(reply := await backend.complete(request))
        said = (*request.messages, Message("assistant", reply.text))
        try:
            return await _accept(plan, reply, arguments), list(said)
        except OutputError as error:
            if harness := current_scope().harness:
                harness.rejected(str(error))
            if isinstance(error, TruncatedError | RefusalError):
                raise
            problem = str(error)
        # Some providers turn down a conversation that holds an empty message.
        said = said if reply.text.strip() else request.messages
        request = replace(request, messages=(*said, Message("user", plan.words.again.format(problem))))
    raise OutputError(
        f"{plan.name}: no valid output in {tries} {'try' if tries == 1 else 'tries'}: {problem}", reply.text
    )


async def _accept(plan: Plan, reply: Reply, arguments: Mapping[str, Any]) -> Any:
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
        verdict = await plan.check(arguments, output)
    except (ValueError, AssertionError) as error:
        verdict = str(error) or False
    if verdict is None or verdict == "" or (not isinstance(verdict, str) and verdict):
        return output
    raise OutputError(verdict if isinstance(verdict, str) else _complaint(plan), reply.text)


def _complaint(plan: Plan) -> str:
    assert plan.check
    return f"it fails the check {getattr(plan.check.function, '__name__', '')}".strip()
