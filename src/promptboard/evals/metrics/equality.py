"""Whether a value is the expected one, compared by its type."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.datasets.readers import column_key
from promptboard.prompts.contracts.coerce import items_of
from promptboard.prompts.contracts.extract import json_values, whole_json
from promptboard.prompts.contracts.schema import Schema, choices, options
from promptboard.prompts.contracts.spelling import (
    AmbiguousError,
    fold_text,
    read_bool,
    read_date,
    read_number,
)

ABSENT = object()


def same(expected: Any, actual: Any, schema: Schema, root: Schema) -> bool:
    """The output's type decides how the expected value, which may be a cell's text, is read."""
    if actual is ABSENT:
        return False
    if actual is None or expected is None:
        return all(
            each is None or fold_text(as_text(each)) in ("null", "none") for each in (expected, actual)
        ) and (actual is None or not schema)
    if isinstance(actual, bool):
        return read_bool(as_text(expected)) is actual
    if isinstance(actual, int | float):
        if (number := read_number(as_text(expected))) is None or (not schema and _is_code(as_text(expected))):
            return False
        return number == actual if isinstance(actual, int) else math.isclose(number, actual, rel_tol=1e-12)
    if isinstance(expected, str) and (
        expected.lstrip().startswith(("[", "{")) or not isinstance(actual, str)
    ):
        expected = next(whole_json(expected), expected)
    if isinstance(actual, str):
        if isinstance(expected, list | dict):
            return (found := structure_in(actual)) is not None and same(expected, found, {}, {})
        if any(map(choices, options(schema, root))):
            return bool(expected == actual)
        return _same_text(as_text(expected), actual)
    if isinstance(actual, dict):
        return (
            isinstance(expected, dict)
            and (len(expected) == len(actual) or any("properties" in each for each in options(schema, root)))
            and all(
                same(value, field_of(actual, key), child_schema(schema, root, key), root)
                for key, value in expected.items()
            )
        )
    items = expected if isinstance(expected, list) else items_of(as_text(expected))
    if any(each.get("uniqueItems") for each in options(schema, root)):
        items, actual = (sorted(each, key=lambda item: fold_text(as_text(item))) for each in (items, actual))
    inner = child_schema(schema, root, None)
    return len(items) == len(actual) and all(
        same(e, a, inner, root) for e, a in zip(items, actual, strict=True)
    )


def _same_text(expected: str, actual: str) -> bool:
    if fold_text(expected) == fold_text(actual):
        return True
    if (number := read_number(expected, may_be_list=True)) is not None:
        return (
            number == read_number(actual, may_be_list=True)
            and not _is_code(expected)
            and not _is_code(actual)
        )
    with suppress(ValueError):
        return datetime.fromisoformat(expected) == datetime.fromisoformat(actual)
    with suppress(AmbiguousError):
        return (day := read_date(expected)) is not None and day == read_date(actual)
    return False


def _is_code(text: str) -> bool:
    """A leading zero marks a code, such as 007, and not a number."""
    return bool(re.match(r"0\d", fold_text(text)))


def structure_in(text: str) -> Any:
    """The JSON in a text, unless it holds several that differ."""
    found = json_values(text)
    # A list beside an object is more likely a citation than the answer.
    found = [each for each in found if isinstance(each, dict)] or found
    return found[0] if found and all(each == found[0] for each in found) else None


def field_of(data: Any, name: str) -> Any:
    data = structure_in(data) if isinstance(data, str) else data
    if not isinstance(data, dict):
        return ABSENT
    if name in data:
        return data[name]
    return next((value for key, value in data.items() if column_key(key) == column_key(name)), ABSENT)


def child_schema(schema: Schema, root: Schema, field: str | None) -> Schema:
    """The schema of a field, or with None of an item."""
    found = [
        each.get("items") if field is None else each.get("properties", {}).get(field)
        for each in options(schema, root)
    ]
    return {"anyOf": members} if (members := [each for each in found if each]) else {}
