"""The check of a file of cases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from promptboard.advice.dataset import CHURN, POWER, Dataset
from promptboard.core.i18n import comma_list, tr, trn
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Detail,
    GroupBlock,
    ParagraphBlock,
    TableBlock,
    TitleBlock,
    muted,
    quote,
)
from promptboard.reports.views.run import notices

MAX_ITEMS = 8
MAX_CHARACTERS = 70


def view(dataset: Dataset, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("cases")
    yield from notices(dataset.warnings, "")
    columns = {"group": dataset.groups, "tags": dataset.tags, **dataset.expected}
    mix = [(quote(name, MAX_CHARACTERS), _mix(counts, dataset.cases)) for name, counts in columns.items()]
    size = trn(
        "{count:,} case, {independent:,} independent",
        "{count:,} cases, {independent:,} independent",
        dataset.cases,
        independent=dataset.independent,
    )
    yield GroupBlock(size, [TableBlock(mix)])
    duplicates = [
        GroupBlock(
            _listed(each.ids),
            [ParagraphBlock(quote(input, MAX_CHARACTERS)) for input in islice(dict.fromkeys(each.inputs), 2)],
        )
        for each in dataset.duplicates[:MAX_ITEMS]
    ]
    total = len(dataset.duplicates)
    yield _finding(
        trn("Near-duplicates: {count:,} set", "Near-duplicates: {count:,} sets", total), duplicates, total
    )
    conflicts = []
    for each in dataset.conflicts[:MAX_ITEMS]:
        answers = _listed(list(dict.fromkeys(map(text.stringify, each.expected))))
        title = f"{_listed(each.ids)}: {text.compact(each.input, MAX_CHARACTERS)}"
        conflicts.append(GroupBlock(title, [ParagraphBlock(tr("expects {answers}", answers=answers))]))
    total = len(dataset.conflicts)
    yield _finding(tr("Equal inputs with different answers: {count:,}", count=total), conflicts, total)
    detectable = [
        (tr("If {share:.0%} of the cases flip anyway", share=CHURN), _points(dataset.detectable)),
        (tr("If none does"), _points(dataset.detectable_at_best)),
    ]
    title = tr("Smallest change in a pass rate that compare finds {share:.0%} of the time", share=POWER)
    yield GroupBlock(title, [TableBlock(detectable)])
    if dataset.independent < dataset.needed:
        advice = tr(
            "To find {points:.3g} points, have about {count:,} independent cases.",
            points=DEFAULT_MARGIN * 100,
            count=dataset.needed,
        )
        yield ParagraphBlock(advice)


def _finding(title: str, items: list[GroupBlock], total: int) -> Block:
    if total <= len(items):
        return GroupBlock(title, items) if items else ParagraphBlock(title)
    return GroupBlock(
        title, [*items, muted(tr("and {count:,} more, which --json lists", count=total - len(items)))]
    )


def _mix(counts: Mapping[str, int], total: int) -> str:
    if len(counts) > MAX_ITEMS and max(counts.values()) == 1:
        return tr("{count:,} values, all different", count=len(counts))
    common = comma_list(
        f"{text.compact(name, MAX_CHARACTERS)} {n:,} ({n / total:.0%})"
        for name, n in islice(counts.items(), MAX_ITEMS)
    )
    if len(counts) <= MAX_ITEMS:
        return common or tr("none")
    return trn(
        "{values}, and {more:,} more, the rarest in {count:,} case",
        "{values}, and {more:,} more, the rarest in {count:,} cases",
        min(counts.values()),
        values=common,
        more=len(counts) - MAX_ITEMS,
    )


def _listed(items: list[str]) -> str:
    return text.short_list(items, MAX_ITEMS, MAX_CHARACTERS)


def _points(change: float | None) -> str:
    return tr("none, with so few cases") if change is None else tr("{points:.3g} points", points=change * 100)
