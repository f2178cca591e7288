"""A type's JSON Schema with what a reader needs to know, and a model doesn't. It is never sent."""

from __future__ import annotations

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from promptboard.prompts.contracts.hints import nodes_in, validators_in
from promptboard.prompts.contracts.schema import Schema

# The names of an enum's members, with their values.
NAMES = "x-names"
# The user's validator sees the value first, and may take a form that the schema doesn't show.
RESHAPED = "x-reshaped"


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "decimal"}

    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().enum_schema(schema)
        names = (member.name for member in schema["members"])
        return result | {NAMES: [list(pair) for pair in zip(names, result["enum"], strict=True)]}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        return _reshaped(super().function_before_schema(schema), schema)

    def function_wrap_schema(self, schema: Any) -> JsonSchemaValue:
        return _reshaped(super().function_wrap_schema(schema), schema)

    def function_plain_schema(self, schema: Any) -> JsonSchemaValue:
        return _reshaped(super().function_plain_schema(schema), schema)


def _reshaped(result: JsonSchemaValue, schema: Any) -> JsonSchemaValue:
    return result | {RESHAPED: True} if any(validators_in(schema["function"])) else result


def has_decimal(adapter: TypeAdapter[Any]) -> bool:
    return any(each.get("type") == "decimal" for each in nodes_in(adapter.core_schema))


def reading_schema(adapter: TypeAdapter[Any]) -> Schema:
    return adapter.json_schema(schema_generator=_Generator)
