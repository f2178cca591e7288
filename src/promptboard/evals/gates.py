"""The gates that a suite asks for, checked before any call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from promptboard.datasets.case import Case
from promptboard.errors import DefinitionError
from promptboard.evals.metrics.builtin import full_name, recommended_gate
from promptboard.evals.metrics.metric import Metric, Scorer

# The fall in similarity since the lock at which the recommended gate fails.
DRIFT_GATE = 0.25


@dataclass(frozen=True)
class Gate:
    metric: str
    label: str
    threshold: float

    @property
    def name(self) -> str:
        return f"{self.metric}@{self.label}" if self.label else self.metric


def gates_for(
    gates: Mapping[str, float], scorers: Sequence[Scorer], cases: Sequence[Case], recommended: bool
) -> list[Gate]:
    """The gates, each shown to have cases to test."""
    by_name = {scorer.name.casefold(): scorer for scorer in scorers}
    if "similarity" in by_name:
        by_name.setdefault(
            "drift", Scorer(Metric(lambda output: None, name="drift", lower_is_better=True), (), ())
        )
    usual = {name: DRIFT_GATE if name == "drift" else recommended_gate(name) for name in by_name}
    checked = []
    for name, threshold in gates.items():
        metric, _, label = (part.strip().casefold() for part in name.rstrip("<>").partition("@"))
        metric = full_name(metric, by_name)
        if (scorer := by_name.get(metric)) is None:
            raise DefinitionError(
                f'Gate "{name}": no such metric here. The metrics are: {", ".join(by_name)}.'
            )
        if scorer.builtin.advisory:
            raise DefinitionError(f'Gate "{name}": {metric} only asks for review, and never fails a run.')
        if metric == "drift" and label:
            raise DefinitionError(f'Gate "{name}": drift is of the whole suite. Leave out "@{label}".')
        if name.endswith(">" if scorer.metric.lower_is_better else "<"):
            better = "less" if scorer.metric.lower_is_better else "more"
            raise DefinitionError(f'Gate "{name}=": for {scorer.name}, {better} is better. Write {metric}=X.')
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise DefinitionError(
                f'Gate "{name}": scores run from 0 to 1, so {threshold!r} can\'t be a gate.'
            )
        labels = {each for case in cases if scorer.applies(case) for each in case.labels}
        if label and label not in labels:
            known = ", ".join(sorted(labels)[:30]) or "none"
            raise DefinitionError(f'Gate "{name}": no scored case has the tag "{label}". Tags: {known}.')
        checked.append(Gate(scorer.name, label, float(threshold)))
    given = {gate.name for gate in checked}
    added = [Gate(name, "", bar) for name, bar in usual.items() if recommended and bar and name not in given]
    return checked + added
