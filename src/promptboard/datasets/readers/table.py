"""What every case file becomes, and the limits that hold for all formats."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.text.listing import with_rest
from promptboard.datasets.titles import readings, spellings
from promptboard.errors import CasesError

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
_PLACES = {"row": marked("row {number}"), "line": marked("line {number}"), "case": marked("case {number}")}
_PLACE = re.compile(r"(row|line|case) (\d+)(?:, turn (\d+))?")
MAX_CASES = 1_000_000
MAX_CELLS = 10_000_000
MAX_DEPTH = 50
LIST_SEPARATOR = re.compile(r"[|｜\n,，;；、]")


@dataclass(frozen=True, slots=True)
class Row:
    """One case's raw values by column. ``place`` is how a person finds it: "row 7", "line 7" or "case 7".

    It is not translated, because it is also the id of a case that has none. The values in the ``exact``
    columns didn't come from a cell, so an empty one is not a missing one.
    """

    place: str
    values: dict[str, Any]
    exact: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Table:
    """A case file's content. ``notes`` are the choices made in reading it, for the user to see."""

    columns: list[str]
    rows: list[Row]
    notes: list[str]

    def titles_by_key(self) -> dict[str, str]:
        return {column_key(each): each for each in self.columns}


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The form in which column names are compared: "Customer Name" is "customer_name"."""
    parts = unicodedata.normalize("NFKC", name).casefold().split(".")
    return ".".join(re.sub(r"[\s\-\u2010-\u2014]+", "_", part.strip()) for part in parts)


def place_error(name: str, place: str, cause: str) -> CasesError:
    return CasesError(tr("{name}, {place}: {cause}.", name=name, place=describe_place(place), cause=cause))


def describe_place(place: str) -> str:
    """A row's place is also its case's id, so it is kept as plain text until a message names it."""
    if not (found := _PLACE.fullmatch(place)):
        return place
    row = tr(_PLACES[found[1]], number=found[2])
    return tr("{place}, turn {number}", place=row, number=found[3]) if found[3] else row


def list_places(places: Iterable[str], limit: int) -> str:
    distinct = list(dict.fromkeys(places))
    return with_rest([describe_place(each) for each in distinct[:limit]], len(distinct))


def count_named(names: Iterable[str], known: Collection[str]) -> int:
    """How many of the titles are known names themselves."""
    keys = set(map(column_key, names))
    return sum(key in known or ("expected" in known and key.startswith("expected.")) for key in keys)


def count_known(names: Iterable[str], known: Collection[str]) -> int:
    """How many are known names, or Chinese titles for them. A case file may have any metric's column."""

    def is_known(title: str) -> bool:
        roles = [each.role for each in readings(title)]
        names = (*roles, *spellings(title))
        return bool(count_named([title, *names], known) or (roles and "expected" in known))

    return sum(map(is_known, set(names)))


def check_distinct(names: Iterable[str], where: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (key := column_key(name)) in seen:
            raise CasesError(
                tr(
                    '{where}: "{seen}" and "{name}" are the same name. Rename or delete one.',
                    where=where,
                    seen=seen[key],
                    name=name,
                )
            )
        seen[key] = name


def check_count(cases: int, where: str) -> None:
    if cases > MAX_CASES:
        raise CasesError(
            tr("{where} has more than the limit of {limit:,} cases. Split it.", where=where, limit=MAX_CASES)
        )
