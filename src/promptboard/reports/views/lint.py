"""Advice on a prompt's structure."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.advice.lint import ADVICE, Lint
from promptboard.core.i18n import in_quotes, paragraph, tr, trn
from promptboard.reports.blocks import Block, Detail, GroupBlock, ParagraphBlock, TitleBlock, quote


def view(result: Lint, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("lint")
    for each in result.findings:
        title = tr("{rule}, in {section}", rule=each.rule, section=each.section)
        yield GroupBlock(
            title, [ParagraphBlock(quote(in_quotes(each.evidence), 200)), ParagraphBlock(each.fix)]
        )
    count = trn(
        "{name}: {count:,} finding.", "{name}: {count:,} findings.", len(result.findings), name=result.name
    )
    yield ParagraphBlock(paragraph([count, tr(ADVICE)]))
