"""The effect of each section, and which sections can be removed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from promptboard.core.i18n import comma_list, marked, tr, trc
from promptboard.experiments.results import Pruning
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    TableBlock,
    TableRow,
    Tone,
    VerdictBlock,
    muted,
    quote,
)
from promptboard.reports.views.effects import axis_limit, cost_block, effect_cell, interval_of, opening

SECTION_STATUSES: dict[str, tuple[Tone, str]] = {
    "helps": ("pass", marked("helps")),
    "hurts": ("fail", marked("hurts")),
    "unnecessary": ("warning", marked("shown unnecessary")),
    "untested": ("done", marked("not tested by these cases")),
}
_KEPT = {
    "generated": marked("kept: generated"),
    "the task": marked("kept: the task"),
    "holds the input": marked("kept: holds the input"),
    "safety": marked("kept: safety"),
    "asked to keep": marked("kept: asked to keep"),
}
_LEGEND = marked(
    "The band is its 95% interval, corrected for the number of sections, on an axis from -{limit} to "
    "+{limit}. A section is shown unnecessary when the band ends left of the thin line, at {margin}."
)


def view(result: Pruning, detail: Detail) -> Iterator[Block]:
    yield from opening(result, "prune", tr("What does each section add?"), result.cases, result.model)
    if not result.measured or (result.stopped and not result.remove):
        yield VerdictBlock("inconclusive", tr("inconclusive"), result.reason)
    else:
        yield VerdictBlock("done", tr("proposal") if result.remove else tr("keep all"), result.reason)
    limit = axis_limit([result.effect, *(each.effect for each in result.sections)], result.margin)
    if result.remove:
        proposal = [
            (tr("Remove"), quote(comma_list(result.remove), 1000, "accent")),
            (tr("Saves"), _saving(result)),
        ]
        if result.effect:
            proposal.append((tr("Without them"), effect_cell(result.effect, limit, [-result.margin])))
        yield TableBlock(proposal, layout="cards")
    rows: list[TableRow] = []
    for each in result.sections:
        tone, status = SECTION_STATUSES[each.status]
        note = tr("remove") if each.name in result.remove else ""
        other = tr("in {metric}", metric=each.metric) if each.metric not in ("", result.metric) else ""
        effect = replace(effect_cell(each.effect, limit, [result.margin]), tone=tone, note=other)
        finding = Cell(tr(status), tone, tr(_KEPT[each.kept]) if each.kept else note)
        rows.append([quote(each.name, 80), f"{each.tokens:,}", effect, interval_of(each.effect), finding])
    header = [tr("Section"), tr("Tokens"), tr("Effect"), tr("95% interval"), trc("of a section", "Finding")]
    yield TableBlock(
        rows,
        header,
        tr("The effect is the score with the section, minus the score without it."),
        layout="records",
        searchable=True,
    )
    if detail.page:
        yield muted(tr(_LEGEND, limit=limit, margin=result.margin))
    yield cost_block(result)


def _saving(result: Pruning) -> Cell:
    values = {"saved": result.tokens_saved, "total": result.tokens}
    share = f"{result.tokens_saved / result.tokens:.0%}" if result.tokens else ""
    if result.exact_tokens:
        return Cell(tr("{saved:,} of {total:,} tokens a call", **values), note=share)
    return Cell(tr("about {saved:,} of {total:,} tokens a call", **values), note=share)
