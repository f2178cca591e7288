"""A kind of variant or a word that breaks the answer, which a comparison of means would miss."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from promptboard.core.i18n import paragraph, tr
from promptboard.evals.adaptability import describe_break, describe_example
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.results import Break
from promptboard.experiments.arms import PlanArm


def is_gated(metrics: Iterable[Aggregator]) -> bool:
    return any(each.name == "robustness" for each in metrics)


def asks_variants(arm: PlanArm, metrics: Iterable[Aggregator]) -> bool:
    """The variants in a file are asked whichever metric decides."""
    return arm.has_listed_variants or is_gated(metrics)


def breaks_in(arm: PlanArm, metrics: Iterable[Aggregator]) -> tuple[Break, ...]:
    return arm.breaks() if asks_variants(arm, metrics) else ()


def new_breaks(before: PlanArm, after: PlanArm, metrics: Sequence[Aggregator]) -> list[Break]:
    breaks = breaks_in(after, metrics)
    earlier = {each.word or each.kind for each in breaks_in(before, metrics)} if breaks else set()
    return [each for each in breaks if (each.word or each.kind) not in earlier]


def break_reason(label: str, breaks: Sequence[Break]) -> str:
    sentence = tr("{name} breaks on some variants, whatever its mean.", name=label)
    return paragraph([sentence, *map(describe_break, breaks), describe_example(breaks[0])])
