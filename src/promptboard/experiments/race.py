"""Find which of several arms may be the best, and stop asking those that are beaten."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from promptboard.evals.aggregators import RunAggregator
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import MAX_MISSING, Cluster, Experiment
from promptboard.experiments.results import Effect, effect_of
from promptboard.experiments.whole_run import paired_effect

# The chance that the true best is shown to be worse than any other.
ALPHA = 0.05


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
            answered = [each.is_answered for each in arm.all_trials() if each.status != "skipped"]
            return self.whole_run.value(arm.all_trials()) is not None and fmean(answered) >= 1 - MAX_MISSING
        name, cases = self.experiment.metric.name, (e for each in self.experiment.clusters for e in each)
        asked = [e for e in cases if any(trial.status != "skipped" for trial in arm.trials.get(e, ()))]
        return bool(asked) and fmean(bool(arm.scores(each, name)) for each in asked) >= 1 - MAX_MISSING

    def score(self, arm: PlanArm, clusters: Sequence[Cluster]) -> float | None:
        """Turned so that more is better."""
        if metric := self.whole_run:
            return None if (value := metric.value(arm.all_trials())) is None else metric.orient(value)
        paired = self.experiment.paired_scores([arm], clusters)
        scores = [case[0] for cases in paired.values() for case in cases]
        return self.experiment.metric.orient(fmean(scores)) if scores else None

    def _unbeaten(self, arms: Sequence[PlanArm], asked: Sequence[Cluster], *, final: bool) -> list[PlanArm]:
        scores = {arm: self.score(arm, asked) for arm in arms}
        leader, *others = sorted(arms, key=lambda e: (not self.is_scored(e), -(scores[e] or 0)))
        self.behind.pop(leader, None)
        if not self.is_scored(leader):
            return [leader, *others]
        return [leader, *(each for each in others if not self._is_beaten(each, leader, asked, final=final))]

    def _is_beaten(self, arm: PlanArm, leader: PlanArm, asked: Sequence[Cluster], *, final: bool) -> bool:
        if self.whole_run:
            self.behind[arm] = paired_effect(self.whole_run, leader, arm, self._alpha)
            return final and self.behind[arm].high < 0
        gaps = self.experiment.differences(leader, arm, asked, final=final, alpha=self._alpha)
        if (is_beaten := gaps.below(0)) or final or self.experiment.stopped:
            self.behind[arm] = effect_of(gaps)
        return is_beaten
