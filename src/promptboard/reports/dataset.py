"""The dataset check, as lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from promptboard.advice.dataset import CHURN, POWER, Dataset
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.reports.text import plural, spell, visible

_SHOWN, _WIDTH = 8, 70


def dataset_lines(dataset: Dataset) -> Iterator[str]:
    yield f"{plural(dataset.cases, 'case')}, {dataset.independent:,} independent"
    for title, counts in {"group": dataset.groups, "tags": dataset.tags, **dataset.expected}.items():
        yield f"  {_short(title)}: {_mix(counts, dataset.cases)}"
    yield f"\nNear-duplicates: {plural(len(dataset.duplicates), 'set') if dataset.duplicates else 'none'}"
    for alike in dataset.duplicates[:_SHOWN]:
        yield f"  {_listed(alike.ids)}"
        yield from (f"    {_short(text)}" for text in islice(dict.fromkeys(alike.inputs), 2))
    yield from _rest(len(dataset.duplicates))
    yield f"\nEqual inputs with different answers: {len(dataset.conflicts) or 'none'}"
    for conflict in dataset.conflicts[:_SHOWN]:
        yield f"  {_listed(conflict.ids)}: {_short(conflict.input)}"
        yield f"    expects {_listed(list(dict.fromkeys(map(spell, conflict.expected))))}"
    yield from _rest(len(dataset.conflicts))
    yield f"\nSmallest change in a pass rate that compare finds {POWER:.0%} of the time"
    yield f"  if {CHURN:.0%} of the cases flip anyway: {_points(dataset.detectable)}"
    yield f"  if none does: {_points(dataset.detectable_at_best)}"
    if dataset.independent < dataset.needed:
        yield f"To find {_points(DEFAULT_MARGIN)}, have about {dataset.needed:,} independent cases."


def _mix(counts: Mapping[str, int], total: int) -> str:
    if len(counts) > _SHOWN and max(counts.values()) == 1:
        return f"{len(counts):,} values, all different"
    common = ", ".join(
        f"{_short(name)} {n:,} ({n / total:.0%})" for name, n in islice(counts.items(), _SHOWN)
    )
    if len(counts) > _SHOWN:
        common += f", and {len(counts) - _SHOWN:,} more, the rarest in {plural(min(counts.values()), 'case')}"
    return common or "none"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(map(_short, names[:_SHOWN])) + more


def _rest(count: int) -> Iterator[str]:
    if count > _SHOWN:
        yield f"  and {count - _SHOWN:,} more, which --json lists"


def _short(text: str) -> str:
    return visible(" ".join(text[:_WIDTH].split())) + "…" * (len(text) > _WIDTH)


def _points(change: float | None) -> str:
    return "none, with so few cases" if change is None else f"{change * 100:.3g} points"
