"""From a case's attempts to its scored trial."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Usage, total_cost
from promptboard.core.process import owns_process
from promptboard.datasets.case import WHOLE_COLUMNS, Case
from promptboard.evals.attempts import Attempt
from promptboard.evals.conversation import transcript
from promptboard.evals.metrics.equality import ABSENT
from promptboard.evals.metrics.metric import NO_CLAIM, Scorer, TrialOutput, text_of
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial, total_latency
from promptboard.evals.simulated_user import GOAL
from promptboard.evals.thresholds import Thresholds
from promptboard.runtime.steps import TrialStep

# In characters, for each result and passage that a trial keeps. Metrics see them whole.
MAX_STEP_TEXT = 20_000
_OF_THE_WHOLE = (*WHOLE_COLUMNS, GOAL)

# A score and its note. None where no metric may run, as in a dry run.
Apply = Callable[[Scorer, Case, TrialOutput], Awaitable[tuple[float | None, str]]]
# Most trials of a large run have the same scores, and hold one dict between them.
_shared: Callable[[tuple[Any, ...]], dict[str, Any]] = lru_cache(1024)(dict)
# So do those with the same usage or cost, or the same short answer.
_equal: Callable[[Any], Any] = lru_cache(1024, typed=True)(lambda value: value)
_shared_labels: Callable[[tuple[Any, ...]], dict[str, Any]] = lru_cache(1024)(dict)
_SHORT = 200


async def trial_of(
    plan: Plan, attempt: Attempt, repeat: int, apply: Apply | None, *, is_turn: bool = False
) -> Trial:
    case, status, outcome, received = attempt.case, attempt.status, attempt.outcome, attempt.received
    scorers = [
        each
        for each in plan.scorers
        if each.applies(case) and not (is_turn and _is_of_the_whole(each) and each.name not in case.columns)
    ]
    scores, notes = {each.name: each.worst if status == "invalid" else None for each in scorers}, {}
    for scorer in scorers if apply and status == "ok" else ():
        assert apply
        scores[scorer.name], notes[scorer.name] = await apply(scorer, case, outcome)
    return Trial(
        case=case,
        repeat=repeat,
        status=status,
        output=_shared_output(outcome.data) if owns_process.get() else outcome.data,
        reply=_equal(outcome.reply) if len(outcome.reply) <= _SHORT else outcome.reply,
        error=attempt.error,
        scores=_shared(tuple(scores.items())),
        notes=_shared(tuple(pair for pair in notes.items() if pair[1])),
        usage=_equal(sum((each.reply.usage for each in received), Usage())),
        cost=_equal(outcome.cost),
        latency=outcome.latency,
        replied=min((each.created for each in received), default=None),
        tools=tuple(outcome.tools),
        whole_reply=not received or received[-1].reply.finish not in ("refusal", "length"),
        fields=_shared(tuple(_fields(plan, attempt).items())),
        steps=tuple(map(_clipped, outcome.steps)),
        state=outcome.state,
    )


def _shared_output(data: Any) -> Any:
    """Only for a command, as a program may change its trials' outputs. No numbers, as 1 equals True."""
    is_labels = isinstance(data, dict) and all(
        each is None or isinstance(each, bool) or (isinstance(each, str) and len(each) <= _SHORT)
        for each in data.values()
    )
    return _shared_labels(tuple(data.items())) if is_labels and data else data


def _is_of_the_whole(scorer: Scorer) -> bool:
    return scorer.name in _OF_THE_WHOLE and scorer.metric is scorer.builtin


def _fields(plan: Plan, attempt: Attempt) -> Mapping[str, float | None]:
    if not (comparer := plan.breakdown.comparer) or not plan.breakdown.paths:
        return {}
    if attempt.case.is_rejected:
        return dict.fromkeys(plan.breakdown.paths)
    fields = comparer.match(
        attempt.case.answers, attempt.outcome.data if attempt.status == "ok" else ABSENT
    ).fields
    return fields if attempt.status in ("ok", "invalid") else dict.fromkeys(fields)


