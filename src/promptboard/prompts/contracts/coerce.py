"""Convert a loosely written value to the form that its schema requires.

Replies and spreadsheet cells share this. It only converts. Validation comes afterwards.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from promptboard.core.i18n import (
    comma_list,
    cut_message,
    error_message,
    marked,
    semicolon_list,
    tr,
    with_label,
)
from promptboard.core.jsondata import as_json, as_text
from promptboard.prompts.contracts.enums import legend_in
from promptboard.prompts.contracts.loose_json import Unquoted, loses_digits, parse_at, untyped
from promptboard.prompts.contracts.reading_schema import NAMES, RESHAPED
from promptboard.prompts.contracts.schema import (
    Schema,
    choices,
    is_free_text,
    options,
    resolve,
    takes_any_text,
)
from promptboard.prompts.contracts.spelling import (
    fold_key,
    fold_text,
    read_amount,
    read_bool,
    read_date,
    read_number,
    without_brackets,
)

_NULL_WORDS = {"", "null", "none"}
_KINDS = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_SCHEMA_KEYWORDS = {
    "type",
    "properties",
    "title",
    "description",
    "required",
    "additionalProperties",
    "$schema",
    "$defs",
}


class _SpareKey(str):
    """A key that names no field, in an object that lacks nothing."""

    __slots__ = ()


def coerce(value: Any, schema: Schema, root: Schema, *, partial: bool = False) -> Any:
    """Raises ValueError, with the reason, for a value that can't be converted."""
    return Converter(root, is_partial=partial).convert(value, schema)


def items_of(cell: str) -> list[str]:
    """A cell's items, which are separated by ``|`` or line breaks."""
    return [item for part in re.split(r"[|｜\n]", cell) if (item := part.strip())]


def without_spare_keys(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: without_spare_keys(each) for key, each in data.items() if not isinstance(key, _SpareKey)}
    return [without_spare_keys(each) for each in data] if isinstance(data, list) else data


