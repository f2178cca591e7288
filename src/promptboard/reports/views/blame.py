"""What made a prompt worse since it was locked."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.core.i18n import and_list, marked, tr, trn
from promptboard.evals.units import amount
from promptboard.experiments.results import Blame, Culprit
from promptboard.prompts.spec import Change
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    CodeBlock,
    Detail,
    DiffBlock,
    GroupBlock,
    ParagraphBlock,
    TableBlock,
    Tone,
    VerdictBlock,
    muted,
    quote,
)
from promptboard.reports.views.breakdown import what_changed
from promptboard.reports.views.changes import change_label, change_name, diff_block, diff_lines
from promptboard.reports.views.effects import axis_limit, cost_block, effect_cell, flips_table, opening

_VERDICTS: dict[str, tuple[Tone, str]] = {
    "sections": ("fail", marked("cause found")),
    "model": ("fail", marked("the model")),
    "other": ("fail", marked("not a section")),
    "none": ("pass", marked("no drop")),
    "inconclusive": ("inconclusive", marked("inconclusive")),
}
_LEGEND = marked(
    "The dot is the change in {metric} against the scores in the lock, and the band is its 95% interval. "
    "A band that excludes zero is more than chance."
)


def view(result: Blame, detail: Detail) -> Iterator[Block]:
    yield from opening(result, "blame", tr("What made it worse since the lock?"), result.cases, result.model)
    tone, word = _VERDICTS[result.verdict]
    yield VerdictBlock(tone, tr(word), result.reason)
    limit = axis_limit(
        [
            result.drop,
            result.drift,
            *result.metrics.values(),
            *(e.effect for e in result.culprits if not e.unit),
        ]
    )
    effects = [(tr("Since it passed on {date}", date=result.locked), effect_cell(result.drop, limit))]
    for name, effect in result.metrics.items():
        if name != result.metric:
            effects.append((tr("In {metric}", metric=name), effect_cell(effect, limit)))
    if result.drift:
        effects.append((tr("The locked prompt, today"), effect_cell(result.drift, limit)))
    yield TableBlock(effects, layout="cards")
    if detail.page:
        yield muted(tr(_LEGEND, metric=result.metric))
    changes = _changes_with_findings(result)
    yield _changes(changes, detail)
    yield from (_cause(each, result, limit, detail) for each in result.culprits)
    yield from (
        diff_block(each, detail) for each, found in changes if found and each.kind == "code" and each.diff
    )
    if result.repair:
        yield CodeBlock(result.repair, tr("To win those cases back and keep what the edit fixed"))
    yield cost_block(result, result.left_out)


def _changes_with_findings(result: Blame) -> list[tuple[Change, str]]:
    """Every change, the causes first. The finding is empty for one that did no harm."""
    findings = {
        (each.kind, each.name): tr("cause, only together") if len(culprit.changes) > 1 else tr("cause")
        for culprit in result.culprits
        for each in culprit.changes
    }
    findings |= {("code", name): tr("possible cause: the lock can't restore it") for name in result.other}
    pairs = [(each, findings.get((each.kind, each.name), "")) for each in result.changes]
    return sorted(pairs, key=lambda pair: not pair[1])


def _changes(changes: list[tuple[Change, str]], detail: Detail) -> Block:
    if not changes:
        return ParagraphBlock(tr("The prompt has not changed since the lock."))
    rows, diffs = [], list[Block]()
    for change, finding in changes[: detail.changes]:
        name = quote(change_name(change), 100, "" if finding else "muted", strong=bool(finding))
        rows.append([name, Cell(change_label(change), "muted"), Cell(finding, "fail")])
        lines = diff_lines(change.diff, detail)
        diffs.append(DiffBlock(lines) if lines else CodeBlock(tr("No text to compare.")))
    table = TableBlock(rows, footer=text.overflow(len(changes), len(rows)), layout="folded", folded=diffs)
    return GroupBlock(
        trn("{count:,} change since the lock", "{count:,} changes since the lock", len(changes)), [table]
    )


def _cause(culprit: Culprit, result: Blame, limit: float, detail: Detail) -> GroupBlock:
    metric = culprit.metric or result.metric
    names = and_list(text.compact(each.name, 100) for each in culprit.changes)
    title = marked("Cause: {names}, only together") if len(culprit.changes) > 1 else marked("Cause: {names}")
    broken = trn("It broke {count:,} case", "It broke {count:,} cases", len(culprit.broken))
    if 0 < culprit.asked < result.cases:
        broken = tr(
            "It broke {count:,} of the {asked:,} cases that were asked",
            count=len(culprit.broken),
            asked=culprit.asked,
        )
    effect = effect_cell(culprit.effect, limit)
    if culprit.unit:
        effect = Cell(f"+{amount(-culprit.effect.value, culprit.unit)}", "fail", culprit.metric)
    blocks: list[Block] = [
        TableBlock([[tr("Its effect"), effect]], layout="cards"),
        *(diff_block(each, detail) for each in culprit.changes),
        GroupBlock(
            broken,
            [
                *what_changed(culprit.broken),
                flips_table(culprit.broken, metric, [tr("Before"), tr("Now")], detail),
            ],
        ),
    ]
    return GroupBlock(Cell(tr(title, names=names), "fail"), blocks)