def _clipped(step: TrialStep) -> TrialStep:
    passages = tuple(each[:MAX_STEP_TEXT] for each in step.passages)
    return replace(step, result=step.result and step.result[:MAX_STEP_TEXT], passages=passages)


async def conversation_trial(
    plan: Plan, case: Case, attempts: Sequence[Attempt], repeat: int, apply: Apply | None
) -> Trial:
    """Each metric's score is that of the worst turn, or of the whole if that is worse."""
    turns = [await trial_of(plan, each, repeat, apply, is_turn=True) for each in attempts]
    last, scores, notes = turns[-1], dict[str, float | None](), dict[str, str]()
    for scorer in (each for each in plan.scorers if each.applies(case)):
        name = scorer.name
        if last.status != "ok" or not apply:
            scores[name] = scorer.worst if last.status == "invalid" else None
            continue
        found = [
            (turn.scores[name], _in_turn(number, turn.notes.get(name, "")))
            for number, turn in enumerate(turns, 1)
            if name in turn.scores and turn.notes.get(name) != tr(NO_CLAIM)
        ]
        if _is_of_the_whole(scorer) and scorer.applies(replace(case, turns=())):
            found.append(await apply(scorer, case, _whole_outcome(plan, attempts, scorer)))
        scores[name], note = _worst(scorer, found or [(None, tr(NO_CLAIM))])
        if note and scores[name] != 1 - scorer.worst:
            notes[name] = note

    thresholds = Thresholds(plan.scorers, {gate.name: gate.threshold for gate in plan.gates})
    paths = dict.fromkeys(
        path for each in (*case.turns, *(e.case for e in turns)) for path in _paths(plan, each)
    )
    return replace(
        last,
        case=case,
        error=last.error and _in_turn(len(turns), last.error),
        scores=scores,
        notes=notes,
        usage=sum((each.usage for each in turns), Usage()),
        cost=total_cost(each.cost for each in turns),
        latency=total_latency(each.latency for each in turns),
        replied=min((each.replied for each in turns if each.replied), default=None),
        tools=tuple(name for each in turns for name in each.tools),
        whole_reply=all(each.whole_reply for each in turns),
        fields={path: _worst_field(path, turns) for path in paths},
        steps=tuple(step for each in turns for step in each.steps),
        turns=tuple(turns),
        failed_turn=next((n for n, each in enumerate(turns, 1) if thresholds.passes(each) is False), None),
    )


def _in_turn(number: int, note: str) -> str:
    return (
        tr("turn {number}: {note}", number=number, note=note) if note else tr("turn {number}", number=number)
    )


def _worst(scorer: Scorer, found: Sequence[tuple[float | None, str]]) -> tuple[float | None, str]:
    """A missing score could be the worst one, unless another already is."""

    def rank(pair: tuple[float | None, str]) -> float:
        return 1e-9 if pair[0] is None else abs(pair[0] - scorer.worst)

    return min(found, key=rank)


def _whole_outcome(plan: Plan, attempts: Sequence[Attempt], scorer: Scorer) -> TrialOutput:
    """A judge that rules on the conversation reads both sides. Items are looked for in the replies alone."""
    outcomes = [each.outcome for each in attempts]
    text = "\n\n".join(text_of(each.data) for each in outcomes)
    if scorer.name in ("rubric", GOAL):
        text = transcript(plan.target, attempts, with_tools=True)
    steps = [step for each in outcomes for step in each.steps]
    return replace(outcomes[-1], output=text, data=text, contract=None, steps=steps)


def _paths(plan: Plan, turn: Case) -> Mapping[str, float]:
    return plan.breakdown.comparer.match(turn.answers).fields if plan.breakdown.comparer else {}


def _worst_field(path: str, turns: Sequence[Trial]) -> float | None:
    if turns[-1].status != "ok":
        return 0 if turns[-1].status == "invalid" else None
    return min(each.fields[path] or 0 for each in turns if path in each.fields)
