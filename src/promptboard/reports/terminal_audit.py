"""Audits in the terminal, and as plain text for a message."""

from __future__ import annotations

import io
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from promptboard.monitoring.audit_results import Audit, Audits
from promptboard.monitoring.drift import ScoreChange
from promptboard.reports import text
from promptboard.reports.terminal import Block, cell, grid, print_blocks

MAX_SHOWN = 5
_COLORS = {"steady": "green", "inconclusive": "yellow", "drift": "red", "failed gate": "red"}
_STATUSES = {
    "steady": ("steady", ""),
    "fell": ("worse", "bold red"),
    "rose": ("better", "green"),
    "noise": ("within noise", "yellow"),
    "unknown": ("unknown", "yellow"),
}


def print_audits(audits: Audits, console: Console) -> None:
    blocks = [block for each in audits.prompts for block in _audit(each)]
    spent = Text(f"{text.plural(audits.calls, 'call')}, cost {text.money(audits.cost)}", "dim")
    verdicts = [
        [Text(_word(each).upper(), f"bold {_COLORS[_word(each)]}"), cell(f"{each.name}: {each.reason}")]
        for each in audits.prompts
    ]
    print_blocks([*blocks, [spent], [grid(verdicts, unbroken=1)]], console)


def briefing(audits: Audits) -> tuple[str, str]:
    """A message's subject and its plain text."""
    said = [
        f"{word}: {', '.join(names)}"
        for word in ("drift", "failed gate", "inconclusive")
        if (names := [each.name for each in audits.prompts if _word(each) == word])
    ]
    summary = "; ".join(said) or f"{text.plural(len(audits.prompts), 'prompt')} steady"
    print_audits(audits, Console(file=(page := io.StringIO()), width=78, color_system=None))
    return text.compact(f"promptboard audit, {summary}", 150), page.getvalue()


def _word(audit: Audit) -> str:
    return "failed gate" if audit.failed_gates and audit.verdict == "steady" else audit.verdict


def _audit(audit: Audit) -> Iterator[Block]:
    if audit.moves:
        yield _scores(audit)
        rows = [[Text(label, "bold"), said] for label, said in _remarks(audit)]
        yield iter([grid(rows, 2, unbroken=1)] if rows else [])


def _scores(audit: Audit) -> Block:
    on = f" on {text.compact(audit.model)}" if audit.model else ""
    yield Text.assemble(cell(audit.name, "bold"), f"{on}, against the lock of {audit.passed}")
    titles = [Text(title, "bold") for title in ("Score", "Locked", "Now", "Gain", "95% interval", "")]
    yield grid([titles, *map(_move, audit.moves)], 2)


def _move(move: ScoreChange) -> list[Text]:
    word, style = _STATUSES[move.status]
    word += ", advice only" * move.advisory + f", {move.passes} passes" * (move.passes > 1)
    change = move.change
    figures = (
        [f"{change.value:+.3f}", f"{change.low:+.2f} to {change.high:+.2f}"] if change.cases else ["", ""]
    )
    scores = [text.score(move.locked), text.score(move.now)]
    return [
        cell(move.name, limit=40),
        *map(Text, scores + figures),
        Text(word, "dim" if move.advisory else style),
    ]


def _remarks(audit: Audit) -> Iterator[tuple[str, Text]]:
    if audit.failed_gates:
        yield "Failed gates", cell(", ".join(audit.failed_gates), "red")
    if audit.changed:
        yield "Since the lock", cell("; ".join(audit.changed), "yellow")
    for warning in audit.warnings:
        yield "Warning", cell(warning, "yellow")
    if audit.lint is not None:
        yield "Lint", Text(text.plural(len(audit.lint), "finding"))
        for advice in audit.lint[:MAX_SHOWN]:
            yield "", cell(f"{advice.rule}, in {advice.section}: {advice.fix}", "dim")
    if audit.examples:
        yield "Examples", cell(audit.examples.note, "red" if audit.examples.stale else "")
        for doubt in audit.examples.doubts[:MAX_SHOWN]:
            yield "", cell(f"{doubt.number}. {text.compact(doubt.request, 60)}: {doubt.reason}", "dim", 300)
    if audit.sweep:
        yield "Temperature", cell(audit.sweep.note, "red" if audit.sweep.cliff else "")
        if steps := [each for each in audit.sweep.steps if each.score is not None]:
            yield "", Text(", ".join(f"{each.score:.2f} at {each.temperature}" for each in steps), "dim")
