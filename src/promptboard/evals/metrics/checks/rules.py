"""The checks that need nothing but the output's text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from promptboard.core.i18n import error_message
from promptboard.core.text.patterns import matches
from promptboard.evals.metrics.json_schema import violation

_OBJECT_START = re.compile(r'\{\s*["}]')


class _WithoutLineNumbers(str):
    """A ``JSONDecodeError`` counts the lines before it, which takes quadratic time over many errors."""

    def count(self, *_: Any) -> int:
        return 0

    def rfind(self, *_: Any) -> int:
        return -1


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)

TEXT_RULES: dict[str, Callable[[str, Any], bool]] = {
    "contains": lambda text, part: part in text,
    "icontains": lambda text, part: part.lower() in text.lower(),
    "contains_all": lambda text, parts: all(each in text for each in parts),
    "contains_any": lambda text, parts: any(each in text for each in parts),
    "icontains_all": lambda text, parts: all(each.lower() in text.lower() for each in parts),
    "icontains_any": lambda text, parts: any(each.lower() in text.lower() for each in parts),
    "starts_with": lambda text, start: text.startswith(start),
    "equals": lambda text, wanted: text == wanted,
    "regex": lambda text, pattern: matches(pattern, text),
}


def parse_json(text: str) -> Any:
    """Raises a ``ValueError`` for anything but strict JSON."""
    try:
        return _DECODER.decode(text)
    except RecursionError as error:
        raise ValueError(error_message(error)) from None


def json_objects(text: str) -> Iterator[Any]:
    """The outermost JSON objects in prose."""
    text, position = _WithoutLineNumbers(text), 0
    while found := _OBJECT_START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            position = found.start() + 1
        else:
            yield value


def schema_problem(schema: str, value: Any) -> str:
    return violation(schema, value) if schema else ""


def same_json(first: Any, second: Any) -> bool:
    """The order of keys doesn't matter, and 1 is 1.0, but not true."""
    return json.dumps(_whole_numbers(first), sort_keys=True) == json.dumps(
        _whole_numbers(second), sort_keys=True
    )


def text_to_check(value: Any) -> str:
    """Text as it is, and other data as JSON with no spaces."""
    if isinstance(value, str):
        return value
    return json.dumps(_whole_numbers(value), ensure_ascii=False, separators=(",", ":"))


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
