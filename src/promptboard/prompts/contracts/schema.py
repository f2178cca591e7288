"""Read JSON Schemas, and describe them to a model in few tokens."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from promptboard.core.jsondata import as_json
from promptboard.models.strict import has_nonempty_default
from promptboard.prompts.contracts.enums import legend_in

Schema = Mapping[str, Any]

_BOUNDS = {
    "minimum": ">= {}",
    "exclusiveMinimum": "> {}",
    "maximum": "<= {}",
    "exclusiveMaximum": "< {}",
    "multipleOf": "multiple of {}",
    "minLength": "length >= {}",
    "maxLength": "length <= {}",
    "minItems": "length >= {}",
    "maxItems": "length <= {}",
    "pattern": "/{}/",
    "format": "{}",
}


def resolve(schema: Schema | bool, root: Schema) -> Schema:
    """A schema with its reference followed. The schema ``true`` is the empty one."""
    if isinstance(schema, bool):
        return {}
    if "$ref" not in schema:
        return schema
    siblings = {key: value for key, value in schema.items() if key != "$ref"}
    target = resolve(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "description" in siblings and (names := legend_in(target)[0]):
        siblings["description"] += f"\n{names}"
    return {**target, **siblings}


def options(schema: Schema, root: Schema) -> list[Schema]:
    """The members of a union, or else the schema alone."""
    schema = resolve(schema, root)
    members = schema.get("anyOf") or schema.get("oneOf")
    return [each for member in members for each in options(member, root)] if members else [schema]


def choices(schema: Schema) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def is_free_text(schema: Schema) -> bool:
    return schema.get("type") == "string" and not choices(schema) and "format" not in schema


def takes_any_text(members: Iterable[Schema]) -> bool:
    """Whether one of a union's members is free text, or has no type."""
    return any(is_free_text(each) or not each.keys() & {"type", "enum"} for each in members)


def describe_value(schema: Schema) -> str:
    """A value's description and bounds."""
    bounds = [wording.format(schema[key]) for key, wording in _BOUNDS.items() if key in schema]
    return ", ".join(filter(None, [" ".join(schema.get("description", "").split()), *bounds]))


def sketch_schema(schema: Schema, root: Schema, *, remarks: bool = True, defaults: bool = False) -> str:
    """The schema as a sketch of its JSON: ``{"team": "cards" | "account", "urgent": boolean}``."""
    named: dict[str, str] = {}

    def sketch(schema: Schema, inside: tuple[str, ...], remarks: bool = True) -> str:
        name = schema.get("$ref", "").rpartition("/")[2] if isinstance(schema, Mapping) else ""
        if name in inside:
            named[name] = ""
            return str(name)
        schema = resolve(schema, root)
        text = body(schema, (*inside, name) if name else inside)
        if name in named:
            named[name], text = text, name
        note = describe_value(schema) if remarks else ""
        if defaults and has_nonempty_default(schema):
            note = f"{note}, default {as_json(schema['default'])}".removeprefix(", ")
        return f"{text} ({note})" if note else text

    def body(schema: Schema, inside: tuple[str, ...]) -> str:
        if values := choices(schema):
            return " | ".join(map(as_json, values))
        if members := schema.get("anyOf") or schema.get("oneOf"):
            return " | ".join(sketch(member, inside) for member in members)
        if "prefixItems" in schema:
            return f"[{', '.join(sketch(item, inside) for item in schema['prefixItems'])}]"
        if schema.get("type") == "array":
            return f"[{sketch(schema.get('items', {}), inside)}, ...]"
        if "properties" in schema:
            fields = (f"{as_json(key)}: {sketch(each, inside)}" for key, each in schema["properties"].items())
            return f"{{{', '.join(fields)}}}"
        if schema.get("type") == "object":
            key = sketch({"type": "string", **schema.get("propertyNames", {})}, inside)
            return f"{{{key}: {sketch(schema.get('additionalProperties', {}), inside)}, ...}}"
        return str(schema.get("type", "any"))

    return "\n".join([sketch(schema, (), remarks), *(f"{name} = {text}" for name, text in named.items())])