@dataclass
class Converter:
    """With ``is_partial``, objects may lack fields. In a reply, quoted text is text, and is never split.

    ``keeps_extras`` says that validation won't report keys that it doesn't read. With ``skips_reshaped``, a
    user's validator gets its value as it was written.
    """

    root: Schema
    is_partial: bool = False
    is_reply: bool = False
    keeps_extras: bool = False
    skips_reshaped: bool = False
    has_spare_keys: bool = False
    has_unread_keys: bool = False
    was_reshaped: bool = False
    # The value and the schema are kept, so that their ids are not used again.
    _objects: dict[tuple[int, int], tuple[Any, Schema, Any]] = field(default_factory=dict)

    def convert(self, value: Any, schema: Schema) -> Any:
        members = options(schema, self.root)
        is_reshaped = any(RESHAPED in each for each in [resolve(schema, self.root), *members])
        self.was_reshaped |= is_reshaped
        if is_reshaped and self.skips_reshaped:
            return untyped(value)
        try:
            return self._to_member(value, members)
        except ValueError:
            if is_reshaped:
                return untyped(value)
            raise

    def _to_member(self, value: Any, members: list[Schema]) -> Any:
        non_null = [member for member in members if member.get("type") != "null"]
        literal = untyped(value) if isinstance(value, Unquoted) else value
        is_optional = len(non_null) < len(members)
        if value is None or (is_optional and literal is None and value == "null"):
            return None
        if literal is None or (is_optional and self._is_null_word(value, non_null)):
            for member in filter(choices, non_null):
                with suppress(ValueError):
                    return self._choice(value, member)
            return None
        # Free text takes anything, so it comes last unless the value is text already.
        non_null.sort(key=lambda each: (not _is_kind(literal, each), is_free_text(each)))
        if isinstance(value, dict) and len(non_null) > 1:
            non_null.sort(key=lambda each: _unknown_keys(value, each))
        problems, results = [], []
        for member in non_null:
            try:
                convert = Converter._choice if choices(member) else _CONVERTERS.get(str(member.get("type")))
                results.append(convert(self, value, member) if convert else untyped(value))
            except ValueError as problem:
                problems.append(error_message(problem))
                continue
            if len(non_null) == 1 or not isinstance(value, list | dict):
                return results[0]
            # ["1"] fits list[int] once it is converted, but it fits list[str] as it is.
            if as_json(results[-1]) == as_json(untyped(value)) and _unknown_keys(value, member) == 0:
                return results[-1]
        if results:
            return results[0]
        raise ValueError(
            cut_message(semicolon_list(dict.fromkeys(problems)), 1000)
            or tr("{value} should be null", value=_preview(value))
        )

    def _is_null_word(self, value: Any, members: list[Schema]) -> bool:
        if not isinstance(value, str) or len(value) > 20 or fold_text(value) not in _NULL_WORDS:
            return False

        return not (self.is_reply and takes_any_text(members) and not isinstance(value, Unquoted))

    def _choice(self, value: Any, schema: Schema) -> Any:
        allowed = choices(schema) or []
        written = str(value) if isinstance(value, str) else untyped(value)
        literal = untyped(value)
        if exact := [each for each in allowed if type(each) is type(literal) and each == literal]:
            return exact[0]
        if len(text := as_text(written)) <= 1000:
            names = schema.get(NAMES) or legend_in(schema)[1]
            for pairs in ([(each, each) for each in allowed], names):
                for form in (as_text, _label, lambda each: _label(without_brackets(as_text(each)))):
                    wanted = form(text)
                    if len(matches := [each for name, each in pairs if form(name) == wanted]) == 1:
                        return matches[0]
            number = read_number(text)
            for each in allowed:
                if type(each) in (int, float) and each == number:
                    return each
        raise ValueError(
            tr(
                "{value} is not one of {choices}",
                value=_preview(value),
                choices=comma_list(map(as_text, allowed)),
            )
        )

    def _string(self, value: Any, schema: Schema) -> Any:
        if isinstance(value, list | dict):
            raise ValueError(tr("{value} is not text", value=_preview(value)))
        text = _text(value)
        if schema.get("format") in ("date", "date-time"):
            clock = re.search(r"[ Tt](\d{1,2})(:\d\d[\d:.+Zz-]*)$", text[:100])
            if day := read_date(text[: clock.start()] if clock and len(text) < 100 else text):
                return f"{day}T{clock[1]:0>2}{clock[2]}" if clock else str(day)
            raise ValueError(tr("{value} is not a date such as 2026-12-31", value=_preview(value)))
        if schema.get("format") == "time" and re.fullmatch(r"\d?\d:\d\d(:\d\d)?", text):
            return ":".join(f"{part:0>2}" for part in [*text.split(":"), 0][:3])
        return text

    def _boolean(self, value: Any, schema: Schema) -> Any:
        if isinstance(value, list | dict) or (truth := read_bool(without_brackets(_text(value)))) is None:
            raise ValueError(tr("{value} is not true or false", value=_preview(value)))
        return truth

    def _number(self, value: Any, schema: Schema) -> Any:
        read = read_amount if self.is_reply else read_number
        if isinstance(value, list | dict) or (number := read(_text(value))) is None:
            raise ValueError(tr("{value} is not a number", value=_preview(value)))
        if schema["type"] == "decimal":
            return str(number)
        if schema["type"] == "number":
            if math.isinf(number) or (number and not float(number)):
                is_large = abs(number) > Decimal(1)
                problem = marked("{value} is too large") if is_large else marked("{value} is too small")
                raise ValueError(tr(problem, value=_preview(value)))
            return float(number)
        if number != int(number):
            raise ValueError(tr("{value} is not a whole number", value=_preview(value)))
        return int(number)

    def _decode(self, value: Any, opening: str) -> Any:
        """The JSON that a text holds. A cell such as [urgent] is text."""
        if not isinstance(value, str) or not (text := value.strip()).startswith(opening):
            return value
        if not self.is_reply:
            with suppress(ValueError, RecursionError):
                return json.loads(text, strict=False)
            if not text.endswith(("]", "}")) or not re.search("[\"'“]", text):
                return value
        decoded, end = parse_at(text, 0)
        return decoded if end == len(text) else value

    def _array(self, value: Any, schema: Schema) -> Any:
        value = self._decode(value, "[")
        if isinstance(value, list):
            items = value
        elif isinstance(value, dict) or (self.is_reply and not _is_one_item(value)):
            raise ValueError(tr("{value} is not a list", value=_preview(value)))
        else:
            items = items_of(_text(value))
        first, rest = schema.get("prefixItems", []), schema.get("items", {})
        result = [self.convert(item, first[i] if i < len(first) else rest) for i, item in enumerate(items)]
        has_quotes = any(type(each) is str for each in items)
        for item, converted in zip(items, result, strict=True):
            if isinstance(item, Unquoted):
                _check_item(item, converted, has_quotes)
        return result

    def _object(self, value: Any, schema: Schema) -> Any:
        # Each member of a union tries the same parts, which would take exponential time in a recursive type.
        key = id(value), id(schema.get("properties", schema))
        if key not in self._objects:
            try:
                self._objects[key] = value, schema, self._fields(value, schema)
            except ValueError as problem:
                self._objects[key] = value, schema, problem
        if isinstance(result := self._objects[key][2], ValueError):
            raise result
        return result

    def _fields(self, value: Any, schema: Schema) -> Any:
        if not isinstance(value := self._decode(value, "{"), dict):
            raise ValueError(tr("{value} is not a JSON object", value=_preview(value)))
        fields = schema.get("properties", {})
        if self.is_reply and fields and "properties" not in fields and not schema.get("additionalProperties"):
            value = _without_echoed_schema(value, schema)
        result = {}
        for name, item in _by_field(value, fields).items():
            try:
                inner = resolve(fields.get(name, schema.get("additionalProperties", {})), self.root)
                if name in fields and _is_null(item) and _is_left_out(name, inner, schema, self.root):
                    continue
                # An unknown key may be another name of a Decimal field.
                is_exact = (
                    name not in fields and "additionalProperties" not in schema and isinstance(item, Unquoted)
                )
                result[name] = str(item) if is_exact and loses_digits(item) else self.convert(item, inner)
            except ValueError as problem:
                raise ValueError(with_label(name, problem)) from None
        unknown = [key for key in result if key not in fields]
        missing = [each for each in schema.get("required", []) if each not in result]
        # Validation knows a field's other names, one of which an unknown key may be.
        if missing and not self.is_partial and not (self.is_reply and unknown):
            raise ValueError(tr("{names}: missing", names=comma_list(missing)))
        if not self.is_reply or not fields or not unknown or "additionalProperties" in schema:
            return result
        optional = fields.keys() - schema.get("required", ())
        if not missing and all(result.get(name) not in (None, [], {}, "") for name in optional):
            self.has_spare_keys = True
            return {key if key in fields else _SpareKey(key): each for key, each in result.items()}
        if self.keeps_extras:
            raise ValueError(tr("{name}: there is no such field", name=unknown[0][:80]))
        self.has_unread_keys = True
        return result


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str) else as_text(value)


