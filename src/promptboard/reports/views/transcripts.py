"""A trial's steps and turns, as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from promptboard.core.i18n import join_messages, tr
from promptboard.evals.metrics.tools import call_text
from promptboard.evals.results import Trial
from promptboard.reports import text
from promptboard.reports.blocks import TurnEntry
from promptboard.runtime.steps import TrialStep

MAX_STEPS = 50


def step_texts(steps: Sequence[TrialStep]) -> Iterator[tuple[str, str]]:
    """A label and a text for each."""
    for number, step in enumerate(steps[:MAX_STEPS], 1):
        yield tr("Step {number}", number=number), step_text(step)
    if rest := text.overflow(len(steps), MAX_STEPS):
        yield tr("Steps"), rest


def step_text(step: TrialStep) -> str:
    if step.kind == "retrieval":
        return "\n".join([call_text(step), *(f"→ {each}" for each in step.passages or [tr("nothing found")])])
    lines = [tr("{call}, not run", call=call_text(step)) if step.refused else call_text(step)]
    return "\n".join(lines if step.result is None else [*lines, f"→ {step.result}"])


def said_in(turn: Trial, before: Trial | None) -> str:
    """Its inputs, without those that were carried over from the turn before."""
    old = before.case.inputs if before else {}
    new = {name: e for name, e in turn.case.inputs.items() if name not in old or old[name] != e}
    new = new or dict(turn.case.inputs)
    if len(new) == 1:
        return text.stringify(*new.values())
    return "\n".join(f"{name}: {text.stringify(each)}" for name, each in new.items())


def turn_entries(trial: Trial, limit: int) -> list[TurnEntry]:
    entries = []
    for number, (before, turn) in enumerate(zip([None, *trial.turns], trial.turns, strict=False), 1):
        remarks = [tr("state: {state}", state=turn.state)] if turn.state else []
        if turn.case.answers:
            remarks.append(tr("expected: {value}", value=text.compact(turn.case.expected)))
        for name, score in turn.scores.items() if turn.status == "ok" else ():
            remarks.append(
                join_messages(tr(": "), filter(None, [f"{name} {text.score(score)}", turn.notes.get(name)]))
            )
        entries.append(
            TurnEntry(
                said=text.clip(said_in(turn, before), limit),
                steps=[text.clip(step_text(each), limit) for each in turn.steps[:MAX_STEPS]],
                answer=text.clip(text.stringify(turn.answer), limit) if turn.is_answered else "",
                remarks=text.clip(" · ".join(filter(None, [*remarks, turn.error])), limit),
                is_first_failure=number == trial.failed_turn,
            )
        )
    return entries


def focus_of(trial: Trial) -> Trial:
    """The turn that failed first, or else the trial itself."""
    return trial.turns[trial.failed_turn - 1] if trial.failed_turn else trial
