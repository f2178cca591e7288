"""Prepare annotations for pydantic, and read its validators and errors."""

from __future__ import annotations

import functools
import inspect
import operator
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typing_extensions
from pydantic import Field, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from promptboard.core.foreign_messages import describe_fault
from promptboard.core.i18n import semicolon_list, tr, with_label
from promptboard.errors import DefinitionError
from promptboard.prompts.contracts.enums import hides_names, legend
from promptboard.prompts.docstring import clean_docstring
from promptboard.prompts.scheme import is_standard


def hints_of(function: Callable[..., Any], local_names: Mapping[str, Any]) -> dict[str, Any]:
    """A function's annotations, with those written as text resolved."""
    try:
        hints = get_type_hints(function, localns=dict(local_names), include_extras=True)
        return {name: _for_pydantic(hint, local_names, {}) for name, hint in hints.items()}
    except (NameError, AttributeError, SyntaxError, TypeError) as error:
        raise DefinitionError(
            tr(
                "{name}: an annotation can't be resolved: {error}. "
                "Define or import the name before the prompt, and not only under TYPE_CHECKING.",
                name=function.__name__,
                error=error,
            )
        ) from error


def _for_pydantic(hint: Any, names: Mapping[str, Any], seen: dict[Any, Any]) -> Any:
    """The hint as pydantic takes it: with descriptions as fields, and a TypedDict that it supports."""
    if typing.is_typeddict(hint):
        if hint not in seen:
            copy = seen[hint] = typing_extensions.TypedDict(hint.__name__, {})  # type: ignore[operator]
            fields = get_type_hints(hint, localns=dict(names), include_extras=True)
            copy.__annotations__ = {key: _for_pydantic(each, names, seen) for key, each in fields.items()}
            copy.__required_keys__, copy.__optional_keys__ = hint.__required_keys__, hint.__optional_keys__
            copy.__doc__, copy.__orig_bases__ = hint.__doc__, getattr(hint, "__orig_bases__", ())
            # The configuration and the validators that pydantic looks for.
            extras = {k: v for k, v in vars(hint).items() if k == "__pydantic_config__" or k[:2] != "__"}
            for name, value in extras.items():
                setattr(copy, name, value)
            copy.__is_annotated__ = bool(extras) or any(map(_has_description, fields.values()))
        return seen[hint]
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        metadata = [Field(description=each) if isinstance(each, str) else each for each in args[1:]]
        return Annotated[_for_pydantic(args[0], names, seen), *metadata]
    inner = tuple(_for_pydantic(each, names, seen) for each in args)
    if all(map(operator.is_, inner, args)):
        return hint
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, inner)
    return origin[inner if len(inner) > 1 else inner[0]]


def _has_description(hint: Any) -> bool:
    args = get_args(hint)
    is_described = get_origin(hint) is Annotated and any(isinstance(each, str) for each in args[1:])
    return is_described or any(map(_has_description, args))


def is_annotated_typed_dict(kind: type) -> bool:
    """Whether it stands for a ``typing.TypedDict`` with descriptions, configuration or validators."""
    return getattr(kind, "__is_annotated__", False)


def format_errors(error: ValidationError) -> str:
    """A validation error on one line, without the values, which may be long or private."""
    errors = error.errors(include_url=False)
    shown = [
        with_label(place, describe_fault(each))
        if (place := ".".join(map(str, each["loc"])))
        else describe_fault(each)
        for each in errors[:8]
    ]
    return semicolon_list(
        [*shown, tr("and {count} more", count=len(errors) - 8)] if len(errors) > 8 else shown
    )


class SchemaGenerator(GenerateJsonSchema):
    """Classes' docstrings become the same descriptions on every Python, and an enum's gets its names."""

    def generate(self, schema: Any, mode: JsonSchemaMode = "validation") -> JsonSchemaValue:
        generated = super().generate(schema, mode)
        cleaned = {inspect.cleandoc(text): clean_docstring(text) for text in docstrings_in(schema)}
        for each in (generated, *generated.get("$defs", {}).values()):
            if isinstance(text := each.get("description"), str):
                each["description"] = cleaned.get(text, text)
            if names := each.pop("x-legend", ""):
                each["description"] = f"{each.get('description', '')}\n{names}".strip()
        return generated

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        generated, members = super().literal_schema(schema), schema["expected"]
        if len(members) > 1 and all(hides_names(type(each)) for each in members):
            return generated | {"description": legend(members)}
        return generated

    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().enum_schema(schema)
        return generated | {"x-legend": legend(schema["cls"])} if hides_names(schema["cls"]) else generated


def classes_in(core_schema: Any) -> list[type]:
    return [each["cls"] for each in nodes_in(core_schema) if isinstance(each.get("cls"), type)]


def docstrings_in(core_schema: Any) -> list[str]:
    return [each.__doc__ for each in classes_in(core_schema) if each.__doc__]


def validators_in(core_schema: Any) -> Iterator[Callable[..., Any]]:
    """The user's own functions that a type runs, which its JSON Schema doesn't show."""
    for node in nodes_in(core_schema):
        function = node.get("function")
        if inspect.isroutine(function):
            package = (getattr(function, "__module__", None) or "builtins").partition(".")[0]
            if not package.startswith("pydantic") and not is_standard(package):
                yield function


def nodes_in(core_schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(core_schema, dict):
        yield core_schema
        core_schema = [value for key, value in core_schema.items() if key not in ("metadata", "default")]
    if isinstance(core_schema, list | tuple):
        for each in core_schema:
            yield from nodes_in(each)
