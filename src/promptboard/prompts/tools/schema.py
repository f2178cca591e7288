"""Rewrite a tool's JSON Schema into one that providers accept.

What is removed is stated in a description, so the model still reads it. A schema that needs no rewriting
keeps its keys and their order, since locks and stored replies depend on them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from promptboard.prompts.tools.patterns import python_compiles

Schema = dict[str, Any]

_COMBINATORS = ("allOf", "anyOf", "oneOf")
# OpenAI refuses all but $ref at the root, and Anthropic the combinators. A $ref may lead to any of them.
_NOT_AT_ROOT = (*_COMBINATORS, "enum", "const", "not", "$ref")
_DEFINITIONS = ("$defs", "definitions")
# The keywords whose value maps names to schemas, and those whose value is a schema or a list of them.
_NAMED = (*_DEFINITIONS, "properties", "patternProperties", "dependentSchemas", "dependencies")
_CONDITIONS = ("not", "if", "then", "else")
_ON_VALUES = ("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema")
_ON_PROPERTIES = ("additionalProperties", "unevaluatedProperties", "propertyNames")
_UNNAMED = _COMBINATORS + _CONDITIONS + _ON_VALUES + _ON_PROPERTIES


def object_schema(given: Mapping[str, Any]) -> Schema:
    """The schema with the root type and the properties that providers require."""
    stated = {
        key: each for key, each in given.items() if each is not None or key not in ("properties", "required")
    }
    schema: Schema = {"type": "object", "properties": {}, **stated}
    if isinstance(schema["type"], list) and "object" in schema["type"]:
        schema["type"] = "object"
    if isinstance(schema["properties"], Mapping):
        schema["properties"] = dict(schema["properties"])
    if isinstance(schema.get("required"), tuple):
        schema["required"] = list(schema["required"])
    return schema


def without_parameters(schema: Schema, names: Collection[str]) -> Schema:
    """The schema without these parameters, in its alternatives too."""

    def remove(part: Schema) -> Schema:
        part = map_subschemas(part, remove, _COMBINATORS)
        if "properties" in part:
            part["properties"] = _omit(part["properties"], names)
        if "required" in part:
            part["required"] = [name for name in part["required"] if name not in names]
        return part

    return remove(_inline_references(schema, schema)) if names else schema


def provider_schema(schema: Schema) -> Schema:
    """It may allow more than the original does, so arguments are validated against the original."""
    if any(key in schema for key in _NOT_AT_ROOT):
        schema = _flatten(schema)
    return _describe_patterns(schema) if _has_foreign_pattern(schema) else schema


def map_subschemas(
    schema: Schema, change: Callable[[Schema], Any], keywords: Collection[str] = _NAMED + _UNNAMED
) -> Schema:
    """A copy with ``change`` applied to each schema directly inside it. Data, such as a default, stays."""

    def apply(value: Any) -> Any:
        if isinstance(value, list):
            return [apply(each) for each in value]
        return change(value) if isinstance(value, dict) else value

    copy = dict(schema)
    for key, value in schema.items():
        if key in keywords and key in _NAMED and isinstance(value, dict):
            copy[key] = {name: apply(each) for name, each in value.items()}
        elif key in keywords:
            copy[key] = apply(value)
    return copy


def patterns_in(schema: Schema) -> list[str]:
    found = [schema.get("pattern"), *schema.get("patternProperties", ())]
    map_subschemas(schema, lambda part: found.extend(patterns_in(part)))
    return [each for each in found if isinstance(each, str)]


def _has_foreign_pattern(schema: Any) -> bool:
    return isinstance(schema, dict) and not all(map(python_compiles, patterns_in(schema)))


def _describe_patterns(schema: Schema) -> Schema:
    """OpenAI refuses a whole request for a pattern such as \\p{L}, with "is not a 'regex'"."""
    moved: list[str] = []
    if not python_compiles(schema.get("pattern", "")):
        moved += ["pattern"]
    if not all(map(python_compiles, schema.get("patternProperties", ()))):
        moved += ["patternProperties", "additionalProperties", "unevaluatedProperties"]
    # Inside these keywords, a schema that lost its pattern would forbid valid values.
    if _has_foreign_pattern(schema.get("not")):
        moved += ["not"]
    if _has_foreign_pattern(schema.get("if")):
        moved += ["if", "then", "else"]
    if "anyOf" not in schema and any(map(_has_foreign_pattern, schema.get("oneOf", ()))):
        schema = {"anyOf" if key == "oneOf" else key: each for key, each in schema.items()}
    return map_subschemas(_move_to_description(schema, moved), _describe_patterns)


def _move_to_description(schema: Schema, keywords: Collection[str]) -> Schema:
    rules = {key: each for key, each in schema.items() if key in keywords}
    if not rules:
        return schema
    if rules.keys() == {"pattern"}:
        note = f"Must match the regular expression: {rules['pattern']}"
    else:
        note = f"Must also match this JSON Schema: {json.dumps(rules, ensure_ascii=False)}"
    return _omit(schema, rules) | {"description": f"{schema.get('description', '')}\n{note}".strip()}


def _flatten(original: Schema) -> Schema:
    """One object with the properties of every alternative."""
    schema = _collect_definitions(_unwrap(_inline_references(original, original)), original)
    properties, required = _fields(schema)
    flat = _move_to_description(schema, _NOT_AT_ROOT)
    flat["properties"] = properties | {name: {} for name in required if name not in properties}
    if required:
        flat["required"] = required
    return flat


def _resolve(reference: Any, root: Schema) -> Any:
    """The schema that a reference within the root leads to, or None."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012, specification_with

    if not isinstance(reference, str):
        return None
    resource = specification_with(root.get("$schema", ""), default=DRAFT202012).create_resource(root)
    try:
        return Registry[Any]().resolver_with_root(resource).lookup(reference).contents
    except Unresolvable:
        return None


