"""The metrics that exist only when a gate or ``--metric`` names them: a field, a class, cost and latency."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.listing import listed
from promptboard.datasets.case import Case
from promptboard.datasets.readers import column_key
from promptboard.errors import DefinitionError
from promptboard.evals.aggregators import RunAggregator
from promptboard.evals.labels import LabelField, label_fields
from promptboard.evals.metrics.accuracy import NO_ANSWER, field_accuracy
from promptboard.evals.metrics.fields import FieldComparer
from promptboard.evals.metrics.metric import Builtin, Metric, RunMetric, TrialOutput
from promptboard.evals.run_metrics import ClassAggregator, Cost, Latency, OwnAggregator
from promptboard.prompts.callbacks import name_of

_MEASURES: Mapping[str, type[Latency | Cost]] = {"latency": Latency, "cost": Cost}
_LISTED = 30


def is_named_metric(name: object) -> bool:
    if not isinstance(name, str):
        return False
    kind, dot, _ = name.strip().casefold().partition(".")
    return kind in ("f1", "precision", "recall") or (kind == "accuracy" if dot else kind in _MEASURES)


def own_aggregator(metric: RunMetric) -> RunAggregator:
    if not callable(metric.function):
        raise DefinitionError(
            tr("pb.RunMetric takes a function of the trials, not {function!r}.", function=metric.function)
        )
    name = metric.name or name_of(metric.function).strip("<>")
    return OwnAggregator(name, metric.lower_is_better, metric=metric)


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The fields and labels of a suite's expected values. Without ``accuracy`` it has no ``comparer``."""

    # The comparison that ``accuracy`` makes.
    base: FieldComparer | None = None
    cases: Sequence[Case] = field(default=(), repr=False)
    # The label fields that a metric has named, which are reported even if they don't look like labels.
    _named: list[LabelField] = field(default_factory=list)

    @cached_property
    def comparer(self) -> FieldComparer | None:
        """It reads every case, which ``check`` seldom needs."""
        if not self.base:
            return None
        paths = dict.fromkeys(path for case in self.cases for path in self.base.match(case.answers).fields)
        return replace(self.base, known=list(paths))

    @property
    def paths(self) -> Sequence[str]:
        return self.comparer.known if self.comparer else ()

    @property
    def labels(self) -> list[LabelField]:
        return [each for each in self._candidates if each.is_likely or each in self._named]

    @cached_property
    def _candidates(self) -> list[LabelField]:
        return label_fields(self.comparer, self.cases) if self.comparer else []

    def check_unordered(self) -> None:
        names = self.base.unordered if self.base else ()
        for name in () if isinstance(names, bool) else names:
            self._path(f"accuracy=unordered:{name}", name)

    def metric(self, name: str) -> Metric | RunAggregator:
        """``name`` is in lower case, and ``is_named_metric`` holds of it."""
        kind, _, rest = name.partition(".")
        if kind in _MEASURES:
            return _MEASURES[kind]()
        if not self.comparer:
            raise DefinitionError(
                tr('"{name}" needs the built-in accuracy, and values under "expected".', name=name)
            )
        if kind == "accuracy":
            path = self._path(name, rest)
            return field_accuracy(_spelled(name, f"accuracy.{path}"), path, self.comparer)
        if kind == "f1":
            found = self._label_field(name, rest)
            return ClassAggregator(_spelled(name, f"f1.{found.name}"), labels=found)
        found, label = self._label(name, rest)
        name = _spelled(name, f"{kind}.{label}", f"{kind}.{found.name}.{label}")
        if kind == "precision":
            return ClassAggregator(name, labels=found, ratio="precision", label=label)
        if label not in found.labels:
            raise DefinitionError(tr('"{name}": no case expects that label.', name=name))
        # A conversation's score is that of its worst turn, and recall counts every turn.
        if any(case.is_conversation for case in self.cases):
            return ClassAggregator(name, labels=found, ratio="recall", label=label)
        return _recall(name, found, label)

    def _path(self, name: str, typed: str) -> str:
        if path := next((each for each in self.paths if column_key(each) == column_key(typed)), None):
            return path
        raise DefinitionError(
            tr(
                '"{name}": no case expects that field. The fields are: {names}.',
                name=name,
                names=listed(self.paths, _LISTED, "") or tr("none"),
            )
        )

    def _label_field(self, name: str, typed: str) -> LabelField:
        found = [each for each in self._candidates if column_key(each.name) == column_key(typed)]
        found = found if typed else _likeliest(self._candidates)
        if len(found) != 1:
            names = (f"f1.{each.name}" for each in found or self._candidates)
            raise DefinitionError(
                tr(
                    '"{name}" needs one field of labels. These can be named: {names}.',
                    name=name,
                    names=listed(names, _LISTED, "") or tr("none"),
                )
            )
        self._named.append(found[0])
        return found[0]

    def _label(self, name: str, typed: str) -> tuple[LabelField, str]:
        known = [
            (each, label)
            for each in self._candidates
            for label in dict.fromkeys([*each.labels, *each.allowed])
        ]
        found = [
            (e, label) for e, label in known if typed in (label.casefold(), f"{e.name}.{label}".casefold())
        ]
        likeliest = _likeliest(each for each, _ in found)
        if len(found := [pair for pair in found if pair[0] in likeliest]) == 1:
            self._named.append(found[0][0])
            return found[0]
        likeliest, kind = _likeliest(self._candidates), name.partition(".")[0]
        names = [
            f"{kind}.{label}" if len(likeliest) == 1 and not found else f"{kind}.{each.name}.{label}"
            for each, label in found or known
            if found or each in likeliest
        ]
        raise DefinitionError(
            tr(
                '"{name}" needs one label. These can be named: {names}.',
                name=name,
                names=listed(names, _LISTED, "") or tr("none"),
            )
        )


def _likeliest(fields: Iterable[LabelField]) -> list[LabelField]:
    fields = list(fields)
    return [e for e in fields if e.allowed] or [e for e in fields if e.is_likely] or fields


def _spelled(typed: str, *spellings: str) -> str:
    """The name in the letter case of its field or label."""
    return next((each for each in spellings if each.casefold() == typed), typed)


def _recall(name: str, labels: LabelField, label: str) -> Metric:
    """A mean over the cases of one class, so it can be sliced, locked and compared in pairs."""

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool | None, str]:
        leaf = labels.leaf(case, outcome.data)
        return (labels.got(leaf) == label, "") if leaf else (None, tr(NO_ANSWER))

    def asks(case: Case) -> bool:
        leaf = labels.leaf(case)
        return labels.label(leaf.expected) == label if leaf else case.is_rejected

    return Builtin(score, name=name, asks=asks, settings=labels.path)
