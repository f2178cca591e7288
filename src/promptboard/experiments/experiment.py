"""One paired comparison of arms over cases, for every command that compares and for the dashboard."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from promptboard.core.i18n import tr
from promptboard.datasets.case import Case
from promptboard.errors import UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import Arm, CaseKey
from promptboard.experiments.repeated import RepeatedDifferences
from promptboard.experiments.results import Flip
from promptboard.experiments.strict import CheckedDifferences, Repeats, Weighted, strict_gap
from promptboard.stats.paired import Differences

DEFAULT_MARGIN = 0.05
BATCH = 8
# With more than this share of the cases unscored, the rest can't show that nothing got worse.
MAX_MISSING = 0.1

# Cases that are not independent, and so count as one piece of evidence.
Cluster = tuple[CaseKey, ...]


def clusters_of(cases: Iterable[tuple[CaseKey, Case]], seed: int | None = None) -> list[Cluster]:
    """With a seed they are shuffled, so that stopping early leaves a fair sample of a sorted file."""
    by_name: dict[str, list[CaseKey]] = {}
    for key, case in cases:
        by_name.setdefault(case.cluster, []).append(key)
    clusters = list(map(tuple, by_name.values()))
    if seed is not None:
        random.Random(seed).shuffle(clusters)
    return clusters


def check_margin(margin: float) -> None:
    if not 0 < margin < 1:
        raise UsageError(
            tr("The margin is a difference in score, between 0 and 1, not {margin}.", margin=margin)
        )


def _without_examples(cases: Iterable[CaseKey], before: Arm, after: Arm) -> list[CaseKey]:
    return [each for each in cases if each not in before.examples and each not in after.examples]


@dataclass
class Experiment:
    """Compares arms on one metric. Every score and gap that it gives is turned so that more is better.

    ``runner`` is that of the arms that call a model, if any do.
    """

    metric: Aggregator
    clusters: Sequence[Cluster]
    runner: Runner | None = None
    # Each case that had an invalid reply in both arms, with the reason.
    both_invalid: dict[CaseKey, str] = field(default_factory=dict)
    _arms: dict[Arm, None] = field(default_factory=dict)

    @classmethod
    def of_plan(cls, plan: Plan, metric: Aggregator, seed: int, runner: Runner) -> Experiment:
        cases = (pair for pair in enumerate(plan.cases) if metric.applies(pair[1]))
        return cls(metric, clusters_of(cases, seed), runner)

    @property
    def stopped(self) -> bool:
        return bool(self.runner and self.runner.meter.stopped)

    def cases_behind(self, differences: Differences) -> int:
        """The number of paired cases in differences that were made from ``gaps``."""
        return round(differences.total_weight * self.largest)

    @cached_property
    def largest(self) -> int:
        return max(map(len, self.clusters), default=1)

    def compare(
        self,
        before: Arm,
        after: Arm,
        until: Callable[[CheckedDifferences], bool] | None = None,
        **test: float,
    ) -> CheckedDifferences:
        """The paired differences: over all the clusters, or over as few as make ``until`` true."""
        pair = PairedArms(self, before, after)
        loaded = sum(cluster[0] in before.trials and cluster[0] in after.trials for cluster in self.clusters)
        for batch in self.batches(loaded):
            pair.add(batch)
            if until and until(found := pair.differences(final=False, **test)):
                return found
        return pair.differences(final=not self.stopped, **test)

    def compare_repeated(self, before: Arm, after: Arm, repeat: int = 1) -> RepeatedDifferences:
        """For arms whose cases are asked again and again. Each earlier score is a mean of ``repeat``."""
        name, orient = self.metric.name, self.metric.orient
        pairs = (
            [
                (orient(sum(old) / len(old)), list(map(orient, new)))
                for case in cluster
                if (old := before.scores(case, name)) and (new := after.scores(case, name))
            ]
            for cluster in self.clusters
        )
        return RepeatedDifferences(pairs, repeat)

    def batches(self, first: int = 0) -> Iterator[Sequence[Cluster]]:
        """They grow, so that a long run is tested seldom and overshoots by a tenth at most."""
        done, least = 0, max(BATCH, (self.runner.options.get("concurrency") or 0) if self.runner else 0)
        while done < len(self.clusters) and not (done and self.stopped):
            size = max(least, first - done, done // 10)
            yield self.clusters[done : (done := done + size)]

    def gaps(self, before: Arm, after: Arm, clusters: Sequence[Cluster]) -> dict[Cluster, Weighted]:
        """``after`` less ``before``, for the clusters on which both have a score.

        A cluster is one piece of evidence, but each case that both scored counts in the mean, as in a run.
        """
        found = {}
        for cluster, cases in self.paired_scores([before, after], clusters).items():
            old, new = self._means(cases)
            found[cluster] = Weighted(new - old, len(cases) / self.largest)
        return found

    def means(self, arms: Sequence[Arm], clusters: Sequence[Cluster]) -> dict[Cluster, list[float]]:
        """Each arm's mean in each cluster, over the cases that every arm has scored, if there are any."""
        return {cluster: self._means(cases) for cluster, cases in self.paired_scores(arms, clusters).items()}

    def paired_scores(
        self, arms: Sequence[Arm], clusters: Sequence[Cluster]
    ) -> dict[Cluster, list[list[float]]]:
        """For each case that every arm has scored, each arm's score, in the metric's own direction."""
        for arm in arms:
            self._arms[arm] = None
            arm.load([case for cluster in clusters for case in cluster])
        found = {}
        for cluster in clusters:
            by_case = ([arm.scores(case, self.metric.name) for arm in arms] for case in cluster)
            if paired := [[sum(each) / len(each) for each in case] for case in by_case if all(case)]:
                found[cluster] = paired
        return found

    def _means(self, cases: Sequence[Sequence[float]]) -> list[float]:
        return [self.metric.orient(fmean(arm)) for arm in zip(*cases, strict=True)]

    def flips(self, before: Arm, after: Arm, sign: int) -> list[Flip]:
        """The cases that got better (1) or worse (-1), the biggest change first."""
        name, found = self.metric.name, []

        def score(trial: Trial) -> float:
            return sign * self.metric.orient(trial.scores[name] or 0)

        for case in _without_examples(filter(after.trials.__contains__, before.trials), before, after):
            if [t.scores.get(name) for t in before.trials[case]] == [
                t.scores.get(name) for t in after.trials[case]
            ]:
                continue
            old, new = (
                [t for t in arm.trials[case] if t.scores.get(name) is not None] for arm in (before, after)
            )
            if old and new and (gap := fmean([*map(score, new)]) - fmean([*map(score, old)])) > 1e-9:
                found.append((gap, Flip(min(old, key=score), max(new, key=score))))
        return [flip for _, flip in sorted(found, key=lambda item: -item[0])]

    def unscored(self) -> dict[int, str]:
        """Why a trial has no score, by the ``id`` of each such trial in the arms that it has used."""
        name = self.metric.name
        trials = (trial for arm in self._arms for repeats in arm.trials.values() for trial in repeats)
        return {
            id(trial): trial.error or trial.notes.get(name, "")
            for trial in trials
            if trial.status != "skipped" and trial.scores.get(name, 0) is None
        }

    def strict_gap_of(self, before: Arm, after: Arm, cluster: Cluster) -> Weighted | None:
        cases = []
        for case in _without_examples(cluster, before, after):
            old, new = before.trials[case], after.trials[case]
            invalid = [[trial.error for trial in side if trial.status == "invalid"] for side in (old, new)]
            if all(invalid):
                self.both_invalid.setdefault(case, invalid[0][0])
            if all(trial.status != "skipped" for trial in (*old, *new)):
                cases.append((self._usable_scores(old), self._usable_scores(new)))
        return strict_gap(cases, self.largest)

    def _usable_scores(self, trials: Sequence[Trial]) -> Repeats:
        scores = (
            t.scores.get(self.metric.name) if t.status == "ok" and t.whole_reply else None for t in trials
        )
        return [None if score is None else self.metric.orient(score) for score in scores]


@dataclass
class PairedArms:
    """Two arms' differences over the clusters that have been added so far."""

    experiment: Experiment
    before: Arm
    after: Arm
    clusters: int = 0
    _cases: int = 0
    _gaps: list[Weighted] = field(default_factory=list)
    _strict: list[Weighted] = field(default_factory=list)

    def add(self, clusters: Sequence[Cluster]) -> None:
        experiment, before, after = self.experiment, self.before, self.after
        self._gaps += experiment.gaps(before, after, clusters).values()
        self._strict += filter(None, (experiment.strict_gap_of(before, after, each) for each in clusters))
        self.clusters += len(clusters)
        self._cases += sum(len(_without_examples(each, before, after)) for each in clusters)

    def differences(self, *, final: bool, **test: float) -> CheckedDifferences:
        paired = round(sum(each.weight for each in self._gaps) * self.experiment.largest)
        missing = (self._cases - paired) / max(self._cases, 1)
        return CheckedDifferences(self._gaps, self._strict, missing, final=final, **test)
