"""Race candidates against the best prompt so far, and drop the losers early.

A candidate can gain only where that prompt is wrong, so half of each batch is drawn from those cases, and
the two kinds are weighted by their true shares. Nothing here is a verdict: a wrong choice costs only a gain.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from statistics import fmean

from promptboard.experiments.arms import Arm
from promptboard.experiments.experiment import Cluster, Experiment
from promptboard.experiments.results import Effect
from promptboard.stats.intervals import Z_95

FIRST_BATCH = 12
# A smaller gain is not worth a change, and too few cases could show it.
MIN_GAIN = 0.02
# A candidate stays while it is within so many standard errors of the leader.
_Z_STAY = 1.5
# The last one standing is asked no further once its gain is so many standard errors above zero.
_Z_CLEAR = 3.0
# What is added to a kind's squared deviations, so that a few cases that agree don't claim certainty.
_PRIOR_SQUARES = 0.5
# After so many cases that the incumbent gets right, what a candidate breaks among them counts by half.
_DOUBT = 30
_MAX_UNSCORED = 0.25


@dataclass(eq=False)
class RaceCandidate:
    """``examples`` are the clusters whose answers it shows. ``penalty`` makes the smaller edit win a tie."""

    arm: Arm
    examples: Collection[Cluster] = ()
    penalty: float = 0
    gain: float = 0
    error: float = 1
    # The gain, without as much of what it breaks as a few cases would show by chance.
    promise: float = 0
    asked: list[Cluster] = field(default_factory=list)
    gaps: dict[Cluster, float] = field(default_factory=dict)

    @property
    def is_scored(self) -> bool:
        return len(self.gaps) > (1 - _MAX_UNSCORED) * len(self.asked)

    @property
    def effect(self) -> Effect:
        margin = Z_95 * self.error
        return Effect(self.gain, max(self.gain - margin, -1), min(self.gain + margin, 1), len(self.gaps))


def select(
    experiment: Experiment, incumbent: Arm, candidates: Sequence[RaceCandidate], runs: int
) -> tuple[list[RaceCandidate], list[RaceCandidate]]:
    """Those that lasted and those that were dropped, each best first. It takes at most ``runs``.

    The incumbent has answered the experiment's clusters. If not all can be tried, the first candidates are.
    """
    scores = {
        cluster: means[0] for cluster, means in experiment.means([incumbent], experiment.clusters).items()
    }
    kinds = _wrong_and_right(scores)
    # The cases that no candidate has as examples come first, so that all are asked the same ones.
    shown = {cluster for each in candidates for cluster in each.examples}
    queues = [sorted(kind, key=shown.__contains__) for kind in kinds]
    running, dropped = list(candidates[: runs * 2 // (3 * FIRST_BATCH)]), list[RaceCandidate]()
    done, size = 0, FIRST_BATCH
    while running and kinds[0] and not experiment.stopped:
        for each in running:
            own = ([cluster for cluster in queue if cluster not in each.examples] for queue in queues)
            batch = [cluster for cluster in chain(*zip_longest(*own)) if cluster][done:size]
            each.asked += batch
            each.gaps |= {key: gap for key, (gap, _) in experiment.gaps(incumbent, each.arm, batch).items()}
            _estimate(each, kinds)
            runs -= len(batch)
        running.sort(key=_rank)
        staying = [each for each in running if _may_win(each, running[0])]
        staying[1:] = sorted(staying[1:], key=lambda each: each.penalty - each.promise)
        done, size = size, size + min(size, 4 * FIRST_BATCH)
        # Each halving that is still to come gets an equal share of the runs.
        affordable = max(2, runs // (size - done) // max(1, math.ceil(math.log2(len(staying) or 1))))
        dropped += [each for each in running if each not in staying[:affordable]]
        running = staying[:affordable]
        size = min(size, done + runs // max(len(running), 1))
        is_clear = len(running) == 1 and running[0].gain > _Z_CLEAR * running[0].error
        if done >= len(scores) or size <= done or (is_clear and done >= 2 * FIRST_BATCH):
            break
    return sorted((each for each in running if each.gaps), key=_rank), sorted(dropped, key=_rank)


def _wrong_and_right(scores: Mapping[Cluster, float]) -> tuple[list[Cluster], list[Cluster]]:
    """Where no score is perfect, those below the mean count as wrong."""
    mean = fmean(scores.values()) if scores else 0
    wrong = {cluster for cluster, score in scores.items() if score <= mean + 1e-9 and score < 1}
    return [each for each in scores if each in wrong], [each for each in scores if each not in wrong]


def _estimate(candidate: RaceCandidate, kinds: Sequence[Sequence[Cluster]]) -> None:
    total, variance, means = sum(map(len, kinds)), 0.0, []
    candidate.promise = 0
    for kind in kinds:
        gaps = [candidate.gaps[each] for each in kind if each in candidate.gaps]
        share, mean = len(kind) / total, fmean(gaps) if gaps else 0
        squares = sum((each - mean) ** 2 for each in gaps) + _PRIOR_SQUARES
        variance += share**2 * squares / (len(gaps) + 1) / max(len(gaps), 1)
        means.append((share, mean))
        trust = len(gaps) / (len(gaps) + _DOUBT) if kind is kinds[1] else 1
        candidate.promise += share * mean * trust
    candidate.gain = sum(share * mean for share, mean in means)
    # The shares are estimates too: the incumbent may have been unlucky.
    variance += sum(share * (mean - candidate.gain) ** 2 for share, mean in means) / total
    candidate.error = math.sqrt(variance)


def _rank(candidate: RaceCandidate) -> tuple[bool, float]:
    return not candidate.is_scored, candidate.penalty - candidate.gain


def _may_win(candidate: RaceCandidate, leader: RaceCandidate) -> bool:
    to_beat = max(2 * MIN_GAIN, leader.gain - leader.error / 2)
    is_promising = candidate is leader and candidate.gain >= MIN_GAIN
    return candidate.is_scored and (is_promising or candidate.gain + _Z_STAY * candidate.error >= to_beat)
