"""An output's JSON Schema in the subset that providers enforce.

Bounds and defaults that are dropped here are still stated in the prompt and checked on the reply.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

# By the id of a prompt's schema, which is kept too, so that no other gets that id.
_formats: dict[int, tuple[Mapping[str, Any], dict[str, Any]]] = {}
_MAX_FORMATS = 256

_STRICT_KEYWORDS = {
    "type",
    "enum",
    "description",
    "required",
    "properties",
    "items",
    "anyOf",
    "$ref",
    "$defs",
    "format",
}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_BOUNDS = {"minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum"}
_ANNOTATIONS = _BOUNDS | {
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "description",
    "format",
    "pattern",
}


class _NotStrict(Exception):
    """The schema allows keys or values that it doesn't list, which strict mode can't express."""


def resolve_root(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The schema without its definitions, or the definition that it only refers to."""
    if "$ref" in schema:
        return dict(schema["$defs"][schema["$ref"].rpartition("/")[2]])
    return {key: value for key, value in schema.items() if key != "$defs"}


def with_object_root(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The schema itself if it is an object's, else that of ``{"value": ...}``."""
    root, definitions = resolve_root(schema), {"$defs": schema["$defs"]} if "$defs" in schema else {}
    if root.get("type") != "object":
        root = {"type": "object", "properties": {"value": root}, "required": ["value"]}
    return root | definitions


def strict_schema(schema: Mapping[str, Any]) -> dict[str, Any] | None:
    """Every object closed and every field required, or None if that would change what is allowed."""
    try:
        return _strict(schema)
    except _NotStrict:
        return None


def openai_format(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The schema as both of OpenAI's protocols take it. Neither it nor the result may be changed."""
    if not (known := _formats.get(id(schema))):
        strict = strict_schema(root := with_object_root(schema))
        if len(_formats) >= _MAX_FORMATS:
            _formats.clear()
        found = {"name": "output", "schema": strict or root, "strict": strict is not None}
        known = _formats[id(schema)] = schema, found
    return known[1]


def is_lossless(schema: Mapping[str, Any]) -> bool:
    """Whether the strict schema gives a model all the information that this one does."""

    def annotations_in(node: Any) -> list[str]:
        if isinstance(node, list):
            return [each for item in node for each in annotations_in(item)]
        if not isinstance(node, Mapping):
            return []
        own = [
            key for key in node if key in _ANNOTATIONS or (key == "default" and has_nonempty_default(node))
        ]
        return own + annotations_in(list(node.values()))

    strict = strict_schema(schema)
    return strict is not None and len(annotations_in(strict)) == len(annotations_in(schema))


def has_nonempty_default(schema: Mapping[str, Any]) -> bool:
    """A model writes null or an empty list by itself, but any other default must be stated."""
    return schema.get("default") not in (None, [], {}) and "const" not in schema


def count_unions(node: Any) -> int:
    if isinstance(node, Mapping):
        is_union = isinstance(node.get("anyOf"), list) or isinstance(node.get("type"), list)
        return is_union + sum(map(count_unions, node.values()))
    return sum(map(count_unions, node)) if isinstance(node, list) else 0


def is_recursive(schema: Mapping[str, Any]) -> bool:
    uses = {
        name: re.findall(r'"\$ref": "#/\$defs/([^"]+)"', json.dumps(each, ensure_ascii=False))
        for name, each in schema.get("$defs", {}).items()
    }
    try:
        TopologicalSorter(uses).prepare()
    except CycleError:
        return True
    return False


def _strict(schema: Any) -> dict[str, Any]:
    if not isinstance(schema, Mapping) or "prefixItems" in schema:
        raise _NotStrict
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    result = {key: value for key, value in schema.items() if key in _STRICT_KEYWORDS}
    if "const" in schema:
        result["enum"] = [schema["const"]]
    if result.get("format") not in _FORMATS:
        result.pop("format", None)
    if members := schema.get("anyOf") or schema.get("oneOf"):
        result["anyOf"] = [_strict(member) for member in members]
    elif "type" not in schema:
        raise _NotStrict
    for key in ("properties", "$defs"):
        if key in schema:
            result[key] = {name: _strict(each) for name, each in schema[key].items()}
    if schema.get("type") == "array":
        result["items"] = _strict(schema.get("items"))
    if schema.get("type") == "object":
        if "properties" not in schema or schema.get("additionalProperties"):
            raise _NotStrict
        for name, field in schema["properties"].items():
            if name not in schema.get("required", ()) and _needs_null(field):
                result["properties"][name] = _or_null(result["properties"][name])
        result |= {"required": list(schema["properties"]), "additionalProperties": False}
    return result


def _needs_null(field: Mapping[str, Any]) -> bool:
    """An optional field whose default the model can't write, such as a new id. Null leaves it out."""
    kinds = [each.get("type") for each in field.get("anyOf", [field])]
    return "default" not in field and "null" not in kinds


def _or_null(field: dict[str, Any]) -> dict[str, Any]:
    return (field if "anyOf" in field else {}) | {"anyOf": [*field.get("anyOf", [field]), {"type": "null"}]}
