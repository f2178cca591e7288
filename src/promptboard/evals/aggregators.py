"""Aggregators turn a run's trials into a metric's score. A scorer sees only one trial.

``promptboard check`` needs only their names, so the code that computes is imported when it is called.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from promptboard.datasets.case import Case, metric_for
from promptboard.datasets.loader import CaseSet
from promptboard.evals.metrics.builtin import traits_of
from promptboard.evals.metrics.metric import Scorer

if TYPE_CHECKING:
    from promptboard.evals.adaptability import VariantResult
    from promptboard.evals.results import Score, Trial

# A score and a note, by the position of the trial that gets them.
TrialScores = Mapping[int, tuple[float | None, str]]


@dataclass(frozen=True)
class RunData:
    """``trials`` holds each case's repeats side by side."""

    trials: Sequence[Trial]
    repeat: int
    variants: Sequence[VariantResult]


@dataclass(frozen=True)
class Aggregator:
    """The mean of the trials' scores of this name. A subclass may give those scores, or replace the mean."""

    name: str
    lower_is_better: bool = False
    advisory: bool = False
    applies: Callable[[Case], bool] = lambda case: True
    # Each case has a score of its own, so the metric can be sliced by tag, locked and compared in pairs.
    per_case: ClassVar[bool] = True

    @property
    def source(self) -> str:
        """The name of the trials' scores that it reads."""
        return self.name

    @property
    def recommended_gate(self) -> float | None:
        return traits_of(self.name.casefold()).gate

    def score_trials(self, data: RunData) -> TrialScores:
        """Scores that depend on more than one trial."""
        return {}

    def aggregate(self, trials: Sequence[Trial], locked: Mapping[str, float]) -> Score | None:
        """None if it applies to none of the trials. ``locked`` holds the lock's scores by metric."""
        from promptboard.evals.scores import mean_score

        return mean_score(trials, self.name, self.lower_is_better)

    def orient(self, score: float) -> float:
        """The score, turned so that more is better."""
        return 1 - score if self.lower_is_better else score


class RepeatAgreement(Aggregator):
    def score_trials(self, data: RunData) -> TrialScores:
        from promptboard.evals.stability import stability_scores

        return stability_scores(data.trials, data.repeat)


class VariantPassRate(Aggregator):
    def score_trials(self, data: RunData) -> TrialScores:
        from promptboard.evals.adaptability import variant_scores

        return variant_scores(data.trials, [each for each in data.variants if each.metric == self.name])


@dataclass(frozen=True, kw_only=True)
class Drift(Aggregator):
    """How far the mean of ``metric`` has fallen since the lock. None if the lock has no score of it."""

    metric: str
    gate: float
    warning: float
    per_case: ClassVar[bool] = False

    @property
    def source(self) -> str:
        return self.metric

    @property
    def recommended_gate(self) -> float:
        return self.gate

    def aggregate(self, trials: Sequence[Trial], locked: Mapping[str, float]) -> Score | None:
        from promptboard.evals.scores import fall_from, mean_score

        now = mean_score(trials, self.metric, False) if self.metric in locked else None
        return now and fall_from(locked[self.metric], now)


@dataclass(frozen=True)
class RunAggregator(Aggregator):
    """A metric of the whole run, such as F1. With a ``unit`` it is not a score from 0 to 1."""

    per_case: ClassVar[bool] = False
    unit: ClassVar[str] = ""

    @property
    def identity(self) -> Any:
        """JSON data that changes when its meaning does."""
        return self.name

    def value(self, trials: Sequence[Trial]) -> float | None:
        """Its score without the interval, which is quicker. None if the trials leave it undefined."""
        raise NotImplementedError

    def noise(self, value: float) -> float:
        """How far a whole run's value may move for reasons that resampling its cases doesn't show."""
        return 0


def _variant_metric(name: str, cases: Sequence[Case], perturb: bool) -> VariantPassRate:
    """A variant in the file counts for its original, and has a score of its own only if it has none."""
    originals = {case.id for case in cases if case.group != "perturbed"}
    varied = {case.id for case in cases if metric_for(case) == name}

    def applies(case: Case) -> bool:
        if case.group == "perturbed":
            return metric_for(case) == name and case.id not in originals
        return perturb or case.id in varied

    return VariantPassRate(name, applies=applies)


def aggregators_for(
    scorers: Sequence[Scorer], cases: CaseSet, repeat: int, perturb: bool
) -> list[Aggregator]:
    """A mean for each scorer, and then those that the repeats, variants and lock call for."""
    aggregators = [
        Aggregator(each.name, each.metric.lower_is_better, each.builtin.advisory, each.applies)
        for each in scorers
    ]
    if repeat > 1:
        aggregators.append(RepeatAgreement("stability"))
    listed = {metric_for(case) for case in cases.cases}
    if perturb or "robustness" in listed:
        aggregators.append(_variant_metric("robustness", cases.cases, perturb))
    if (perturb and any(each.startswith("if.") for each in cases.others)) or "sensitivity" in listed:
        aggregators.append(_variant_metric("sensitivity", cases.cases, perturb))
    for scorer in scorers:
        if (limits := traits_of(scorer.name).drift) and all(each.name != "drift" for each in scorers):
            aggregators.append(
                Drift(
                    "drift",
                    lower_is_better=True,
                    metric=scorer.name,
                    gate=limits.gate,
                    warning=limits.warning,
                )
            )
    return aggregators
