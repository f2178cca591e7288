"""The gates that a suite asks for, checked before any call."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from promptboard.core.i18n import comma_list, tr
from promptboard.datasets.case import Case
from promptboard.datasets.titles import group_of
from promptboard.errors import DefinitionError
from promptboard.evals.aggregators import Aggregator, RunAggregator
from promptboard.evals.metrics.builtin import full_name, traits_of


@dataclass(frozen=True)
class Gate:
    metric: str
    label: str
    threshold: float

    @property
    def name(self) -> str:
        return f"{self.metric}@{self.label}" if self.label else self.metric


def split_gate(name: str) -> tuple[str, str]:
    """The metric and the tag that a gate names."""
    metric, _, label = (
        part.strip().casefold() for part in name.rstrip("<>").replace("＠", "@").partition("@")
    )
    return metric, label


def gates_for(
    gates: Mapping[str, float], aggregators: Sequence[Aggregator], cases: Sequence[Case], recommended: bool
) -> list[Gate]:
    by_name = {each.name.casefold(): each for each in aggregators}
    checked = [_parse_gate(name, threshold, by_name, cases) for name, threshold in gates.items()]
    given = {gate.name for gate in checked}
    for each in aggregators if recommended else ():
        if each.recommended_gate and each.name not in given:
            checked.append(Gate(each.name, "", each.recommended_gate))
    return checked


def ungated_warnings(gates: Sequence[Gate], aggregators: Sequence[Aggregator]) -> Iterator[str]:
    """For a user who asked for the recommended gates, and may take every metric to have one."""
    gated = {each.metric for each in gates}
    names = (each.name for each in aggregators if each.per_case and not each.advisory)
    if free := [name for name in names if name not in gated and not traits_of(name).drift]:
        yield tr(
            "There is no recommended gate for {names}, so a low score there doesn't fail the run. "
            "Add one, as in --gate {first}=0.9.",
            names=comma_list(free),
            first=free[0],
        )


def _parse_gate(
    name: str, threshold: float, by_name: Mapping[str, Aggregator], cases: Sequence[Case]
) -> Gate:
    metric, label = split_gate(name)
    metric = full_name(metric, by_name)
    if (aggregator := by_name.get(metric)) is None:
        raise DefinitionError(
            tr(
                'Gate "{name}": no such metric here. The metrics are: {names}.',
                name=name,
                names=comma_list(by_name),
            )
        )
    if aggregator.advisory:
        raise DefinitionError(
            tr(
                'Gate "{name}": {metric} only asks for review, and never fails a run.',
                name=name,
                metric=metric,
            )
        )
    if label and not aggregator.per_case:
        raise DefinitionError(
            tr(
                'Gate "{name}": {metric} is of the whole suite. Leave out "@{label}".',
                name=name,
                metric=metric,
                label=label,
            )
        )
    if name.endswith(">") and aggregator.lower_is_better:
        raise DefinitionError(
            tr(
                'Gate "{name}=": for {aggregator}, less is better. Write {metric}=X.',
                name=name,
                aggregator=aggregator.name,
                metric=metric,
            )
        )
    if name.endswith("<") and not aggregator.lower_is_better:
        raise DefinitionError(
            tr(
                'Gate "{name}=": for {aggregator}, more is better. Write {metric}=X.',
                name=name,
                aggregator=aggregator.name,
                metric=metric,
            )
        )
    if isinstance(aggregator, RunAggregator) and aggregator.unit:
        if not isinstance(threshold, int | float) or not 0 <= threshold < math.inf:
            raise DefinitionError(
                tr(
                    'Gate "{name}": {threshold!r} is not a number of seconds or dollars.',
                    name=name,
                    threshold=threshold,
                )
            )
    elif not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
        raise DefinitionError(
            tr(
                'Gate "{name}": scores run from 0 to 1, so {threshold!r} can\'t be a gate.',
                name=name,
                threshold=threshold,
            )
        )
    tags = {tag for case in cases if aggregator.applies(case) for tag in case.labels} if label else set()
    label = next((each for each in (label, group_of(label), label.strip("#＃")) if each in tags), label)
    if label and label not in tags:
        known = comma_list(sorted(tags)[:30]) or tr("none")
        raise DefinitionError(
            tr(
                'Gate "{name}": no scored case has the tag "{label}". Tags: {known}.',
                name=name,
                label=label,
                known=known,
            )
        )
    return Gate(aggregator.name, label, float(threshold))
