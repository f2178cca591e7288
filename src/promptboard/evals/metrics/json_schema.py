"""A user's JSON Schema, applied with no network and no backtracking."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from promptboard.core.files import read_text
from promptboard.core.i18n import error_message, tr
from promptboard.core.text.patterns import compile_pattern, matches
from promptboard.errors import DefinitionError
from promptboard.prompts.contracts.pattern_keywords import pattern_keywords

# Keywords that have no validator of their own.
_OTHER_KEYWORDS = {
    *("$schema", "$id", "$comment", "$defs", "definitions", "$anchor", "$dynamicAnchor", "$vocabulary"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "then", "else"),
    *("contentEncoding", "contentMediaType", "contentSchema", "exclusiveMinimum", "exclusiveMaximum"),
}


def schema_text(given: Any) -> str:
    """A schema that is given as data, JSON or a file's name, as checked JSON."""
    source = tr("the schema")
    if not isinstance(given, Mapping) and not str(given).lstrip().startswith("{"):
        try:
            source, given = str(given), read_text(Path(str(given).strip()), "schema")
        except DefinitionError as error:
            raise ValueError(error_message(error)) from None
    try:
        text = json.dumps(json.loads(given) if isinstance(given, str) else dict(given), ensure_ascii=False)
        _validator(text)
    except (json.JSONDecodeError, TypeError, RecursionError) as error:
        raise ValueError(tr("{source} is not valid JSON ({error})", source=source, error=error)) from None
    return text


def unknown_keywords(text: str) -> list[str]:
    """The keywords that the schema's draft would ignore."""
    from jsonschema import Draft202012Validator, validators

    schema = json.loads(text)
    draft: Any = validators.validator_for(schema, default=Draft202012Validator)
    known = {*draft.VALIDATORS, *draft.META_SCHEMA.get("properties", ()), *_OTHER_KEYWORDS}
    if "dependentRequired" in draft.VALIDATORS:
        known = (known | {"minContains", "maxContains"}) - {"dependencies"}
    return sorted({key for part in _subschemas(schema, draft.META_SCHEMA["$schema"]) for key in part} - known)


def violation(schema: str, value: Any) -> str:
    """The likeliest reason why the value doesn't fit, or nothing."""
    from jsonschema.exceptions import best_match

    error = best_match(_validator(schema).iter_errors(value))
    return f"{error.json_path}: {error.message[-200:]}" if error else ""


@lru_cache(maxsize=256)
def _validator(text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    schema = json.loads(text)
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise ValueError(tr('a schema is an object, as in {{"type": "object", "required": ["name"]}}'))
    draft: Any = validators.validator_for(schema, default=Draft202012Validator)
    try:
        # With no format checker, as that would require Python's syntax in patterns.
        draft.check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise ValueError(
            tr(
                "the schema is not valid at {json_path}: {message}",
                json_path=error.json_path,
                message=error.message,
            )
        ) from None
    parts = list(_subschemas(schema, draft.META_SCHEMA["$schema"]))
    for part in parts:
        # Where it meets $schema, jsonschema goes back to its own keywords, and so to Python's re.
        part.pop("$schema", None)
        for pattern in [part.get("pattern", ""), *part.get("patternProperties", ())]:
            compile_pattern(pattern)
    if {"patternProperties", "unevaluatedProperties"} <= {key for part in parts for key in part}:
        raise ValueError(
            tr(
                "the schema can't have both patternProperties and unevaluatedProperties. "
                "Use additionalProperties"
            )
        )
    extended = validators.extend(draft, pattern_keywords(matches))  # type: ignore[no-untyped-call]
    return extended(schema, registry=Registry())


def _subschemas(schema: dict[str, Any], dialect: str) -> Iterator[dict[str, Any]]:
    """Every schema in it, and every one that it refers to."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

    rules = specification_with(dialect)
    waiting, seen = [(schema, Registry[Any]().resolver_with_root(rules.create_resource(schema)))], set()
    while waiting:
        part, resolver = waiting.pop()
        if not isinstance(part, dict) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        for each in rules.subresources_of(part):
            if isinstance(each, dict):
                waiting.append((each, resolver.in_subresource(rules.create_resource(each))))
        for reference in filter(None, map(part.get, ("$ref", "$dynamicRef"))):
            try:
                found = resolver.lookup(reference)
            except Unresolvable:
                raise ValueError(
                    tr(
                        'the schema refers to "{reference}", which is not in it. '
                        "Nothing is fetched, so copy that part into $defs",
                        reference=reference,
                    )
                ) from None
            waiting.append((found.contents, found.resolver))
