"""A change to a prompt, with its diff."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import commonprefix

from promptboard.core.i18n import marked, tr, trn
from promptboard.prompts.spec import Change
from promptboard.reports.blocks import Detail, DiffBlock, quote
from promptboard.reports.text import visible

# How much of a long line is shown before its edit.
_CONTEXT = 40
_MIN_WIDTH = 300
_LABELS = {
    ("section", "added"): marked("section added"),
    ("section", "edited"): marked("section edited"),
    ("section", "moved"): marked("section moved"),
    ("section", "removed"): marked("section removed"),
    ("setting", "changed"): marked("setting changed"),
    ("code", "added"): marked("code added"),
    ("code", "changed"): marked("code changed"),
    ("code", "edited"): marked("code edited"),
    ("code", "moved"): marked("code moved"),
    ("code", "removed"): marked("code removed"),
}

# How the name of a changed piece of code starts.
_CODE_NAMES = {
    "tool ": marked("tool {name}"),
    "function ": marked("function {name}"),
    "metric ": marked("metric {name}"),
    "setting ": marked("setting {name}"),
    "data in ": marked("data in {name}"),
    "calls of ": marked("calls of {name}"),
    "output of ": marked("output of {name}"),
    "requests for ": marked("requests for {name}"),
    "outputs for ": marked("outputs for {name}"),
}
_WHOLE_NAMES = {"parameters": marked("parameters"), "return type": marked("return type")}


def change_name(change: Change) -> str:
    """A section or a setting has the user's own name. A piece of code has one with words of ours."""
    if (change.kind, change.how) != ("code", "changed"):
        return change.name
    if start := next(filter(change.name.startswith, _CODE_NAMES), None):
        return tr(_CODE_NAMES[start], name=change.name.removeprefix(start))
    return tr(_WHOLE_NAMES[change.name]) if change.name in _WHOLE_NAMES else change.name


def change_label(change: Change) -> str:
    return tr(_LABELS[change.kind, change.how])


def diff_block(change: Change, detail: Detail) -> DiffBlock:
    return DiffBlock(diff_lines(change.diff, detail), quote(change_name(change), note=change_label(change)))


def diff_lines(lines: Sequence[str], detail: Detail) -> list[str]:
    """The lines that fit, and one that counts the rest. Each keeps its sign."""
    shown, width = [], max(detail.characters, _MIN_WIDTH)
    for line in map(str, lines[: detail.diff_lines]):
        sign, body = line[:1] or " ", line[1:]
        if len(body) > width and sign in "+-":
            # In a long paragraph, the edit may lie past the cut.
            others = (each[1:] for each in lines if each[:1] not in (sign, " "))
            same = max((len(commonprefix([body, other])) for other in others), default=0)  # noqa: RUF071
            body = f"…{body[same - _CONTEXT :]}" if same > _CONTEXT else body
        if len(body) > width:
            body = f"{body[:width]}…"
        shown.append(sign + visible(body).replace("\n", " ").expandtabs(4))
    if (rest := len(lines) - len(shown)) > 0:
        shown.append(" " + trn("… and {count:,} more line", "… and {count:,} more lines", rest))
    return shown
