"""Any result in any view. Each view is imported on first use, so that ``check`` stays quick."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

from promptboard.experiments.changes import Check
from promptboard.reports.files import writing
from promptboard.reports.terminal_check import lines_of

if TYPE_CHECKING:
    from rich.console import Console

    from promptboard.evals.results import Run
    from promptboard.experiments.results import Blame, Comparison, Pruning
    from promptboard.reports.phrases import Result


def print_result(result: Run | Comparison | Blame | Pruning, console: Console) -> None:
    from promptboard.evals.results import Run

    if isinstance(result, Run):
        from promptboard.reports.terminal import print_run

        print_run(result, console)
    else:
        from promptboard.reports.terminal_findings import print_finding

        print_finding(result, console)


def as_text(result: Result) -> str:
    """The terminal view at 80 columns, without colour."""
    if isinstance(result, Check):
        return "".join(f"{line}\n" for line, _ in lines_of(result))
    from rich.console import Console

    file = io.StringIO()
    print_result(result, Console(file=file, width=80, color_system=None, force_jupyter=False))
    return file.getvalue()


def write_page_of(result: Run | Comparison | Blame | Pruning, path: Path) -> None:
    from promptboard.evals.results import Run
    from promptboard.reports import html

    if isinstance(result, Run):
        html.write_html(result, path)
    else:
        html.write_finding(result, path)


def write_junit(result: Result, path: Path) -> None:
    from promptboard.reports.junit import junit_of

    _write(junit_of(result, as_text), path)


def write_markdown(result: Result, path: Path) -> None:
    from promptboard.reports.markdown import markdown_of

    _write(markdown_of(result), path)


def _write(content: str, path: Path) -> None:
    with writing(path) as file:
        file.write(content)
