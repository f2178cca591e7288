"""Ask prompts for scores on a few cases at a time, and only until a question is settled."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from promptboard.core.concurrency import run_sync
from promptboard.datasets.case import Case
from promptboard.errors import UsageError
from promptboard.evals.metrics.builtin import full_name
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner, Subject
from promptboard.evals.suite import Suite
from promptboard.experiments.results import Effect, Flip
from promptboard.experiments.strict import CheckedDifferences, Repeats, strict_gap
from promptboard.stats.paired import Differences

DEFAULT_MARGIN = 0.05
BATCH = 8

# The positions of one cluster's cases: the unit of evidence.
Unit = tuple[int, ...]


def units_of(cases: Sequence[Case], chosen: Callable[[Case], bool], seed: int) -> list[Unit]:
    """The clusters in a random order, so that stopping early leaves a fair sample of a sorted file."""
    clusters: dict[str, list[int]] = {}
    for position, case in enumerate(cases):
        if chosen(case):
            clusters.setdefault(case.cluster, []).append(position)
    units = [tuple(positions) for positions in clusters.values()]
    random.Random(seed).shuffle(units)
    return units


def deciding_scorer(suite: Suite, metric: str | None) -> Scorer:
    """The metric that is named, else the first that is gated, else the first."""
    prepared = suite._prepared
    by_name = {scorer.name.casefold(): scorer for scorer in prepared.scorers}
    names = [gate.metric.casefold() for gate in prepared.gates if gate.metric.casefold() in by_name]
    name = full_name(metric.partition("=")[0], by_name) if metric else next(iter([*names, *by_name]), "")
    if name not in by_name:
        raise UsageError(f'No metric "{metric}" here. The metrics are: {", ".join(by_name)}.')
    return by_name[name]


def checked_margin(margin: float) -> float:
    if not 0 < margin < 1:
        raise UsageError(f"The margin is a difference in score, between 0 and 1, not {margin}.")
    return margin


@dataclass
class Sample:
    """A subject's trials, asked when first needed. Samples with other ``repeats`` are independent."""

    subject: Subject
    cases: Sequence[Case]
    repeats: Sequence[int]
    fresh: bool = False
    trials: dict[Unit, list[Trial]] = field(default_factory=dict)

    def score(self, unit: Unit, scorer: Scorer) -> float | None:
        """The unit's mean, turned so that more is better."""
        scores = [s for trial in self.trials[unit] if (s := trial.scores.get(scorer.name)) is not None]
        return oriented(sum(scores) / len(scores), scorer) if scores else None

    def by_case(self, unit: Unit) -> list[list[Trial]]:
        trials, size = self.trials[unit], len(self.repeats)
        return [trials[start : start + size] for start in range(0, len(trials), size)]


def oriented(score: float, scorer: Scorer) -> float:
    return 1 - score if scorer.metric.lower_is_better else score


