"""A kind of variant or a word that breaks the answer, which a comparison of means would miss."""

from __future__ import annotations

from collections.abc import Iterable

from promptboard.core.i18n import paragraph, tr
from promptboard.evals.adaptability import describe_break
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.results import Break
from promptboard.experiments.arms import PlanArm


def breaks_in(arm: PlanArm, metrics: Iterable[Aggregator]) -> tuple[Break, ...]:
    """Empty unless robustness is among the metrics that decide."""
    return arm.breaks() if any(each.name == "robustness" for each in metrics) else ()


def are_new(breaks: Iterable[Break], earlier: Iterable[Break]) -> bool:
    return not {each.word or each.kind for each in breaks} <= {each.word or each.kind for each in earlier}


def failed_gate_reason(label: str, breaks: Iterable[Break]) -> str:
    sentence = tr("{name} fails the gate on robustness, whatever its mean.", name=label)
    return paragraph([sentence, *map(describe_break, breaks)])
