"""One command's results for every locked prompt that has changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from promptboard.core.i18n import paragraph, tr, trn, with_label
from promptboard.experiments.stale import StaleResult, StaleResults
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    NoticeBlock,
    TableBlock,
    TitleBlock,
    VerdictBlock,
    quote,
    split,
)
from promptboard.reports.views import blocks_of
from promptboard.reports.views.gates import WORDS


def view(results: StaleResults, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("blame" if results.command == "blame" else "eval")
    # A page can search only one list of trials, so each result is shown as a summary.
    reports = [_report(each, replace(detail, page=False)) for each in results.prompts]
    parts = [verdict for verdict, _ in reports]
    yield VerdictBlock(results.verdict, tr(WORDS[results.verdict]), _reason(results), parts=parts)
    for verdict, blocks in reports:
        notices = (each for each in blocks if isinstance(each, NoticeBlock))
        yield from (replace(each, text=with_label(verdict.name, each.text)) for each in notices)
    for verdict, blocks in reports:
        shown = [each for each in blocks if not isinstance(each, NoticeBlock)]
        yield GroupBlock(quote(verdict.name, 300), shown)
    yield TableBlock([[Cell(each.word, each.tone), quote(each.name, 300), each.reason] for each in parts])


def _report(each: StaleResult, detail: Detail) -> tuple[VerdictBlock, list[Block]]:
    if each.result is None:
        return VerdictBlock("inconclusive", tr("error"), each.error, name=each.target), []
    _, (verdict, *_), blocks = split(blocks_of(each.result, detail))
    return replace(verdict, name=each.target, parts=(), evidence=blocks), blocks


def _reason(results: StaleResults) -> str:
    count, good = len(results.prompts), sum(each.verdict == "pass" for each in results.prompts)
    if not count:
        return tr("No locked prompt has changed, so nothing was run.")
    if results.command == "blame":
        verdicts = Counter(each.verdict for each in results.prompts)
        return tr(
            "Changed prompts: {worse:,} got worse, {good:,} did not, and {unknown:,} could not be settled.",
            worse=verdicts["fail"],
            good=good,
            unknown=verdicts["inconclusive"],
        )
    passed = trn(
        "{good:,} of {count:,} changed prompt passed.",
        "{good:,} of {count:,} changed prompts passed.",
        count,
        good=good,
    )
    return paragraph(
        [
            passed,
            tr("What passed is locked again. Commit the lock.") if good and results.command == "lock" else "",
        ]
    )
