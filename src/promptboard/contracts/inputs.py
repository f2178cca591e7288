"""A prompt's parameters."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from typing_extensions import TypedDict

from promptboard.contracts.hints import problems
from promptboard.contracts.loosen import loosen
from promptboard.contracts.schema import Schema, choices, options, remark, resolve, shape
from promptboard.errors import ArgumentError, DefinitionError


class _Lenient(GenerateJsonSchema):
    """A parameter may be of any class, as a template can read its attributes."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}


class Inputs:
    def __init__(
        self,
        owner: str,
        signature: inspect.Signature,
        hints: Mapping[str, Any],
        local_names: Mapping[str, Any] | None = None,
    ) -> None:
        self.owner, self.signature = owner, signature
        self.names = tuple(signature.parameters)
        self.defaults: dict[str, Any] = {}
        self.required: list[str] = []
        fields: dict[str, Any] = {}
        for name, parameter in signature.parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) or name in ("self", "cls"):
                raise DefinitionError(
                    f'{owner}: "{parameter}" has no place in a prompt. A prompt is a plain function '
                    "(or a staticmethod) whose parameters each have a name."
                )
            hint, default = hints.get(name, Any), parameter.default
            if isinstance(default, FieldInfo):
                hint = Annotated[hint, default]
                default = (
                    parameter.empty
                    if default.is_required()
                    else default.get_default(call_default_factory=True)
                )
            if default is parameter.empty:
                self.required.append(name)
            else:
                self.defaults[name] = default
            fields[name] = NotRequired[hint]
        arguments = TypedDict("Arguments", fields)  # type: ignore[misc]
        arguments.__pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)  # type: ignore[attr-defined]
        try:
            self.adapter: TypeAdapter[Any] = TypeAdapter(arguments)
            self.adapter.rebuild(_types_namespace=local_names or {})
        except (PydanticUserError, NameError) as error:
            raise DefinitionError(f"{owner}: a parameter's type can't be validated: {error}") from error

    @cached_property
    def schema(self) -> Schema:
        return self.adapter.json_schema(schema_generator=_Lenient)

    def bind(self, args: Iterable[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments by name, validated, with the defaults."""
        try:
            given = self.signature.bind_partial(*args, **kwargs).arguments
        except TypeError as error:
            raise ArgumentError(f"{self.owner}({', '.join(self.names)}): {error}.") from None
        return self.complete(self.validate(given))

    def validate(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Some or all of the arguments, validated."""
        if unknown := [name for name in given if name not in self.names]:
            raise ArgumentError(f'{self.owner}({", ".join(self.names)}) has no parameter "{unknown[0]}".')
        # A default is trusted as Python trusts it, so that `name: str = None` works.
        own = {name: value for name, value in given.items() if value is not self.defaults.get(name, given)}
        try:
            values = self.adapter.validate_python(own)
        except ValidationError as error:
            raise ArgumentError(f"{self.owner}: {problems(error)}.") from None
        return {name: values.get(name, given[name]) for name in self.names if name in given}

    def read(self, name: str, cell: Any) -> Any:
        """A cell's value, respelled for its parameter. Text for a text parameter stays as typed."""
        schema = self.schema["properties"][name]
        if not _is_json(cell) or (
            isinstance(cell, str) and any(map(_is_free_text, options(schema, self.schema)))
        ):
            return cell
        try:
            return loosen(cell, schema, self.schema)
        except ValueError as problem:
            raise ValueError(f'"{name}": {problem}') from None

    def complete(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if missing := [name for name in self.required if name not in values]:
            raise ArgumentError(f'{self.owner}({", ".join(self.names)}): no value for "{missing[0]}".')
        return {name: values[name] if name in values else self.defaults[name] for name in self.names}

    def describe(self, names: Iterable[str]) -> str:
        """A line for each of the parameters about which there is more to say than its name."""
        lines = []
        for name in names:
            schema = self.schema["properties"][name]
            kind = shape(schema, self.schema, remarks=False)
            notes = ["" if kind in ("string", "string | null", "any") else kind]
            notes.append(remark({"description": resolve(schema, self.schema).get("description", "")}))
            if any(notes):
                lines.append(f"<{name}>: {', '.join(filter(None, notes))}")
        return "\n".join(lines)


def _is_free_text(schema: Schema) -> bool:
    return schema.get("type") == "string" and not choices(schema) and "format" not in schema


def _is_json(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (str, int, float, bool)
