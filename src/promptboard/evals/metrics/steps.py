"""``steps``: the share of the required steps that the output takes, in order."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from promptboard.core.i18n import comma_list, marked, semicolon_list, tr
from promptboard.evals.metrics.by_meaning import score_steps
from promptboard.evals.metrics.item_lists import (
    Aliases,
    Items,
    aliases_of,
    list_metric,
)
from promptboard.evals.metrics.metric import Metric
from promptboard.evals.metrics.step_mentions import find_step, is_negated


def steps(required: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """The share of ``required``, and then of the column ``steps``, that is taken in order."""
    return list_metric("steps", required, aliases, _score, score_steps)


def _score(wanted: list[str], text: str) -> tuple[float, str]:
    places = [find_step(step, text) for step in wanted]
    met = _longest_in_order(places)
    problems: dict[str, list[str]] = {}
    for index, step in enumerate(wanted):
        if index in met:
            continue
        if places[index]:
            template = marked("out of order: {items}")
        else:
            template = marked("negated: {items}") if is_negated(step, text) else marked("missing: {items}")
        problems.setdefault(template, []).append(aliases_of(step)[0])
    note = semicolon_list(tr(template, items=comma_list(names)) for template, names in problems.items())
    return len(met) / len(wanted), note


def _longest_in_order(places: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The longest sequence of steps found in order, so that one misplaced step doesn't fail the others."""
    # For each length, the chain of steps that ends earliest.
    chains: list[tuple[int, tuple[int, ...]]] = [(-1, ())]
    for step, own in enumerate(places):
        for length, (end, chain) in reversed(list(enumerate(chains, 1))):
            if (index := bisect_right(own, end)) < len(own) and (
                length == len(chains) or own[index] < chains[length][0]
            ):
                chains[length : length + 1] = [(own[index], (*chain, step))]
    return chains[-1][1]
