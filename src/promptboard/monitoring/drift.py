"""Has a score fallen from the lock beyond the noise? This module calls no model."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from promptboard.evals.metrics.builtin import traits_of
from promptboard.experiments.arms import Arm
from promptboard.experiments.experiment import MAX_MISSING, Experiment
from promptboard.experiments.repeated import TOLERANCE
from promptboard.experiments.results import Effect

# The smallest change that matters, unless the metric has its own.
MIN_CHANGE = 0.03
# One-sided chances of a false alarm: for the leading metric, and for all the other scores together. They
# add up to less than 5% because only passing runs are locked, so a lock's scores are a little high.
LEAD_ALPHA, OTHERS_ALPHA = 0.023, 0.007
# The share of those chances that goes to the looks before the last.
EARLY = 0.05
# A suspicious score's cases are asked about this many times in all.
MAX_ASKS = 6

Status = Literal["steady", "fell", "rose", "noise", "unknown"]


@dataclass(frozen=True)
class LockedScore:
    """A metric, or ``metric@tag``, with the least that each gate lets pass, turned so that more is better.

    A pass through the cases, like the locked run, scores each ``repeat`` times.
    """

    name: str
    experiment: Experiment
    locked: Arm
    gates: Mapping[str, float] = field(default_factory=dict)
    repeat: int = 1

    @property
    def cases(self) -> list[str]:
        return [case for cluster in self.experiment.clusters for case in cluster]


@dataclass(frozen=True)
class ScoreChange:
    """A score against the lock, after ``passes`` through its cases.

    ``noise`` is a drop large enough to matter that may be chance, and ``unknown`` means too few answers.
    ``failed_gates`` are missed beyond the noise, and ``doubtful_gates`` within it.
    """

    name: str
    status: Status
    locked: float
    now: float | None
    change: Effect
    passes: int
    failed_gates: Sequence[str]
    doubtful_gates: Sequence[str]
    advisory: bool


Move = ScoreChange  # Its name in 0.1.0.


def score_changes(
    scores: Sequence[LockedScore], today: Arm, ask: Callable[[set[str]], None]
) -> list[ScoreChange]:
    """``ask`` adds fresh answers for some cases to ``today``. The first score is the leading one."""
    most = max(2, math.ceil(MAX_ASKS / max(each.repeat for each in scores)))
    others = sum(not each.experiment.metric.advisory for each in scores[1:])
    pending = dict(enumerate(scores))
    changes: dict[int, ScoreChange] = {}
    passes = 0
    while pending:
        passes += 1
        ask({case for each in pending.values() for case in each.cases})
        share = 1 - EARLY if passes == most else EARLY / (most - 1)
        for index, score in list(pending.items()):
            alpha = OTHERS_ALPHA / max(others, 1) if index else LEAD_ALPHA
            changes[index], suspicious = _look(score, today, passes, alpha * share, last=passes == most)
            if passes == most or not suspicious:
                del pending[index]
    return list(changes.values())


def _look(
    score: LockedScore, today: Arm, passes: int, alpha: float, *, last: bool
) -> tuple[ScoreChange, bool]:
    """The change so far, and whether asking again could still show a fall."""
    metric, cases, gates = score.experiment.metric, score.cases, score.gates
    size = (limits.audit if (limits := traits_of(metric.name).drift) else MIN_CHANGE) - TOLERANCE
    old = {case: metric.orient(score.locked.scores(case, metric.name)[0]) for case in cases}
    new = {case: today.scores(case, metric.name) for case in cases}
    answered = [case for case in cases if new[case]]
    differences = score.experiment.compare_repeated(score.locked, today, score.repeat)
    change = differences.effect(0.025)
    locked = fmean([old[case] for case in answered or cases])
    now = locked + change.value
    at_worst = now * len(answered) / len(cases)
    at_best = at_worst + 1 - len(answered) / len(cases)
    missed = [name for name, least in gates.items() if at_best < least - TOLERANCE]
    # One case is too few for the test, but a gate that allows no miss is about each single case.
    broken = any(gates[name] == 1 for name in missed) and any(
        max(map(metric.orient, new[case])) < 1 - TOLERANCE < old[case] for case in answered
    )
    shown = differences.fell(alpha) or (broken and last)
    wanted = passes * score.repeat
    status: Status = "steady"
    if (
        sum(min(len(new[case]), wanted) for case in cases) / (len(cases) * wanted)
        < 1 - MAX_MISSING - TOLERANCE
    ):
        status, shown, missed = "unknown", False, []
    elif change.value <= -size:
        status = "fell" if shown else "noise"
    elif change.value >= size and change.low > 0:
        status = "rose"
    settled = status in ("fell", "unknown") or (shown and bool(missed)) or metric.advisory
    # As in an evaluation, a gate that the unanswered cases would decide has not passed.
    if not settled and any(at_worst < least - TOLERANCE <= at_best for least in gates.values()):
        status = "unknown"
    result = ScoreChange(
        score.name,
        status,
        locked=metric.orient(locked),
        now=min(1.0, max(0.0, metric.orient(now))) if answered else None,
        change=change,
        passes=passes,
        failed_gates=missed if shown else [],
        doubtful_gates=[] if shown else missed,
        advisory=metric.advisory,
    )
    return result, not settled and (broken or change.value <= -size + MIN_CHANGE * 2 / 3)
