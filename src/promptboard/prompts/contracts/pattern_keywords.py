"""JSON Schema's keywords that take a pattern, for an engine other than Python's re."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any


def pattern_keywords(matches: Callable[[str, str], bool | None]) -> dict[str, Any]:
    """For ``jsonschema.validators.extend``. ``matches`` gives None for a pattern that it can't check."""
    from jsonschema import ValidationError

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[Any]:
        if isinstance(value, str) and matches(wanted, value) is False:
            yield ValidationError(f"{value!r} does not match /{wanted}/")

    def pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[Any]:
        for key in value if isinstance(value, dict) else ():
            for wanted, inner in patterns.items():
                if matches(wanted, key):
                    yield from validator.descend(value[key], inner, path=key)

    def additional_properties(validator: Any, inner: Any, value: Any, schema: Any) -> Iterator[Any]:
        for key in value if isinstance(value, dict) else ():
            by_pattern = (matches(each, key) is not False for each in schema.get("patternProperties", ()))
            if key in schema.get("properties", ()) or any(by_pattern):
                continue
            if inner is False:
                yield ValidationError(f"{key!r} is not allowed")
            else:
                yield from validator.descend(value[key], inner, path=key)

    return {
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
    }
