"""Find which of several arms may be the best, and stop asking those that are beaten."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from promptboard.evals.aggregators import RunAggregator
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import MAX_MISSING, Cluster, Experiment, PairedArms
from promptboard.experiments.results import Effect, effect_of
from promptboard.experiments.whole_run import is_measured, paired_effect

# The chance that the true best is shown to be worse than any other.
ALPHA = 0.05
# The share of that chance that goes to the looks before the last, which are those that save calls.
_EARLY = 0.8


@dataclass
class Race:
    """The best arm is lost only if one of its rivals beats it, so they share the chance of that.

    The arms are ranked on the experiment's metric, or else on ``whole_run``, which takes every case.
    ``behind`` holds each arm's last difference from the leader.
    """

    experiment: Experiment
    arms: Sequence[PlanArm]
    stops_early: bool = True
    whole_run: RunAggregator | None = None
    behind: dict[PlanArm, Effect] = field(default_factory=dict)
    _pairs: dict[tuple[PlanArm, PlanArm], PairedArms] = field(default_factory=dict)

    @property
    def _alpha(self) -> float:
        """Two-sided, of which only one side is claimed."""
        return 2 * ALPHA / max(len(self.arms) - 1, 1)

    def best(self, arms: Sequence[PlanArm]) -> list[PlanArm]:
        """Those of these arms that aren't shown to be worse than the top one, which comes first.

        An arm with too many cases unscored is never among them.
        """
        running, asked = list(arms), list[Cluster]()
        for batch in self.experiment.batches():
            asked += batch
            for arm in running:
                arm.load([case for cluster in batch for case in cluster])
            if self.stops_early and not self.whole_run and len(running) > 1:
                running = self._unbeaten(running, asked, final=False)
        running = [each for each in running if self.is_scored(each)]
        return self._unbeaten(running, asked, final=not self.experiment.stopped) if running else []

    def is_scored(self, arm: PlanArm) -> bool:
        """Whether enough of the cases that it was asked have a score."""
        if self.whole_run:
            return is_measured(self.whole_run, arm)
        name = self.experiment.metric.name
        asked = [
            each for each in arm.trials.values() if name in each[0].scores and each[0].status != "skipped"
        ]
        scored = sum(any(trial.scores.get(name) is not None for trial in each) for each in asked)
        return bool(asked) and scored >= (1 - MAX_MISSING) * len(asked)

    def score(self, arm: PlanArm, clusters: Sequence[Cluster]) -> float | None:
        """Turned so that more is better."""
        if whole := self.whole_run:
            return None if (value := whole.value(arm.scored_trials())) is None else whole.orient(value)
        metric = self.experiment.metric
        shown = {case for each in self.arms for case in each.examples}
        by_case = (arm.scores(case, metric.name) for each in clusters for case in each if case not in shown)
        means = [sum(each) / len(each) for each in by_case if each]
        return metric.orient(fmean(means)) if means else None

    def _unbeaten(self, arms: Sequence[PlanArm], asked: Sequence[Cluster], *, final: bool) -> list[PlanArm]:
        ranked = sorted(arms, key=lambda arm: -(self.score(arm, asked) or 0))
        if not (leader := next(filter(self.is_scored, ranked), None)):
            return ranked
        self.behind.pop(leader, None)
        others = [each for each in ranked if each is not leader]
        return [leader, *(each for each in others if not self._is_beaten(each, leader, asked, final=final))]

    def _is_beaten(self, arm: PlanArm, leader: PlanArm, asked: Sequence[Cluster], *, final: bool) -> bool:
        if self.whole_run:
            self.behind[arm] = paired_effect(self.whole_run, leader, arm, self._alpha)
            return final and self.behind[arm].high < 0
        pair = self._pairs.setdefault((leader, arm), PairedArms(self.experiment, leader, arm))
        # A second race starts again at the first batch, and what is already known of a pair stays.
        pair.add(asked[pair.clusters :])
        gaps = pair.differences(final=final, alpha=self._alpha, early=_EARLY)
        if (is_beaten := gaps.below(0)) or final or self.experiment.stopped:
            self.behind[arm] = effect_of(gaps)
        return is_beaten
