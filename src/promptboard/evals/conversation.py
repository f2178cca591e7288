"""Hold a case's conversation with a target, on the target's real replies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import error_message, tr
from promptboard.core.jsondata import as_text, plain
from promptboard.datasets.case import Case
from promptboard.errors import OutputError, ProviderError
from promptboard.evals.attempts import Attempt, attempt
from promptboard.evals.meter import Stopped
from promptboard.evals.metrics.metric import TrialOutput
from promptboard.evals.metrics.tools import call_text
from promptboard.evals.plan import Plan
from promptboard.evals.recorder import Recorder
from promptboard.evals.simulated_user import next_message
from promptboard.runtime.dialogue import ChatDialogue, Dialogue, chat_parameters
from promptboard.runtime.steps import called_tools
from promptboard.runtime.target import Target


async def converse(
    plan: Plan,
    case: Case,
    recorder: Recorder,
    as_user: Callable[[], AbstractContextManager[None]],
    *,
    dry: bool,
) -> list[Attempt]:
    """The written turns, and then a simulated user's, who speaks inside ``as_user``.

    A wrong answer doesn't end it, but one that can't be used or never came does.
    """
    dialogue, attempts = _dialogue_with(plan.target), list[Attempt]()

    async def take(turn: Case) -> bool:
        found = await attempt(plan, turn, dialogue.say, recorder)
        attempts.append(replace(found, outcome=replace(found.outcome, state=dialogue.state)))
        return found.status == "ok"

    for turn in case.turns:
        # A dry run gets no replies, and goes on in order to count the calls.
        if not await take(turn) and not dry:
            return attempts
    if not (user := case.user):
        return attempts
    while len(attempts) < user.max_turns:
        last = attempts[-1].case if attempts else case
        if dialogue.inputs_for("", last.inputs) is None:
            break
        try:
            with as_user():
                message = await next_message(user, transcript(plan.target, attempts))
        except (OutputError, ProviderError, Stopped) as error:
            return [*attempts, _no_turn(case, isinstance(error, Stopped), error_message(error))]
        if not message:
            break
        if recorder.observation:
            recorder.observation.user_messages.append(message)
        if not await take(_turn_saying(case, last, message, dialogue)):
            return attempts
    if not attempts:
        return [_no_turn(case, False, tr("it had no first message, or the target takes none"))]
    final, ending = attempts[-1].case, case.turn({}, is_last=True)
    final = replace(
        final, answers={**final.answers, **ending.answers}, columns={**ending.columns, **final.columns}
    )
    return [*attempts[:-1], replace(attempts[-1], case=final)]


def _dialogue_with(target: Target) -> Dialogue:
    if not target.is_flow:
        return ChatDialogue(target)
    from promptboard.flows.target import FlowDialogue, FlowTarget

    assert isinstance(target, FlowTarget)
    return FlowDialogue(target)


def _turn_saying(case: Case, last: Case, message: str, dialogue: Dialogue) -> Case:
    turn = case.turn(dialogue.inputs_for(message, last.inputs) or {})
    return replace(turn, columns={**turn.columns, **last.stand_in_columns})


def _no_turn(case: Case, is_stopped: bool, reason: str) -> Attempt:
    """The simulated user's failure is not the target's."""
    blank = TrialOutput(None, None, "", (), None, cost=0.0)
    error = reason if is_stopped else tr("The simulated user failed: {reason}", reason=reason)
    return Attempt(case.turn({}), "skipped" if is_stopped else "error", error, blank, [])


def transcript(target: Target, attempts: Sequence[Attempt], *, with_tools: bool = False) -> str:
    """For a model to read. The user sees no tool calls, and a judge does."""
    name, lines = "" if target.is_flow else chat_parameters(target).message, []
    for each in attempts:
        said = each.case.inputs[name] if name in each.case.inputs else plain(each.case.inputs)
        lines.append(f"User: {_indented(said)}")
        for step in called_tools(each.outcome.steps) if with_tools else ():
            lines.append(f"Tool: {_indented(f'{call_text(step)} -> {step.result}')}")
        lines.append(f"Assistant: {_indented(each.outcome.data)}")
    return "\n".join(lines)


def _indented(value: Any) -> str:
    """So that no reply can pass for another speaker's line."""
    return "\n  ".join(as_text(value).splitlines())


async def replay_turns(
    target: Target, case: Case, begin: Callable[[Case], None], said: Sequence[str]
) -> list[Any]:
    """The outputs of the written turns, and then of what a simulated user once ``said``."""
    dialogue, outputs, turn = _dialogue_with(target), [], case
    for turn in case.turns:
        begin(turn)
        outputs.append([await dialogue.say(turn.inputs), dialogue.state])
    for message in said:
        begin(turn := _turn_saying(case, turn, message, dialogue))
        outputs.append([await dialogue.say(turn.inputs), dialogue.state])
    return outputs
