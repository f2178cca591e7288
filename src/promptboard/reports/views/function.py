"""The prompts that a function sends."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json
from promptboard.experiments.replay.preview import FunctionPrompts
from promptboard.reports.blocks import (
    Block,
    CodeBlock,
    Detail,
    GroupBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    muted,
    quote,
)


def view(function: FunctionPrompts, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("show")
    for prompt in function.prompts:
        blocks = [CodeBlock(each.text, quote(each.name)) for each in prompt.sections]
        if prompt.settings:
            blocks.append(CodeBlock(as_json(prompt.settings), tr("Settings")))
        yield GroupBlock(quote(prompt.name, note=prompt.model), blocks)
    rows: list[TableRow] = [
        [quote(each.name), each.role, f"~{each.tokens}"] for p in function.prompts for each in p.sections
    ]
    table = TableBlock(
        rows,
        [tr("Section"), tr("Message"), tr("Tokens")],
        tr("Tokens are estimates, without what fills the placeholders."),
    )
    yield GroupBlock(quote(function.name), [table, muted(function.note)])
