"""A comparison of two prompts or models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from promptboard.core.i18n import clause_list, marked, tr, trn
from promptboard.evals.units import amount
from promptboard.experiments.results import Comparison, Flip, RunMetricChange, Side
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    TableBlock,
    TableRow,
    Tone,
    VerdictBlock,
    muted,
    quote,
)
from promptboard.reports.views.breakdown import what_changed
from promptboard.reports.views.effects import (
    axis_limit,
    cost_block,
    effect_cell,
    flips_table,
    opening,
    sample_note,
)

VERDICTS: dict[str, tuple[Tone, str]] = {
    "better": ("pass", marked("better")),
    "same": ("pass", marked("same")),
    "worse": ("fail", marked("worse")),
    "inconclusive": ("inconclusive", marked("inconclusive")),
}
_LEGEND = marked(
    "The dot is the difference on the cases that were asked, and the band is its 95% interval. A band that "
    "excludes zero means better or worse; one between the thin lines, {margin} either way, means the same."
)


def view(result: Comparison, detail: Detail) -> Iterator[Block]:
    yield from opening(result, "compare", tr("Is B better than A?"), result.cases)
    tone, word = VERDICTS[result.verdict]
    yield VerdictBlock(tone, tr(word), result.reason)
    margin = result.margin
    effect = effect_cell(result.difference, axis_limit([result.difference], margin), [-margin, margin])
    others = [
        [quote(name, 40), effect_cell(each, axis_limit([each], margin), [-margin, margin])]
        for name, each in result.metrics.items()
        if name != result.metric
    ]
    label = quote(result.metric, 40) if others else tr("B against A")
    yield TableBlock([[label, effect], *others], layout="cards")
    if detail.page:
        yield muted(tr(_LEGEND, margin=margin))
    titles = [f"A: {result.a.label}", f"B: {result.b.label}"]
    # The cases that changed are not a fair sample of the tokens.
    usage = result.paired in (None, result.asked)
    sides = sides_table(result.a, result.b, result.metric, titles, result.run_metrics, usage=usage)
    yield GroupBlock(tr("Side by side"), [sides])
    yield from broken_and_fixed(
        result.broken, result.fixed, result.metric, detail, result.asked if result.asked < result.cases else 0
    )
    yield cost_block(result)


def broken_and_fixed(
    broken: Sequence[Flip], fixed: Sequence[Flip], metric: str, detail: Detail, sample: int = 0
) -> Iterator[Block]:
    """``sample`` is the number of cases that were asked, if that was not all of them."""
    titles = [
        trn("B broke {count:,} case", "B broke {count:,} cases", len(broken)),
        trn("B fixed {count:,} case", "B fixed {count:,} cases", len(fixed)),
    ]
    for title, flips in zip(titles, (broken, fixed), strict=True):
        if flips:
            notes = [sample_note(sample), tr("by {metric}", metric=metric) if detail.page else ""]
            heading = Cell(title, note=clause_list(filter(None, notes)))
            yield GroupBlock(
                heading, [*what_changed(flips), flips_table(flips, metric, ["A", "B"], detail)], appendix=True
            )


def sides_table(
    a: Side,
    b: Side,
    metric: str,
    titles: Sequence[str],
    run_metrics: Sequence[RunMetricChange] = (),
    *,
    usage: bool = True,
) -> TableBlock:
    rows: list[TableRow] = []
    if a.model or b.model:
        rows.append([tr("Model"), a.model and quote(a.model), b.model and quote(b.model), ""])
    rows.append([quote(metric, 40), text.score(a.score), text.score(b.score), ""])
    for each in run_metrics:
        values = ["–" if value is None else amount(value, each.unit) for value in (each.before, each.after)]
        gate = "" if each.gate is None else tr("gate {gate}", gate=amount(each.gate, each.unit))
        tone, word = VERDICTS[each.verdict]
        if each.unit and each.gate is not None and each.gate_verdict == "pass":
            word = marked("within its gate")
        rows.append([quote(each.name, 40, note=gate), *values, Cell(tr(word), tone)])
    if usage:
        rows += _usage_rows(a, b)
    return TableBlock(rows, ["", *map(quote, titles), tr("Change")])


def _usage_rows(a: Side, b: Side) -> Iterator[TableRow]:
    for label, old, new in (
        (tr("Tokens in, a case"), a.input_tokens, b.input_tokens),
        (tr("Tokens out, a case"), a.output_tokens, b.output_tokens),
    ):
        if old or new:
            shown = f"{old:,.0f}", f"{new:,.0f}"
            yield [label, *shown, _growth(old, new) if shown[0] != shown[1] else Cell("")]
    costs = [text.money(side.cost and side.cost * 1000) for side in (a, b)]
    yield [tr("Cost, 1,000 cases"), *costs, _growth(a.cost, b.cost)]


def _growth(old: float | None, new: float | None) -> Cell:
    if not old or new is None or abs(new / old - 1) < 0.005:
        return Cell("")
    return Cell(f"{new / old - 1:+.0%}", "accent")
