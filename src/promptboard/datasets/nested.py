"""Inputs as other tools write them: nested under one key, or as a list of messages."""

from __future__ import annotations

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.datasets.readers import Table, column_key
from promptboard.datasets.readers.table import describe_place
from promptboard.errors import CasesError
from promptboard.prompts.contracts.history import History

_HOLDERS = ("vars", "variables", "inputs", "input")


def flattened(name: str, table: Table, wanted: Collection[str], claimed: Collection[str]) -> Table:
    """With the values under a key such as ``vars`` as columns, if one is ``wanted`` and no column has it.

    A ``claimed`` column is read as a whole by a parameter or a metric.
    """
    titles = table.titles_by_key()
    for holder in (titles[key] for key in _HOLDERS if key in titles and key not in claimed):
        held = [_object_in(row.values.get(holder)) for row in table.rows]
        missing = (
            column_key(key)
            for row, each in zip(table.rows, held, strict=True)
            for key in each or ()
            if titles.get(column_key(key)) not in row.values
        )
        if not set(wanted).isdisjoint(missing):
            return _flatten(name, table, holder, held)
    return table


def _flatten(name: str, table: Table, holder: str, held: list[dict[str, Any] | None]) -> Table:
    titles = {column_key(each): each for each in table.columns if each != holder}
    rows = []
    for row, nested in zip(table.rows, held, strict=True):
        values = dict(row.values)
        if values.pop(holder, None) and nested is None:
            raise CasesError(
                tr(
                    '{name}, {place}: "{holder}" must hold names with their values, as in the other cases.',
                    name=name,
                    place=describe_place(row.place),
                    holder=holder,
                )
            )
        for key, value in (nested or {}).items():
            title = titles.setdefault(column_key(key), key)
            if values.get(title) not in (None, "", value):
                raise CasesError(
                    tr(
                        '{name}, {place}: "{key}" is both inside and outside "{holder}". Keep one.',
                        name=name,
                        place=describe_place(row.place),
                        key=key,
                        holder=holder,
                    )
                )
            values[title] = value
        rows.append(replace(row, values=values))
    return Table(list(titles.values()), rows, table.notes)


def _object_in(cell: Any) -> dict[str, Any] | None:
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell if isinstance(cell, dict) and all(isinstance(key, str) for key in cell) else None


def is_conversation(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and all(isinstance(e, dict) and "role" in e for e in cell)


def split_conversation(messages: list[dict[str, Any]]) -> tuple[History, str, bool]:
    """The earlier turns, the text of the last, and whether a system message was left out."""
    turns = History.from_openai(messages)
    if messages[-1]["role"] != "user" or not messages[-1].get("content") or turns[-1].images:
        raise ValueError(
            tr('the last message must be the user\'s text. The right reply goes under "expected"')
        )
    has_system = any(each["role"] in ("system", "developer") for each in messages)
    return History(turns[:-1]), turns[-1].content, has_system
