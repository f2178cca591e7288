"""The apostrophe that makes a spreadsheet keep a cell as text, and how it is taken off again."""

from __future__ import annotations

import re

from promptboard.core.text.regexes import lazy

# Excel holds 32,767 UTF-16 units in a cell and spills the rest into new rows; an emoji takes two.
MAX_CELL = 32_000
_FORMULA = lazy(r"\s*[=+\-@＝＋－＠]|\t")
_NUMBER = lazy(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_KEPT_NUMBER = lazy(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{0,4}[1-9])?")
_ERROR = lazy(r"#(?:N/A|DIV/0!|[A-Z]+[!?])")
# Codes, long numbers, dates, times, amounts and booleans.
_CONVERTED = lazy(
    r"true|false|(?=.*[0-9])(?:[0-9\s.,:/%$€£¥￥()+e年月日时分秒-]|[ap]m"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+)++",
    re.IGNORECASE,
)
_CLIPPED = lazy(r"… \[[^\[\]]*[0-9][^\[\]]*\]\Z")


def is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def guarded(cell: str, *, keep_spelling: bool = False) -> str:
    """With ``keep_spelling``, a text such as 007 is guarded too, which a spreadsheet would save as 7."""
    needs_guard = _is_computed(cell) or _has_guard(cell) or (keep_spelling and _is_converted(cell))
    return f"'{cell}" if needs_guard else cell


def unguarded(cell: str) -> str:
    return cell[1:] if _has_guard(cell) else cell


def is_clipped(cell: str) -> bool:
    """Whether its end was replaced by a count, because a cell can't hold so much."""
    return len(cell) >= MAX_CELL // 2 - 100 and bool(_CLIPPED.search(cell[-100:]))


def _has_guard(cell: str) -> bool:
    return cell.startswith("'") and (_is_computed(rest := cell.lstrip("'")) or _is_converted(rest))


def _is_computed(cell: str) -> bool:
    return is_formula(cell) or bool(_ERROR.fullmatch(cell))


def _is_converted(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) <= 40 and bool(_CONVERTED.fullmatch(cell)) and not _KEPT_NUMBER.fullmatch(cell)
