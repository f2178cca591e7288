"""The cases that a model drafted, and the sections that no case tests."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.advice.generate import GeneratedCases
from promptboard.core.i18n import clause_list, comma_list, marked, tr, trn
from promptboard.datasets.case import MODEL_LABELLED
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    ParagraphBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    quote,
)
from promptboard.reports.views.run import notices

_DROPPED = {"duplicate": marked("{count:,} that repeated a case"), "unusable": marked("{count:,} unusable")}


def view(result: GeneratedCases, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("cases")
    yield from notices(result.warnings, "")
    yield ParagraphBlock(
        trn(
            "{writer} drafted {count:,} case, in {file}.",
            "{writer} drafted {count:,} cases, in {file}.",
            result.cases,
            writer=result.writer,
            file=result.file,
        )
    )
    if dropped := clause_list(tr(_DROPPED[reason], count=count) for reason, count in result.dropped.items()):
        yield ParagraphBlock(tr("Dropped: {reasons}.", reasons=dropped))
    untested = Cell(tr("no case tests it"), "warning")
    rows: list[TableRow] = [
        [quote(name, 80), f"{count:,}", untested if name in (result.untested or ()) else ""]
        for name, count in result.sections.items()
    ]
    yield TableBlock(rows, [tr("Section"), tr("Drafted"), ""])
    if result.untested:
        yield ParagraphBlock(
            tr(
                "No case scores lower without {names}. Write a case that needs each, or see with prune "
                "whether it can go.",
                names=comma_list(result.untested),
            )
        )
    yield ParagraphBlock(
        tr(
            'A model wrote these cases and their answers. Check each, and then remove its tag "{tag}".',
            tag=MODEL_LABELLED,
        )
    )