def _preview(value: Any) -> str:
    return text if len(text := as_json(untyped(value))) <= 80 else f"{text[:77]}..."


def _label(value: Any) -> str:
    """Spaces, hyphens and underscores between words are alike. A sign, as in "A-", is kept."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", fold_text(as_text(value)))


def _is_kind(value: Any, schema: Schema) -> bool:
    kind = schema.get("type")
    return kind == _KINDS.get(type(value)) or (kind == "decimal" and type(value) is float)


def _unknown_keys(value: Any, schema: Schema) -> int:
    if not isinstance(value, dict) or "properties" not in schema:
        return 0
    return len({fold_key(str(key)) for key in value} - set(map(fold_key, schema["properties"])))


def _is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Unquoted) and untyped(value) is None)


def _check_item(item: Unquoted, converted: Any, has_quoted_neighbour: bool) -> None:
    """[101,002] may be two texts, and [101 102] two numbers. In ["a", etc.], "etc." is not an item."""
    is_text = item == converted
    if re.search("[,，]" if is_text else r"\d \d", item) and not (
        isinstance(converted, str) and " " in converted
    ):
        raise ValueError(tr("{value} may be one item or several", value=item[:80]))
    if is_text and has_quoted_neighbour and not item[0].isdigit():
        raise ValueError(tr("{value} is not in quotes", value=item[:80]))


def _is_one_item(value: Any) -> bool:
    return bool(re.fullmatch(r"\w*", text := _text(value))) and fold_text(text) not in ("none", "null", "无")


def _by_field(value: dict[Any, Any], fields: Schema) -> dict[Any, Any]:
    """The object with its keys spelled as the fields are."""
    if not fields or value.keys() <= fields.keys():
        return value
    names: dict[str, list[str]] = {}
    for name in fields:
        names.setdefault(fold_key(name), []).append(name)
    result: dict[Any, Any] = {}
    for key, item in value.items():
        alike = names.get(fold_key(str(key)), [])
        name = alike[0] if len(alike) == 1 else key
        if result.setdefault(name, item) != item:
            raise ValueError(tr("{name}: it is given twice, with different values", name=name))
    return result


def _without_echoed_schema(value: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """A model may copy the JSON Schema that it was shown, and put its values under "properties"."""
    if not isinstance(inner := value.get("properties"), dict) or value.get("type", "object") != "object":
        return value
    # The schema's own title is not a value, but a title that stands only outside may be one.
    outside = [key for key in value if key in schema["properties"] and key not in inner]
    if value.keys() <= _SCHEMA_KEYWORDS and all(value[key] == schema.get(key) for key in outside):
        return inner
    raise ValueError(tr("it is a schema. Give only the values"))


def _is_left_out(name: str, inner: Schema, schema: Schema, root: Schema) -> bool:
    """Whether null omits an optional field whose default can't be written. A strict schema offers that."""
    kinds = {each.get("type", "null") for each in options(inner, root)}
    return name not in schema.get("required", ()) and "default" not in inner and "null" not in kinds


_CONVERTERS: dict[str, Callable[[Converter, Any, Schema], Any]] = {
    "string": Converter._string,
    "boolean": Converter._boolean,
    "integer": Converter._number,
    "number": Converter._number,
    "decimal": Converter._number,
    "array": Converter._array,
    "object": Converter._object,
}
