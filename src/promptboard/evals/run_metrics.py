"""The aggregators that are not a mean over the cases.

``promptboard check`` needs only their names, so the code that computes is imported when it is called.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from promptboard.evals.aggregators import RunAggregator
from promptboard.evals.labels import LabelField, LabelPair, label_pairs
from promptboard.evals.metrics.metric import RunMetric
from promptboard.prompts.callbacks import identity_of

if TYPE_CHECKING:
    from promptboard.evals.classes import Confusion
    from promptboard.evals.results import Score, Trial
    from promptboard.evals.run_scores import OwnStatistic


@dataclass(frozen=True)
class Latency(RunAggregator):
    """The 95th percentile."""

    name: str = "latency"
    lower_is_better: bool = True
    unit: ClassVar[str] = "seconds"

    def noise(self, value: float) -> float:
        """The load of a server changes all the times of a run together."""
        return 0.05 + value / 4

    def value(self, trials: Sequence[Trial]) -> float | None:
        from promptboard.evals.run_scores import slow_latency

        return slow_latency(trials)

    def aggregate(self, trials: Sequence[Trial], locked: Mapping[str, float]) -> Score:
        from promptboard.evals.run_scores import latency_score

        return latency_score(trials)


@dataclass(frozen=True)
class Cost(RunAggregator):
    """The mean for a case."""

    name: str = "cost"
    lower_is_better: bool = True
    unit: ClassVar[str] = "dollars"

    def value(self, trials: Sequence[Trial]) -> float | None:
        from promptboard.evals.run_scores import mean_cost

        return mean_cost(trials)

    def aggregate(self, trials: Sequence[Trial], locked: Mapping[str, float]) -> Score:
        from promptboard.evals.run_scores import cost_score

        return cost_score(trials)


@dataclass(frozen=True, kw_only=True)
class ClassAggregator(RunAggregator):
    """The macro F1, or the precision or recall of one ``label``."""

    labels: LabelField
    ratio: Literal["f1", "precision", "recall"] = "f1"
    label: str = ""
    # Resampling reads each trial hundreds of times. The trial is kept, so that its id stays its own.
    _pairs: dict[int, tuple[Trial, list[LabelPair]]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def source(self) -> str:
        return "accuracy"

    @property
    def identity(self) -> Any:
        return [self.labels.path, self.label]

    def value(self, trials: Sequence[Trial]) -> float | None:
        found = self._confusion(trials)
        if self.ratio == "f1":
            return found.macro_f1()
        return found.recall(self.label) if self.ratio == "recall" else found.precision(self.label)

    def aggregate(self, trials: Sequence[Trial], locked: Mapping[str, float]) -> Score:
        found = self._confusion(trials)
        if self.ratio == "f1":
            return found.macro_f1_score()
        return found.recall_score(self.label) if self.ratio == "recall" else found.precision_score(self.label)

    def _confusion(self, trials: Sequence[Trial]) -> Confusion:
        from promptboard.evals.classes import Confusion

        for trial in (each for each in trials if id(each) not in self._pairs):
            self._pairs[id(trial)] = trial, dict(label_pairs([self.labels], [trial]))[self.labels]
        return Confusion(self.labels, [pair for each in trials for pair in self._pairs[id(each)][1]])


@dataclass(frozen=True, kw_only=True)
class OwnAggregator(RunAggregator):
    metric: RunMetric = field(repr=False)

    @property
    def identity(self) -> Any:
        return [identity_of(self.metric.function), self.lower_is_better]

    @cached_property
    def statistic(self) -> OwnStatistic:
        from promptboard.evals.run_scores import OwnStatistic

        return OwnStatistic(self.metric.function, self.lower_is_better)

    def value(self, trials: Sequence[Trial]) -> float | None:
        return self.statistic.value(trials)

    def aggregate(self, trials: Sequence[Trial], locked: Mapping[str, float]) -> Score:
        return self.statistic.score(trials)
