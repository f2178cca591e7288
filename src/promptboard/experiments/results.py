"""What compare, blame and prune found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from typing import Any, Literal

from promptboard.core.jsondata import plain
from promptboard.evals.results import Trial, Verdict
from promptboard.prompts.spec import Change
from promptboard.stats.paired import Differences


@dataclass(frozen=True)
class Effect:
    """A change in a metric over ``cases`` independent cases, with its interval.

    Above 0 is better, also for a metric where less is better.
    """

    value: float
    low: float
    high: float
    cases: int


def effect_of(differences: Differences) -> Effect:
    return Effect(differences.mean, *differences.interval, differences.count)


@dataclass(frozen=True)
class Flip:
    """One case under two prompts."""

    before: Trial
    after: Trial


@dataclass(frozen=True, kw_only=True)
class ExperimentResult:
    """``reason`` is the verdict in a sentence or two. ``calls`` and ``cost`` count what was really sent.

    ``errors`` counts the trials that got no score. ``stopped`` says why it ended early, if it did.
    """

    name: str
    metric: str
    reason: str
    calls: int
    cost: float | None
    errors: int
    duration: float
    warnings: Sequence[str]
    stopped: str

    def to_json(self) -> dict[str, Any]:
        return dict(_data(self))


@dataclass(frozen=True)
class Side:
    """One side of a comparison. Its figures are means for a case, over the cases that both sides answered."""

    label: str
    model: str
    score: float | None
    input_tokens: float
    output_tokens: float
    cost: float | None


@dataclass(frozen=True)
class RunMetricChange:
    """A metric of the whole run on both sides. ``gate_verdict`` says whether the second passes its gate."""

    name: str
    unit: str
    gate: float | None
    before: float | None
    after: float | None
    difference: Effect
    verdict: Literal["better", "worse", "same", "inconclusive"]
    gate_verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Comparison(ExperimentResult):
    """Is B better than A? ``cases`` is how many there are, and ``difference.cases`` how many it took.

    ``more_cases`` estimates how many more would settle an inconclusive verdict.
    """

    verdict: Literal["better", "worse", "same", "inconclusive"]
    a: Side
    b: Side
    difference: Effect
    margin: float
    cases: int
    more_cases: int | None
    # The difference in each metric that was tested. ``metric`` is the one that decided.
    metrics: Mapping[str, Effect] = field(default_factory=dict)
    run_metrics: Sequence[RunMetricChange] = ()
    # The cases that both sides have a score for, among which are the ``broken`` and the ``fixed``.
    asked: int = 0
    # The cases behind the sides' tokens and costs. They are fewer if the lock's scores stood in for A.
    paired: int | None = None
    broken: Sequence[Flip]
    fixed: Sequence[Flip]


@dataclass(frozen=True)
class Culprit:
    """A change that made the prompt worse, or several that do so only together."""

    changes: Sequence[Change]
    effect: Effect
    broken: Sequence[Flip]
    metric: str = ""
    # "seconds" or "dollars", if the effect is not one on a score.
    unit: str = ""
    # The cases that were answered with and without it, among which are the ``broken``.
    asked: int = 0


@dataclass(frozen=True, kw_only=True)
class Blame(ExperimentResult):
    """``sections`` and ``other`` name the harmful sections, and the settings or code.

    ``drop`` is today's prompt against the lock. ``drift`` is the locked prompt, asked afresh, against the
    lock, if that had to be measured. ``changes`` lists every change, the harmless too. ``left_out``
    counts the cases that were added or edited since the lock.
    """

    verdict: Literal["sections", "model", "other", "none", "inconclusive"]
    sections: Sequence[str]
    other: Sequence[str]
    model: str
    locked: date
    drop: Effect
    drift: Effect | None
    culprits: Sequence[Culprit]
    changes: Sequence[Change]
    cases: int
    left_out: int
    # The change since the lock in each metric that was tested.
    metrics: Mapping[str, Effect] = field(default_factory=dict)
    # The command that repairs the harmful sections, if there are any, and enough cases to prove a repair.
    repair: str = ""


@dataclass(frozen=True)
class SectionEffect:
    """What a section adds: ``effect`` is the score with it, less the score without it.

    ``untested`` means that these cases can't tell. ``kept`` says why it is never proposed, if so.
    """

    name: str
    tokens: int
    effect: Effect
    status: Literal["helps", "hurts", "unnecessary", "untested"]
    kept: str
    # The metric that decided its status.
    metric: str = ""


@dataclass(frozen=True, kw_only=True)
class Pruning(ExperimentResult):
    """``remove`` was confirmed as a set, and ``effect`` is what removing it does. Tokens are for one call."""

    remove: Sequence[str]
    effect: Effect | None
    tokens: int
    tokens_saved: int
    exact_tokens: bool
    sections: Sequence[SectionEffect]
    model: str
    margin: float
    cases: int

    @property
    def measured(self) -> bool:
        """Whether any reply could be used."""
        return any(each.effect.cases for each in self.sections)


def _data(value: Any) -> Any:
    if isinstance(value, Trial):
        return value.to_json()
    if is_dataclass(value):
        return {each.name: _data(getattr(value, each.name)) for each in fields(value)}
    return [_data(each) for each in value] if isinstance(value, list | tuple) else plain(value)


Worth = SectionEffect  # Its name in 0.1.0.
