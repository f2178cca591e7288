"""A prompt's parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NotRequired, get_args

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import JsonSchemaValue
from typing_extensions import TypedDict

from promptboard.core.i18n import as_sentence, comma_list, edit_message, error_message, tr, with_label
from promptboard.core.jsondata import as_text
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN
from promptboard.errors import ArgumentError, DefinitionError
from promptboard.prompts.contracts.coerce import coerce, items_of
from promptboard.prompts.contracts.context import ContextMarker
from promptboard.prompts.contracts.hints import SchemaGenerator, format_errors
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.image import Image
from promptboard.prompts.contracts.schema import (
    Schema,
    describe_value,
    is_free_text,
    options,
    resolve,
    sketch_schema,
)

_USER = "user|human|customer|[用客][户戶]|[顾顧]客|客人|[买買]家|[访訪]客|使用者|[问問]"
_ASSISTANT = (
    "assistant|ai|bot|agent|(?:ai|智能|人工)?(?:助[手理]|客服)|[机機]器人|[坐座]席|[卖賣]家|商家|模型|答"
)
# A name in brackets needs no colon. Turns in Chinese may share a line.
_LABEL = rf"(?:[【\[](?=\w+[】\]]))?(?:({_USER})|{_ASSISTANT})(?:[】\]][:：]?|\s*[:：])"
_SPEAKER = lazy(
    rf"(?:(?:^|[\n|｜])\s*|(?:[；;→]\s?|[ \u3000]|(?<=[。？！?!])|(?=【))(?=【?[{HAN}])){_LABEL}",
    re.IGNORECASE,
)


class _LenientSchemaGenerator(SchemaGenerator):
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
        self.owner, self.signature, self.hints = owner, signature, hints
        self.names = tuple(signature.parameters)
        self.defaults: dict[str, Any] = {}
        self.required: list[str] = []
        # The name of its pb.History parameter, and the names of those that hold images.
        self.history = next((name for name in self.names if mentions(hints.get(name), History)), "")
        # The argument that holds a chat's earlier turns. A prompt file takes one without a parameter.
        self.chat = self.history
        self.takes_images = {name for name in self.names if mentions(hints.get(name), Image)}
        self.context = tuple(name for name in self.names if mentions(hints.get(name), ContextMarker))
        fields: dict[str, Any] = {}
        for name, parameter in signature.parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) or name in ("self", "cls"):
                raise DefinitionError(
                    tr(
                        '{owner}: "{parameter}" is not allowed in a prompt or a tool. '
                        "Use a plain function (or a staticmethod) whose parameters each have a name.",
                        owner=owner,
                        parameter=parameter,
                    )
                )
            hint, default = hints.get(name, Any), parameter.default
            if isinstance(default, FieldInfo):
                hint = Annotated[hint, default]
                default = (
                    parameter.empty
                    if default.is_required()
                    else default.get_default(call_default_factory=True)
                )
            if isinstance(default, History):
                raise DefinitionError(
                    tr(
                        '{owner}: all callers would share the default of "{name}". Make it None.',
                        owner=owner,
                        name=name,
                    )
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
            raise DefinitionError(
                tr("{owner}: a parameter's type can't be validated: {error}", owner=owner, error=error)
            ) from error

    @cached_property
    def schema(self) -> Schema:
        return self.adapter.json_schema(schema_generator=_LenientSchemaGenerator)

    def bind(self, args: Iterable[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments by name, validated, with the defaults."""
        try:
            given = self.signature.bind_partial(*args, **kwargs).arguments
        except TypeError as error:
            raise ArgumentError(f"{self.owner}({', '.join(self.names)}): {error}.") from None
        return self.complete(self.validate(given))

    def without_owner(self, error: Exception) -> str:
        """Its message, for a sentence that names the prompt already."""
        return edit_message(error_message(error), lambda text: text.removeprefix(f"{self.owner}: "))

    def validate(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Some or all of the arguments, validated."""
        if unknown := [name for name in given if name not in self.names]:
            raise ArgumentError(
                tr(
                    '{owner}({names}) has no parameter "{unknown}".',
                    owner=self.owner,
                    names=comma_list(self.names),
                    unknown=unknown[0],
                )
            )
        # A default is trusted as Python trusts it, so that `name: str = None` works.
        own = {name: value for name, value in given.items() if value is not self.defaults.get(name, given)}
        try:
            values = self.adapter.validate_python(own)
        except ValidationError as error:
            raise ArgumentError(f"{self.owner}: " + as_sentence(format_errors(error))) from None
        return {name: values.get(name, given[name]) for name in self.names if name in given}

    def read(self, name: str, cell: Any, folder: Path = Path()) -> Any:
        """A cell's value, converted for its parameter. Text for a text parameter stays as typed."""
        if name == self.chat:
            return cell if isinstance(cell, History) else read_history(cell)
        schema = self.schema["properties"][name]
        if name in self.takes_images and isinstance(cell, str | list):
            sources = items_of(cell) if isinstance(cell, str) else cell
            images = [
                each
                if isinstance(each, Image)
                else Image(
                    each
                    if each.startswith(("http", "data:")) and ":" in each
                    else folder / each.removeprefix("file://")
                )
                for each in sources
            ]
            return (
                images
                if any(each.get("type") == "array" for each in options(schema, self.schema))
                else images[0]
            )
        if not _is_json(cell) or (
            isinstance(cell, str) and any(map(is_free_text, options(schema, self.schema)))
        ):
            return cell
        try:
            return coerce(cell, schema, self.schema)
        except ValueError as problem:
            raise ValueError(with_label(f'"{name}"', problem)) from None

    def complete(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if missing := [name for name in self.required if name not in values]:
            raise ArgumentError(
                tr(
                    '{owner}({names}): no value for "{missing}".',
                    owner=self.owner,
                    names=comma_list(self.names),
                    missing=missing[0],
                )
            )
        return {name: values[name] if name in values else self.defaults[name] for name in self.names}

    def describe(self, names: Iterable[str]) -> str:
        return describe_parameters(self.schema, names)


def describe_parameters(root: Schema, names: Iterable[str]) -> str:
    """A line for each of the parameters that has a description or a type other than text."""
    lines = []
    for name in names:
        schema = root["properties"][name]
        kind = sketch_schema(schema, root, remarks=False)
        notes = ["" if kind in ("string", "string | null", "any", "image") else kind]
        notes.append(describe_value({"description": resolve(schema, root).get("description", "")}))
        if any(notes):
            lines.append(f"<{name}>: {', '.join(filter(None, notes))}")
    return "\n".join(lines)


def _is_json(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (str, int, float, bool)


def mentions(hint: Any, kind: type) -> bool:
    return hint is kind or any(mentions(each, kind) for each in get_args(hint))


def read_history(cell: Any) -> History:
    """OpenAI's messages, or texts that the user and the assistant said in turn."""
    labelled = isinstance(cell, str) and _SPEAKER.match(cell)
    items = [cell] if labelled else coerce(cell, {"type": "array"}, {})
    if all(isinstance(each, dict) for each in items):
        return History.from_openai(items)
    first, *parts = _SPEAKER.split("\n".join(map(as_text, items)))
    if parts:
        # When speakers are named, a line without a speaker continues the previous line.
        turns = [("user", first), *zip(parts[::2], parts[1::2], strict=True)]
        return History.from_openai(
            {"role": "user" if user else "assistant", "content": text.strip()} for user, text in turns
        )
    return History.from_openai(
        {"role": ("user", "assistant")[n % 2], "content": as_text(each)} for n, each in enumerate(items)
    )
