"""Audits of the locked prompts."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.core.i18n import clause_list, comma_list, marked, semicolon_list, tr, trc, trn, with_label
from promptboard.monitoring.audit_results import Audit, Audits
from promptboard.monitoring.drift import ScoreChange
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    Tone,
    VerdictBlock,
    muted,
    quote,
)
from promptboard.reports.views.effects import interval_of

_VERDICTS: dict[str, tuple[Tone, str]] = {
    "drift": ("fail", marked("drift")),
    "failed gate": ("fail", marked("failed gate")),
    "inconclusive": ("inconclusive", marked("inconclusive")),
    "steady": ("pass", marked("steady")),
}
_STATUSES: dict[str, tuple[Tone, str]] = {
    "steady": ("", marked("steady")),
    "fell": ("fail", marked("worse")),
    "rose": ("pass", marked("better")),
    "noise": ("warning", marked("within noise")),
    "unknown": ("warning", marked("unknown")),
}


def view(audits: Audits, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("audit", subject=text.compact(_subject(audits), 150))
    for each in audits.prompts:
        tone, word = _VERDICTS[_verdict(each)]
        yield VerdictBlock(tone, tr(word), with_label(each.name, each.reason), name=each.target)
        if each.moves:
            header = [
                trc("a metric's name", "Score"),
                tr("Locked"),
                tr("Now"),
                tr("Gain"),
                tr("95% interval"),
                "",
            ]
            tables = [
                TableBlock(list(map(_score, each.moves)), header),
                TableBlock(list(_facts(each, detail))),
            ]
            against = tr("against the lock of {date}", date=each.passed)
            yield GroupBlock(quote(each.name, note=clause_list(filter(None, [each.model, against]))), tables)
    cost = text.money(audits.cost)
    yield muted(trn("{count:,} call, cost {cost}", "{count:,} calls, cost {cost}", audits.calls, cost=cost))


def _verdict(audit: Audit) -> str:
    return "failed gate" if audit.failed_gates and audit.verdict == "steady" else audit.verdict


def _subject(audits: Audits) -> str:
    problems = [
        with_label(tr(word), comma_list(names))
        for verdict, (tone, word) in _VERDICTS.items()
        if tone != "pass" and (names := [each.name for each in audits.prompts if _verdict(each) == verdict])
    ]
    steady = trn("{count:,} prompt steady", "{count:,} prompts steady", len(audits.prompts))
    return tr("promptboard audit, {summary}", summary=semicolon_list(problems) or steady)


def _score(score: ScoreChange) -> TableRow:
    tone, word = _STATUSES[score.status]
    notes = [tr("advice only")] if score.advisory else []
    if score.passes > 1:
        notes.append(trn("{count} pass", "{count} passes", score.passes))
    return [
        quote(score.name, 40),
        text.score(score.locked),
        text.score(score.now),
        f"{score.change.value:+.3f}" if score.change.cases else "",
        interval_of(score.change),
        Cell(tr(word), "muted" if score.advisory else tone, clause_list(notes)),
    ]


def _facts(audit: Audit, detail: Detail) -> Iterator[TableRow]:
    if audit.failed_gates:
        yield tr("Failed gates"), quote(comma_list(audit.failed_gates), 1000, "fail")
    if audit.changed:
        yield tr("Since the lock"), Cell(semicolon_list(audit.changed), "warning")
    for warning in audit.warnings:
        yield tr("Warning"), Cell(warning, "warning")
    if audit.lint is not None:
        yield tr("Lint"), trn("{count:,} finding", "{count:,} findings", len(audit.lint))
        for each in audit.lint[: detail.cases]:
            advice = tr("{rule}, in {section}: {fix}", rule=each.rule, section=each.section, fix=each.fix)
            yield "", Cell(advice, "muted")
    if audit.examples:
        yield tr("Examples"), Cell(audit.examples.note, "fail" if audit.examples.stale else "")
        for example in audit.examples.doubts[: detail.cases]:
            yield (
                "",
                quote(
                    f"{example.number}. {text.compact(example.request, 60)}: {example.reason}", 300, "muted"
                ),
            )
    if audit.sweep:
        yield tr("Temperature"), Cell(audit.sweep.note, "fail" if audit.sweep.cliff else "")
        if steps := [step for step in audit.sweep.steps if step.score is not None]:
            scores = (
                tr("{score:.2f} at {temperature}", score=s.score, temperature=s.temperature) for s in steps
            )
            yield "", Cell(comma_list(scores), "muted")
