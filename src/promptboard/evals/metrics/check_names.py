"""Which columns and choices mean checks. Every suite asks, so this imports none of the checks' code."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from promptboard.datasets.loader import CaseSet

COLUMN = "checks"
_PLAIN = (
    *("contains", "contains_all", "contains_any", "icontains", "icontains_all", "icontains_any"),
    *("equals", "equals_json", "starts_with", "regex", "js_regex", "json", "contains_json"),
)
_OTHERS = ("python", "javascript", "similar", "classifier", "rubric", "max_cost", "max_latency")
_NAME_AND_VALUE = re.compile(r"(?m)^[ \t-]*(\w[\w-]*)[ \t]*[:=：]")


def plain_check(name: str) -> str:
    """The check of that name, if it is one that ``--metric NAME=VALUE`` can give to every case."""
    kind = name.strip().casefold().replace("-", "_")
    return kind if kind.removeprefix("not_") in _PLAIN else ""


def is_check_column(column: str) -> bool:
    return column.partition(".")[0] == COLUMN


def check_in_text(cell: Any) -> str:
    """The check that a cell names in a line such as ``contains: refund``, if any."""
    names = _NAME_AND_VALUE.findall(cell) if isinstance(cell, str) else []
    return next((each for each in names if plain_check(each) or each.removeprefix("not_") in _OTHERS), "")


def looks_like_checks(cell: Any) -> bool:
    """A column of this name that holds only prose is someone's notes."""
    return isinstance(cell, list | dict) or str(cell).lstrip().startswith(("[", "{"))


def check_columns(cases: CaseSet, taken: Iterable[str]) -> list[str]:
    """The columns that hold checks. Those that are ``taken`` belong to the user's own metrics."""
    found = {each for each in cases.others if is_check_column(each)}.difference(taken)
    cells = (case.columns.get(COLUMN) for case in cases.cases)
    if COLUMN in found and not any(looks_like_checks(each) or check_in_text(each) for each in cells):
        found.remove(COLUMN)
    return sorted(found)
