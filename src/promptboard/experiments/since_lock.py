"""The change since the lock, on a fair sample of the cases, and whether the cases that fell stay fallen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from promptboard.evals.plan import Plan
from promptboard.experiments.arms import Arm, ScoreArm
from promptboard.experiments.experiment import Cluster, Experiment
from promptboard.experiments.strict import Weighted, differences_of
from promptboard.lockfile.format import LockEntry
from promptboard.stats.paired import Differences
from promptboard.stats.signs import wins_needed

# The chance of confirming a drop between two arms that are alike. Seven pairs in a row are enough.
_CONFIRM_ALPHA = 0.0125
_CONFIRM_PAIRS = 32
# A cluster is not asked again once it has failed to fall this many times more than it fell.
_MISSES = 2
_NOISE = 1e-4


class SinceLock(NamedTuple):
    """``gaps`` holds each cluster's change, of which ``change`` is the test."""

    change: Differences
    gaps: dict[Cluster, Weighted]

    @property
    def fallen(self) -> list[Cluster]:
        """The furthest first."""
        found = (cluster for cluster, each in self.gaps.items() if each.gap < -_NOISE)
        return sorted(found, key=lambda cluster: self.gaps[cluster].gap)

    @property
    def moved(self) -> list[Cluster]:
        return [cluster for cluster, each in self.gaps.items() if abs(each.gap) > _NOISE]


def locked_arm(entry: LockEntry, plan: Plan, metric: str) -> ScoreArm:
    scores = entry.scores_by_case(metric)
    known = {at: [scores[case.hash]] for at, case in enumerate(plan.cases) if case.hash in scores}
    return ScoreArm({metric: known})


def looks_since_lock(experiment: Experiment, locked: Arm, arm: Arm, **test: float) -> Iterator[SinceLock]:
    """One after each batch. The next batch is asked only if the caller goes on."""
    gaps: dict[Cluster, Weighted] = {}
    for batch in experiment.batches():
        for cluster, (gap, weight) in experiment.gaps(locked, arm, batch).items():
            gaps[cluster] = Weighted(round(gap, 5), weight)  # The lock rounds its scores.
        yield SinceLock(differences_of(gaps.values(), final=False, **test), gaps)


def confirmed_drop(
    experiment: Experiment, rounds: Iterable[tuple[Arm, Arm]], clusters: Sequence[Cluster]
) -> dict[Cluster, float]:
    """If the second arm is shown to be worse on these clusters: each that it broke, with a score between.

    Each round is two arms whose replies played no part in choosing the clusters.
    """
    broken: dict[Cluster, float] = {}
    misses: Counter[Cluster] = Counter()
    wins = losses = asked = 0
    for before, after in rounds:
        if not (queue := [each for each in dict.fromkeys(clusters) if misses[each] < _MISSES]):
            break
        while queue:
            if (size := wins_needed(wins, losses, _CONFIRM_ALPHA)) > _CONFIRM_PAIRS - asked:
                return {}
            batch, queue = queue[:size], queue[size:]
            asked += len(batch)
            misses.update(batch)
            for cluster, (was, now) in experiment.means([before, after], batch).items():
                if now < was - _NOISE:
                    broken[cluster] = (was + now) / 2
                    misses[cluster] -= 2
                    wins += 1
                losses += now > was + _NOISE
            if not wins_needed(wins, losses, _CONFIRM_ALPHA):
                return broken
    return {}
