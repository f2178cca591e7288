"""Validate values against a tool's JSON Schema, whichever engine its patterns were written for."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptboard.prompts.contracts.pattern_keywords import pattern_keywords
from promptboard.prompts.tools.patterns import matches, python_compiles, searcher
from promptboard.prompts.tools.schema import Schema, map_subschemas, patterns_in

_log = logging.getLogger("promptboard")


def schema_error(schema: Schema) -> str | None:
    """Why it is not a valid JSON Schema, or None if it is one."""
    import jsonschema

    kind: Any = jsonschema.validators.validator_for(schema)
    try:
        # The format checker would refuse a pattern that Python's re can't compile.
        kind.check_schema(schema, format_checker=None)
    except jsonschema.SchemaError as error:
        return error.message
    return None


class SchemaValidator:
    def __init__(self, schema: Schema, tool: str) -> None:
        from jsonschema import validators
        from referencing import Registry

        kind: Any = validators.validator_for(schema)
        if foreign := sorted({each for each in patterns_in(schema) if not python_compiles(each)}):
            unreadable = [each for each in foreign if searcher(each) is None]
            for each in unreadable:
                _log.warning(
                    "The tool %s has the pattern %r, which can't be compiled or checked.", tool, each
                )
            kind = validators.extend(kind, _keywords(kind, bool(unreadable)))  # type: ignore[no-untyped-call]
            schema = _without_dialect(schema)
        # With an empty registry, a reference to a URL is never fetched.
        self._validator = kind(schema, registry=Registry())

    def problem(self, value: Any) -> str | None:
        """Why the value doesn't fit, in words for the model."""
        if (error := next(self._validator.iter_errors(value), None)) is None:
            return None
        problem = f"{error.json_path}: {error.message[:500]}"
        if error.context and not error.path:
            reasons = dict.fromkeys(f"{each.json_path}: {each.message[:200]}" for each in error.context)
            problem += f" ({'; '.join(list(reasons)[:10])})"
        return problem


def _without_dialect(schema: Schema) -> Schema:
    """Where it meets $schema, jsonschema goes back to its own keywords, and so to Python's re."""
    return {key: each for key, each in map_subschemas(schema, _without_dialect).items() if key != "$schema"}


def _keywords(kind: Any, has_unreadable: bool) -> dict[str, Any]:
    def unevaluated(*arguments: Any) -> Iterator[Any]:
        # jsonschema matches the keys of patternProperties with re here, and offers no way to replace it.
        with suppress(re.error):
            yield from kind.VALIDATORS["unevaluatedProperties"](*arguments)

    keywords = pattern_keywords(matches) | {"unevaluatedProperties": unevaluated}
    if has_unreadable:
        # An unchecked pattern counts as a match, which these keywords could turn into a false refusal.
        keywords |= {"oneOf": kind.VALIDATORS.get("anyOf"), "not": _unchecked, "if": _unchecked}
    return {key: each for key, each in keywords.items() if key in kind.VALIDATORS}


def _unchecked(*arguments: Any) -> Iterator[Any]:
    return iter(())