def _inline_references(schema: Schema, root: Schema, followed: tuple[str, ...] = ()) -> Schema:
    """Each reference that describes the arguments as a whole becomes an item of allOf."""
    schema = map_subschemas(schema, lambda part: _inline_references(part, root, followed), _COMBINATORS)
    reference = schema.get("$ref")
    if reference in followed or not isinstance(target := _resolve(reference, root), dict):
        return schema
    inlined = _inline_references(_omit(target, ["$anchor", "$id"]), root, (*followed, schema["$ref"]))
    return _omit(schema, ["$ref"]) | {"allOf": [*schema.get("allOf", ()), inlined]}


def _unwrap(schema: Schema) -> Schema:
    """A root that only wraps one schema becomes that schema, which then needs no description."""
    parts = schema.get("allOf", ())
    if len(parts) != 1 or not isinstance(parts[0], dict) or schema["properties"]:
        return schema
    outer = _omit(schema, ["allOf", "properties"])
    if (outer.keys() & parts[0].keys()) - {"type", "title", "description"}:
        return schema
    return _unwrap(object_schema(parts[0] | outer))


def _collect_definitions(schema: Schema, original: Schema) -> Schema:
    """Points every reference into $defs, since one such as #/anyOf/0/properties/id would lose its target."""
    names: dict[str, str] = {}
    definitions: Schema = {}

    def redirect(part: Schema) -> Schema:
        part = map_subschemas(_omit(part, _DEFINITIONS), redirect)
        if (target := _resolve(part.get("$ref"), original)) is None:
            return part
        reference = part["$ref"]
        if reference not in names:
            name = re.sub(r"[^\w-]", "", reference.rpartition("/")[2]) or "root"
            while name in names.values():
                name += "_"
            names[reference] = name
            if isinstance(target, dict):
                target = redirect(_omit(target, ["$schema", "$id"]))
            definitions[name] = target
        return part | {"$ref": f"#/$defs/{names[reference]}"}

    redirected = redirect(schema)
    return redirected | {"$defs": definitions} if definitions else redirected


def _fields(schema: Any) -> tuple[Schema, list[str]]:
    """The properties that the schema describes, and those that it requires in every alternative."""
    if not isinstance(schema, dict):
        return {}, []
    properties, required = dict(schema.get("properties", {})), list(schema.get("required", ()))
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    literals = [
        {"properties": {name: {"enum": [each]} for name, each in value.items()}, "required": list(value)}
        for value in values
        if isinstance(value, dict)
    ]
    groups = [[each] for each in schema.get("allOf", ())]
    for group in [*groups, schema.get("anyOf", ()), schema.get("oneOf", ()), literals]:
        alternatives = [_fields(each) for each in group if _allows_object(each)]
        for name in dict.fromkeys(name for found, needed in alternatives for name in [*found, *needed]):
            choices = [found[name] for found, _ in alternatives if name in found]
            known = properties.get(name)
            if known is None:
                properties[name] = _any_of(choices)
            elif isinstance(known, dict) and len(choices) == len(alternatives):
                properties[name] = _any_of(choices) | known
            if name not in required and all(name in needed for _, needed in alternatives):
                required.append(name)
    return properties, required


def _allows_object(schema: Any) -> bool:
    return "object" in schema.get("type", "object") if isinstance(schema, dict) else bool(schema)


def _any_of(choices: list[Any]) -> Schema:
    distinct: list[Schema] = []
    for each in choices:
        if isinstance(each, dict) and each not in distinct:
            distinct.append(each)
    if len(distinct) > 1:
        return {"anyOf": distinct}
    return distinct[0] if distinct else {}


def _omit(mapping: Mapping[str, Any], keys: Collection[str]) -> Schema:
    return {key: each for key, each in mapping.items() if key not in keys}
