"""Convert a loosely written value to the form that its schema requires.

Replies and spreadsheet cells share this. It only converts. Validation comes afterwards.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from promptboard.core.jsondata import as_json, as_text
from promptboard.prompts.contracts.schema import Schema, choices, options, resolve
from promptboard.prompts.contracts.spelling import fold_text, read_bool, read_date, read_number

_PARTIAL = "x-partial"
_NULL_WORDS = {"", "null", "none"}
_KINDS = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def coerce(value: Any, schema: Schema, root: Schema, *, partial: bool = False) -> Any:
    """Raises ValueError, with the reason, for a value that can't be converted.

    With ``partial``, objects may lack fields.
    """
    root = {**root, _PARTIAL: True} if partial else root
    members = options(schema, root)
    non_null = [member for member in members if member.get("type") != "null"]
    if value is None:
        return None
    if len(non_null) < len(members) and isinstance(value, str) and fold_text(value) in _NULL_WORDS:
        for member in filter(choices, non_null):
            with suppress(ValueError):
                return _choice(value, member, root)
        return None
    # Free text takes anything, so it comes last unless the value is text already.
    non_null.sort(key=lambda m: (m.get("type") != _KINDS.get(type(value)), m.get("type") == "string"))
    problems = []
    for member in non_null:
        try:
            convert = _choice if choices(member) else _CONVERTERS.get(member.get("type", ""))
            return convert(value, member, root) if convert else value
        except ValueError as problem:
            problems.append(str(problem))
    raise ValueError("; ".join(dict.fromkeys(problems)) or f"{_preview(value)} should be null")


def items_of(cell: str) -> list[str]:
    """A cell's items, which are separated by ``|`` or line breaks."""
    return [item for part in re.split(r"[|｜\n]", cell) if (item := part.strip())]


def _preview(value: Any) -> str:
    return text if len(text := as_json(value)) <= 80 else f"{text[:77]}..."


def _label(value: Any) -> str:
    return re.sub(r"[\s_-]+", " ", fold_text(as_text(value)))


def _choice(value: Any, schema: Schema, root: Schema) -> Any:
    allowed = choices(schema) or []
    for form in (as_json, as_text, _label):
        wanted = form(value)
        if len(matches := [each for each in allowed if form(each) == wanted]) == 1:
            return matches[0]
    number = read_number(as_text(value))
    for each in allowed:
        if type(each) in (int, float) and each == number:
            return each
    raise ValueError(f"{_preview(value)} is not one of {', '.join(map(as_text, allowed))}")


def _string(value: Any, schema: Schema, root: Schema) -> Any:
    if isinstance(value, list | dict):
        raise ValueError(f"{_preview(value)} is not text")
    text = as_text(value)
    if schema.get("format") in ("date", "date-time"):
        clock = re.search(r"[ T](\d{1,2})(:\d\d[\d:.+Z-]*)$", text)
        if day := read_date(text[: clock.start()] if clock else text):
            return f"{day}T{clock[1]:0>2}{clock[2]}" if clock else str(day)
        raise ValueError(f"{_preview(value)} is not a date such as 2026-12-31")
    if schema.get("format") == "time" and re.fullmatch(r"\d?\d:\d\d(:\d\d)?", text):
        return ":".join(f"{part:0>2}" for part in [*text.split(":"), 0][:3])
    return text


def _boolean(value: Any, schema: Schema, root: Schema) -> Any:
    if (truth := read_bool(as_text(value))) is None:
        raise ValueError(f"{_preview(value)} is not true or false")
    return truth


def _number(value: Any, schema: Schema, root: Schema) -> Any:
    if (number := read_number(as_text(value))) is None:
        raise ValueError(f"{_preview(value)} is not a number")
    if schema["type"] == "number":
        if math.isinf(number):
            raise ValueError(f"{_preview(value)} is too large")
        return float(number)
    if number != int(number):
        raise ValueError(f"{_preview(value)} is not a whole number")
    return int(number)


def _decode(value: Any, opening: str) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(opening):
        try:
            return json.loads(value, strict=False)
        except (ValueError, RecursionError):
            import json_repair

            if value.rstrip().endswith(("]", "}")) and re.search("[\"']", value):
                with suppress(RecursionError):
                    return json_repair.loads(value)
    return value


def _array(value: Any, schema: Schema, root: Schema) -> Any:
    value = _decode(value, "[")
    if isinstance(value, dict):
        raise ValueError(f"{_preview(value)} is not a list")
    items = value if isinstance(value, list) else items_of(as_text(value))
    first, rest = schema.get("prefixItems", []), schema.get("items", {})
    return [coerce(item, first[i] if i < len(first) else rest, root) for i, item in enumerate(items)]


def _object(value: Any, schema: Schema, root: Schema) -> Any:
    if not isinstance(value := _decode(value, "{"), dict):
        raise ValueError(f"{_preview(value)} is not a JSON object")
    fields = schema.get("properties", {})
    names = {_label(name): name for name in fields if name not in value}
    result = {}
    for key, item in value.items():
        name = names.get(_label(key), key)
        try:
            inner = resolve(fields.get(name, schema.get("additionalProperties", {})), root)
            if item is None and name in fields and _is_left_out(str(name), inner, schema, root):
                continue
            result[name] = coerce(item, inner, root)
        except ValueError as problem:
            raise ValueError(f"{name}: {problem}") from None
    if _PARTIAL not in root and (
        missing := [each for each in schema.get("required", []) if each not in result]
    ):
        raise ValueError(f"{', '.join(missing)}: missing")
    return result


def _is_left_out(name: str, field: Schema, schema: Schema, root: Schema) -> bool:
    """Whether null omits an optional field whose default can't be written. A strict schema offers that."""
    kinds = {each.get("type", "null") for each in options(field, root)}
    return name not in schema.get("required", ()) and "default" not in field and "null" not in kinds


_CONVERTERS: dict[str, Callable[[Any, Schema, Schema], Any]] = {
    "string": _string,
    "boolean": _boolean,
    "integer": _number,
    "number": _number,
    "array": _array,
    "object": _object,
}
