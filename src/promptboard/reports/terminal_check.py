"""A check in the terminal. It runs at every commit, so it does without Rich, which is slow to import."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.experiments.changes import Check
from promptboard.reports import text

MAX_CHANGES = 12
MAX_DIFF = 8
_SIGNS = {"+": "green", "-": "red"}
_INDENT = " " * 7


def lines_of(check: Check) -> Iterator[tuple[str, str]]:
    """Each line with its colour, if it has one. None is wrapped, so that a target can be copied."""
    for each in check.prompts:
        word, color = ("stale", "red") if each.problems else ("ok", "green")
        yield f"{word:7}{_line(each.name)}  {_line(each.target)}, passed on {each.passed}", color
        yield from ((_INDENT + _line(problem), "") for problem in each.problems)
        yield from ((f"{_INDENT}warning: {_line(warning)}", "yellow") for warning in each.warnings)
        for change in [change for change in each.changes if change.diff][:MAX_CHANGES]:
            yield _INDENT + _line(change.name), ""
            for line in text.diff(change.diff, MAX_DIFF, 300):
                yield f"{_INDENT}  {line[0]}  {line[1:]}".rstrip(), _SIGNS.get(line[0], "")
    yield "", ""
    yield f"{check.verdict.upper()}  {text.staleness(check)}", "green" if check.verdict == "pass" else "red"


def _line(value: str) -> str:
    return text.compact(value, 1000)
