"""Has a score fallen from the lock beyond the noise? Values in, values out."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import Literal

from promptboard.experiments.results import Effect
from promptboard.stats.paired import Differences

# The least move that matters.
SIZE, SIZES = 0.03, {"similarity": 0.05}
# One-sided chances of a false alarm: for the leading metric, and for all the other scores together. They
# add up to less than 5% because only passing runs are locked, so that a lock's scores are a little lucky.
LEAD_ALPHA, OTHERS_ALPHA = 0.023, 0.007
# The share of those chances that goes to the looks before the last.
EARLY = 0.05
# A suspicious score's cases are asked about so often in all.
ASKS = 6
MOST_MISSING = 0.1
_SLACK = 1e-5  # The lock rounds its scores.

# Each metric's scores by case, one for each ask, turned so that more is better.
Scores = Mapping[str, Mapping[str, Sequence[float]]]
Status = Literal["steady", "fell", "rose", "noise", "unknown"]


@dataclass(frozen=True)
class Watch:
    """A metric, or ``metric@tag``, with its locked scores by case and the least that each gate lets pass.

    A pass through the cases, like the locked run, scores each ``repeat`` times.
    """

    name: str
    metric: str
    locked: Mapping[str, float]
    clusters: Sequence[Sequence[str]]
    gates: Mapping[str, float] = field(default_factory=dict)
    repeat: int = 1
    lower_is_better: bool = False
    advisory: bool = False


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


def moves_of(watches: Sequence[Watch], ask: Callable[[set[str]], Scores]) -> list[ScoreChange]:
    """``ask`` answers some cases afresh. The first watch is the leading one."""
    most = max(2, math.ceil(ASKS / max(each.repeat for each in watches)))
    others = sum(not each.advisory for each in watches[1:])
    alphas = [LEAD_ALPHA, *[OTHERS_ALPHA / max(others, 1)] * (len(watches) - 1)]
    scores: dict[int, dict[str, list[float]]] = {
        index: {case: [] for case in watch.locked} for index, watch in enumerate(watches)
    }
    moves: dict[int, ScoreChange] = {}
    passes = 0
    while scores:
        passes += 1
        fresh = ask({case for own in scores.values() for case in own})
        share = 1 - EARLY if passes == most else EARLY / (most - 1)
        for index, own in list(scores.items()):
            given = fresh.get(watches[index].metric, {})
            for case, asks in own.items():
                asks += given.get(case, ())
            moves[index], suspicious = _look(
                watches[index], own, passes, alphas[index] * share, last=passes == most
            )
            if passes == most or not suspicious:
                del scores[index]
    return list(moves.values())


class Paired:
    """Fresh scores against earlier ones, each of which is the mean of ``repeat`` asks."""

    def __init__(
        self,
        before: Mapping[str, float],
        after: Mapping[str, Sequence[float]],
        clusters: Sequence[Collection[str]],
        repeat: int = 1,
    ) -> None:
        self._sums: list[float] = []
        self._cases, self._variance, swing = 0, 0.0, 0.0
        for cluster in clusters:
            gaps = []
            for case in cluster:
                if case in before and (asks := after.get(case)):
                    count, mean, old = len(asks), sum(asks) / len(asks), before[case]
                    gaps.append(gap := mean - old)
                    swing = max(swing, max(asks) - old, old - min(asks))
                    # Were nothing changed, old and new asks would show one spread (Mantel and Haenszel).
                    squares = sum([(each - mean) ** 2 for each in asks])
                    self._variance += (squares * (1 / repeat + 1 / count) + gap**2) / count
            if gaps:
                self._sums.append(sum(gaps))
                self._cases += len(gaps)
        # Differences allows for unseen swings of a whole point, which would drown a similarity's small ones.
        self._swing = swing if swing > _SLACK else 1.0

    def effect(self, alpha: float) -> Effect:
        """A case's mean change, with an interval that is wrong at each end with the chance ``alpha``.

        However often it was asked, a cluster is one piece of evidence.
        """
        if not self._cases:
            return Effect(0.0, -1.0, 1.0, 0)
        unit = self._swing * self._cases / len(self._sums)
        test = Differences([each / unit for each in self._sums], final=True, alpha=2 * alpha, early=1e-9)
        mean, low, high = (each * self._swing for each in (test.mean, *test.interval))
        return Effect(mean, low, high, test.count)

    def fell(self, alpha: float) -> bool:
        """Is the drop beyond the noise between asks, and shared by enough clusters?

        The first test has the power. The second takes cases that broke for noise, so it gets twice the
        chance; it holds when repeats aren't independent, as with a provider that caches its replies.
        """
        beyond = sum(self._sums) < NormalDist().inv_cdf(alpha) * math.sqrt(self._variance)
        return beyond and self.effect(2 * alpha).high < 0


def _look(
    watch: Watch, scores: Mapping[str, Sequence[float]], passes: int, alpha: float, *, last: bool
) -> tuple[ScoreChange, bool]:
    """The move so far, and whether asking again could still show a fall."""
    size, repeat = SIZES.get(watch.metric, SIZE) - _SLACK, watch.repeat
    cases = [case for cluster in watch.clusters for case in cluster]
    answered = [case for case in cases if scores[case]]
    paired = Paired(watch.locked, scores, watch.clusters, repeat)
    change = paired.effect(0.025)
    locked = fmean([watch.locked[case] for case in answered or cases])
    now = locked + change.value
    at_worst = now * len(answered) / len(cases)
    at_best = at_worst + 1 - len(answered) / len(cases)
    missed = [name for name, least in watch.gates.items() if at_best < least - _SLACK]
    # One case is too few for the test, but a gate that allows no miss is about each single case.
    broken = any(watch.gates[name] == 1 for name in missed) and any(
        max(scores[case]) < 1 - _SLACK < watch.locked[case] for case in answered
    )
    shown = paired.fell(alpha) or (broken and last)
    asked = sum(min(len(scores[case]), passes * repeat) for case in cases) / (len(cases) * passes * repeat)
    status: Status = "steady"
    if asked < 1 - MOST_MISSING - _SLACK:
        status, shown, missed = "unknown", False, []
    elif change.value <= -size:
        status = "fell" if shown else "noise"
    elif change.value >= size and change.low > 0:
        status = "rose"
    settled = status in ("fell", "unknown") or (shown and bool(missed)) or watch.advisory
    # As in an evaluation, a gate that the unanswered cases would decide has not passed.
    if not settled and any(at_worst < least - _SLACK <= at_best for least in watch.gates.values()):
        status = "unknown"
    if watch.lower_is_better:
        locked, now = 1 - locked, 1 - now
    move = ScoreChange(
        *(watch.name, status, locked, min(1.0, max(0.0, now)) if answered else None, change, passes),
        failed_gates=missed if shown else [],
        doubtful_gates=[] if shown else missed,
        advisory=watch.advisory,
    )
    return move, not settled and (broken or change.value <= -size + SIZE * 2 / 3)