class Sampler:
    def __init__(self, runner: Runner, scorer: Scorer) -> None:
        self.runner, self.scorer = runner, scorer
        self.unscored: list[str] = []
        # By its position, each case that had an invalid reply on both sides, with the reason.
        self._both_invalid: dict[int, str] = {}

    @property
    def stopped(self) -> bool:
        return bool(self.runner.meter.stopped)

    def scores(self, sample: Sample, units: Sequence[Unit]) -> list[float | None]:
        new = [unit for unit in dict.fromkeys(units) if unit not in sample.trials]
        jobs = [
            Job(sample.subject, sample.cases[position], repeat, sample.fresh)
            for unit in new
            for position in unit
            for repeat in sample.repeats
        ]
        trials = run_sync(self.runner.run(jobs)) if jobs else []
        start, name = 0, self.scorer.name
        for unit in new:
            sample.trials[unit] = trials[start : (start := start + len(unit) * len(sample.repeats))]
        missing = [each for each in trials if each.status != "skipped" and each.scores.get(name, 0) is None]
        self.unscored += [each.error or each.notes.get(name, "") for each in missing]
        return [sample.score(unit, self.scorer) for unit in units]

    def gaps(self, before: Sample, after: Sample, units: Sequence[Unit]) -> dict[Unit, float]:
        """``after`` less ``before``, for the units on which both have a score."""
        pairs = zip(units, self.scores(before, units), self.scores(after, units), strict=True)
        return {unit: new - old for unit, old, new in pairs if old is not None and new is not None}

    def batches(self, units: Sequence[Unit], first: int = 0) -> Iterator[Sequence[Unit]]:
        """They grow, so that a long run looks seldom and overshoots by a tenth at most."""
        done, least = 0, max(BATCH, self.runner.options.get("concurrency") or 0)
        while done < len(units) and not (done and self.stopped):
            size = max(least, first - done, done // 10)
            yield units[done : (done := done + size)]

    def until(
        self,
        settled: Callable[[Differences], bool],
        before: Sample,
        after: Sample,
        units: Sequence[Unit],
        **test: float,
    ) -> CheckedDifferences:
        """The paired differences, over as few units as settle the question."""
        gaps: dict[Unit, float] = {}
        strict: list[float] = []
        known = sum(unit in before.trials and unit in after.trials for unit in units)
        for batch in self.batches(units, known):
            gaps |= self.gaps(before, after, batch)
            strict += [gap for unit in batch if (gap := self._strict_gap(before, after, unit)) is not None]
            if settled(found := CheckedDifferences(gaps.values(), strict, final=False, **test)):
                return found
        return CheckedDifferences(gaps.values(), strict, final=not self.stopped, **test)

    def _strict_gap(self, before: Sample, after: Sample, unit: Unit) -> float | None:
        cases = []
        for position, old, new in zip(unit, before.by_case(unit), after.by_case(unit), strict=True):
            invalid = [[trial.error for trial in side if trial.status == "invalid"] for side in (old, new)]
            if all(invalid):
                self._both_invalid.setdefault(position, invalid[0][0])
            if all(trial.status != "skipped" for trial in (*old, *new)):
                cases.append((self._usable_scores(old), self._usable_scores(new)))
        return strict_gap(cases)

    def _usable_scores(self, trials: Sequence[Trial]) -> Repeats:
        name = self.scorer.name
        scores = (t.scores.get(name) if t.status == "ok" and t.whole_reply else None for t in trials)
        return [None if score is None else oriented(score, self.scorer) for score in scores]

    def flips(self, before: Sample, after: Sample, sign: int) -> list[Flip]:
        """The cases that got better (1) or worse (-1), the biggest change first."""
        found: list[tuple[float, Flip]] = []

        def score(trial: Trial) -> float:
            return sign * oriented(trial.scores[self.scorer.name] or 0, self.scorer)

        for unit in filter(after.trials.__contains__, before.trials):
            for sides in zip(before.by_case(unit), after.by_case(unit), strict=True):
                old, new = ([t for t in side if t.scores.get(self.scorer.name) is not None] for side in sides)
                if old and new and (gap := fmean(map(score, new)) - fmean(map(score, old))) > 1e-9:
                    found.append((gap, Flip(min(old, key=score), max(new, key=score))))
        return [flip for _, flip in sorted(found, key=lambda item: -item[0])]

    def account(self, name: str, warnings: Iterable[str]) -> dict[str, Any]:
        """The fields that every finding has, but for its reason."""
        meter, said = self.runner.meter, list(dict.fromkeys([*warnings, *self.runner.warnings]))
        if self.unscored:
            said.append(
                f"{len(self.unscored)} trials got no score and were left out. The first: {self.unscored[0]}"
            )
        if self._both_invalid:
            said.append(
                f"In {len(self._both_invalid)} of the cases, both sides gave a reply that couldn't be used. "
                f"That doesn't show that they are alike. The first: {next(iter(self._both_invalid.values()))}"
            )
        return {
            "name": name,
            "metric": self.scorer.name,
            "calls": meter.calls,
            "cost": self.runner.cost,
            "errors": len(self.unscored),
            "duration": time.time() - self.runner.started,
            "warnings": said,
            "stopped": meter.stopped,
        }


def effect_of(differences: Differences) -> Effect:
    return Effect(differences.mean, *differences.interval, differences.count)
