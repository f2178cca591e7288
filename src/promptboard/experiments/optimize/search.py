"""The state of a search: the best draft so far, the arms that were asked, and what it may still spend."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from promptboard.evals.aggregators import Aggregator
from promptboard.evals.results import Trial
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import Cluster, Experiment
from promptboard.experiments.optimize.budget import Budget
from promptboard.experiments.optimize.drafts import Draft, Move, example_clusters, tokens_in
from promptboard.experiments.optimize.guards import Guards
from promptboard.experiments.optimize.held_out import CaseSample
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.experiments.results import Effect


@dataclass
class Search:
    """``pool`` holds the clusters on which candidates are ranked. The sample's others only give examples.

    ``reference`` is what the verdict compares with. ``reserve`` gives the runs that the verdict needs for
    a gain, and ``on_best`` is told the gain and the tokens of each new best draft.
    """

    target: EditableTarget
    sample: CaseSample
    pool: Sequence[Cluster]
    metric: Aggregator
    guards: Guards
    budget: Budget
    reference: PlanArm
    reserve: Callable[[float], int]
    on_best: Callable[[float, int], object]
    best: Draft
    arms: dict[Draft, PlanArm]
    # By the position of a prompt and the name of a section.
    effects: dict[tuple[int, str], Effect] = field(default_factory=dict)
    # Why candidates that scored well were not taken.
    objections: list[str] = field(default_factory=list)
    # A limit kept a candidate from being tried.
    is_cut_short: bool = False
    # Errors kept a candidate from being ranked.
    has_lost_candidate: bool = False

    @property
    def models(self) -> str:
        trials = (trial for own in self.arm(self.target.start).trials.values() for trial in own)
        return ", ".join(sorted({call.model for trial in trials for call in trial.calls}))

    @property
    def gain(self) -> float:
        return sum(each.value for each in self.effects.values())

    def arm(self, draft: Draft) -> PlanArm:
        if draft not in self.arms:
            self.arms[draft] = self.sample.arm(self.budget.runner, self.target.plan_of(draft))
        return self.arms[draft]

    def experiment(self, draft: Draft, metric: Aggregator | None = None) -> Experiment:
        """On the pool, without the cases that the draft has as examples."""
        shown = example_clusters(draft)
        clusters = (each for each in self.pool if each not in shown)
        return self.sample.experiment(self.budget.runner, metric or self.metric, clusters)

    def runs_left(self, drafts: Iterable[Draft] = ()) -> int:
        """For the longest of these drafts, and apart from what the verdict needs."""
        extra = max(map(tokens_in, (self.best, *drafts))) - tokens_in(self.target.start)
        return self.budget.left(extra) - self.reserve(self.gain)

    def unasked(self, draft: Draft) -> int:
        arm = self.arm(draft)
        return sum(each[0] not in arm.trials for each in self.experiment(draft).clusters)

    def losses(self) -> dict[Cluster, float]:
        """What the best draft lacks of a perfect score, for each cluster where it lacks anything."""
        experiment, whole = self.experiment(self.best), {at: each for each in self.pool for at in each}
        means = experiment.means([self.arm(self.best)], experiment.clusters)
        return {whole[cluster[0]]: 1 - mean for cluster, (mean,) in means.items() if mean < 1 - 1e-9}

    def failures(self) -> list[Trial]:
        """The best draft's worst trial in each cluster where it fails, the worst first."""
        arm, name, losses = self.arm(self.best), self.metric.name, self.losses()

        def worst(cluster: Cluster) -> Trial:
            trials = (e for at in cluster for e in arm.trials.get(at, ()) if e.scores.get(name) is not None)
            return min(trials, key=lambda each: self.metric.orient(each.scores[name] or 0))

        return [worst(each) for each in sorted(losses, key=lambda each: -losses[each])]

    def is_guarded(self, draft: Draft, before: PlanArm) -> bool:
        """Whether it passes the guards on the pool, or on as much as can be paid. If not, it notes why."""
        after, guards, shown = self.arm(draft), self.guards, example_clusters(draft)
        is_whole = len(guards.metrics) > 1 and self.unasked(draft) <= self.runs_left([draft])
        asked = [e for e in self.pool if e not in shown and (is_whole or all(at in after.trials for at in e))]
        for arm in (before, after):
            arm.load([at for cluster in asked for at in cluster])
        objection = (
            next(guards.of_metrics(self.sample, asked, before, after, besides=self.metric), "")
            or next(guards.of_whole_run(asked, before, after), "")
            or next(guards.of_tags(self.sample, before, after), "")
        )
        if objection:
            self.objections.append(objection)
        return not objection

    def accept(self, move: Move, effect: Effect) -> None:
        self.best = move.applied(self.best)
        if earlier := self.effects.get(move.place):
            value = earlier.value + effect.value
            margin = math.hypot(earlier.high - earlier.low, effect.high - effect.low) / 2
            effect = Effect(value, max(value - margin, -1), min(value + margin, 1), effect.cases)
        self.effects[move.place] = effect
        self.on_best(self.gain, tokens_in(self.best) - tokens_in(self.target.start))
