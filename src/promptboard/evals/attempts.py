"""Ask a target one thing, and say what became of it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from promptboard.capture.hooks import listening
from promptboard.core.concurrency import Abandoned
from promptboard.core.credentials import mask_secrets, secrets_in
from promptboard.core.i18n import error_message, error_with_type
from promptboard.core.messages import total_cost
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError, FlowError, GuardError, OutputError, ProviderError, StoreError
from promptboard.evals.meter import Stopped
from promptboard.evals.metrics.metric import TrialOutput
from promptboard.evals.plan import Plan
from promptboard.evals.recorder import Recorder
from promptboard.evals.results import Status, total_latency
from promptboard.evals.sdk_steps import context_of
from promptboard.models.providers.connection import causes_of
from promptboard.runtime.scope import scoped
from promptboard.runtime.steps import called_tools, retrieved_texts
from promptboard.runtime.trial_inputs import tracked
from promptboard.store.replies import StoredReply

_PARSING_ERRORS = (ValueError, LookupError, TypeError, AttributeError, AssertionError)

Ask = Callable[[Mapping[str, Any]], Awaitable[Any]]


@dataclass(frozen=True, slots=True)
class Attempt:
    """A case or one of its turns, before it is scored. ``received`` are the replies that it took."""

    case: Case
    status: Status
    error: str
    outcome: TrialOutput
    received: list[StoredReply]

    def as_error(self, error: str) -> Attempt:
        return replace(
            self, status="error", error=error, outcome=replace(self.outcome, output=None, data=None)
        )


async def attempt(plan: Plan, case: Case, ask: Ask, recorder: Recorder) -> Attempt:
    """The recorder may have served earlier turns."""
    recorder.begin(case)
    replies, steps, rejections = len(recorder.received), len(recorder.steps), len(recorder.rejections)
    seen, began, started = recorder.observation, time.time(), time.perf_counter()
    with scoped(models=plan.models, harness=recorder), listening(recorder) if seen else nullcontext():
        status, output, error = await _call(ask, case, recorder)
    seconds, received = time.perf_counter() - started, recorder.received[replies:]
    # A function that called no prompt may have called a model in a way that can't be seen.
    unseen = seen and (seen.unseen or not (seen.calls or plan.target.is_flow))
    latency = total_latency(each.latency for each in received)
    if latency is not None and (unseen or not received):
        latency += max(0, seconds - sum(each.latency or 0 for each in received if each.created >= began))
    outcome = TrialOutput(
        output,
        plan.target.data(output) if status == "ok" else None,
        received[-1].reply.text if received else "",
        recorder.rejections[rejections:],
        plan.target.output,
        [each.name for each in called_tools(recorder.steps[steps:])],
        cost=None if unseen else total_cost(each.reply.cost for each in received),
        latency=latency,
        messages=recorder.messages,
        is_from_prompt=plan.target.prompt is not None,
        steps=recorder.steps[steps:],
        has_all_steps=recorder.has_all_steps and not (seen and seen.unseen),
        parameters=recorder.parameters,
        retrieved=[
            *retrieved_texts(recorder.steps),
            *(context_of(seen.calls) if seen and plan.reads_context else ()),
        ],
    )
    return Attempt(case, status, error, outcome, received)


async def _call(ask: Ask, case: Case, recorder: Recorder) -> tuple[Status, Any, str]:
    failure: BaseException | None = None
    try:
        with tracked(case.inputs) if recorder.observation else nullcontext(case.inputs) as inputs:
            output = await ask(inputs)
    except (ConfigError, StoreError):
        raise
    except (Exception, SystemExit, Abandoned, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        failure = error
    if recorder.fatal:
        raise recorder.fatal
    # An outage is not a wrong answer, even if the user's code caught it and answered in its own way.
    if (failure := recorder.failure or failure) is None:
        return "ok", output, ""
    if isinstance(failure, Stopped | ProviderError):
        return "skipped" if isinstance(failure, Stopped) else "error", None, error_message(failure)
    for cause in (failure, failure.__cause__, failure.__context__):
        if isinstance(cause, OutputError | GuardError):
            return "invalid", None, error_message(cause)
    # An earlier answer took the flow to a state that the conversation didn't expect.
    if isinstance(failure, FlowError) and failure.code == "STEP_NOT_ALLOWED":
        return "invalid", None, error_message(failure)
    status: Status = "invalid" if _rejects_reply(failure, recorder) else "error"
    sent = recorder.observation.secrets if recorder.observation else ()
    return status, None, mask_secrets(error_with_type(failure), secrets_in(*sent))


def _rejects_reply(failure: BaseException, recorder: Recorder) -> bool:
    """Whether the application's own parsing failed on a reply, as our contracts' does with an OutputError."""
    calls = recorder.observation.calls if recorder.observation else []
    if not calls or calls[-1].caller or not (reply := calls[-1].reply):
        return False
    causes = causes_of(failure)
    if any(isinstance(each, OSError) for each in causes):
        return False
    return reply.finish != "stop" or any(isinstance(each, _PARSING_ERRORS) for each in causes)
