"""The output formats. To add one, write ``renderers/NAME.py`` and add a row to ``FORMATS``.

Renderers are imported on first use, so that ``check`` starts quickly.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from promptboard.core.i18n import translating
from promptboard.reports.blocks import Detail, split
from promptboard.reports.files import open_for_writing
from promptboard.reports.renderers import terminal
from promptboard.reports.text import visible
from promptboard.reports.views import blocks_of

SUMMARY = Detail()
COMMENT = Detail(width=120, flips=5, errors=5, changes=30, diff_lines=20)
PAGE = Detail(
    page=True,
    width=sys.maxsize,
    characters=2000,
    cases=25,
    flips=500,
    errors=10,
    slices=50,
    labels=30,
    changes=sys.maxsize,
    diff_lines=200,
    trials=12_000,
)


@dataclass(frozen=True)
class OutputFormat:
    """With a ``help`` text, the commands that score or check take ``--NAME FILE``."""

    detail: Detail = SUMMARY
    help: str = ""


FORMATS = {
    "terminal": OutputFormat(),
    "email": OutputFormat(replace(PAGE, flips=25)),
    "html": OutputFormat(PAGE),
    "junit": OutputFormat(SUMMARY, help="Write JUnit XML here."),
    "markdown": OutputFormat(COMMENT, help="Write a summary for a pull request here."),
}
FORMAT_FLAGS = {name: each.help for name, each in FORMATS.items() if each.help}


def render(result: object, format: str) -> str:
    with translating():
        return "".join(_pieces(result, format))


def write_report(result: object, format: str, path: Path) -> None:
    with open_for_writing(path) as file, translating():
        file.writelines(_pieces(result, format))


def _pieces(result: object, format: str) -> Iterator[str]:
    """A renderer gives its whole text, or yields a long one in pieces."""
    renderer = importlib.import_module(f"promptboard.reports.renderers.{format}")
    output = renderer.render(blocks_of(result, FORMATS[format].detail))
    return map(visible, [output] if isinstance(output, str) else output)


def as_text(result: object, width: int = 80) -> str:
    """What a terminal of this width shows, without colour."""
    with translating():
        return terminal.wrapped(blocks_of(result, Detail(width=width)), width)


def subject_of(result: object) -> str:
    """The subject of a mail or a chat message."""
    return split(blocks_of(result, SUMMARY))[0].subject
