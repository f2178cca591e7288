"""Which columns and choices mean checks. Every suite asks, so this imports none of the checks' code."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from promptboard.datasets.loader import CaseSet

COLUMN = "checks"
_PLAIN = (
    *("contains", "contains_all", "contains_any", "icontains", "icontains_all", "icontains_any"),
    *("equals", "equals_json", "starts_with", "regex", "js_regex", "json", "contains_json"),
)


def plain_check(name: str) -> str:
    """The check of that name, if it is one that ``--metric NAME=VALUE`` can give to every case."""
    kind = name.strip().casefold().replace("-", "_")
    return kind if kind.removeprefix("not_") in _PLAIN else ""


def is_check_column(column: str) -> bool:
    return column.partition(".")[0] == COLUMN


def looks_like_checks(cell: Any) -> bool:
    """A column of this name that holds only prose is someone's notes."""
    return isinstance(cell, list | dict) or str(cell).lstrip().startswith(("[", "{"))


def check_columns(cases: CaseSet, taken: Iterable[str]) -> list[str]:
    """The columns that hold checks. Those that are ``taken`` belong to the user's own metrics."""
    found = {each for each in cases.others if is_check_column(each)}.difference(taken)
    if COLUMN in found and not any(looks_like_checks(case.columns.get(COLUMN)) for case in cases.cases):
        found.remove(COLUMN)
    return sorted(found)
