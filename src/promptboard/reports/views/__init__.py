"""One view for each kind of result: a function that yields its blocks, and knows no format."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from promptboard.core.i18n import translating
from promptboard.reports.blocks import Block, Detail, GroupBlock, ParagraphBlock, TableBlock

# The module of each result's class. Names stand for both, so that ``check`` imports only what it shows.
VIEWS = {
    "Run": "run",
    "Comparison": "compare",
    "Matrix": "matrix",
    "Blame": "blame",
    "Pruning": "prune",
    "Optimization": "optimize",
    "Check": "check",
    "StaleResults": "stale",
    "FunctionPrompts": "function",
    "Audits": "audit",
    "Health": "health",
    "Calibration": "calibration",
    "Lint": "lint",
    "Dataset": "dataset",
    "GeneratedCases": "generate",
    "Report": "period",
    "RequestPreview": "request",
}


def blocks_of(result: object, detail: Detail) -> list[Block]:
    """They are in the reader's language."""
    module = importlib.import_module(f"{__name__}.{VIEWS[type(result).__name__]}")
    with translating():
        return list(_without_empty(module.view(result, detail)))


def _without_empty(blocks: Iterable[Block]) -> Iterator[Block]:
    """So that a view need not test whether each table and group has content."""
    for block in blocks:
        match block:
            case GroupBlock():
                if content := list(_without_empty(block.blocks)):
                    yield replace(block, blocks=content)
            case TableBlock(rows=[]) | ParagraphBlock(text=""):
                pass
            case _:
                yield block
