"""A function that the model may call."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from promptboard.core.concurrency import invoke
from promptboard.core.i18n import error_message, tr
from promptboard.core.messages import ToolSpec
from promptboard.errors import ArgumentError, DefinitionError
from promptboard.prompts.callbacks import drain, identity_of, name_of
from promptboard.prompts.contracts.coerce import Converter
from promptboard.prompts.contracts.context import ContextMarker
from promptboard.prompts.contracts.hints import hints_of
from promptboard.prompts.contracts.inputs import Inputs, mentions
from promptboard.prompts.contracts.loose_json import LooseJsonError, parse_at, untyped
from promptboard.prompts.contracts.reading_schema import has_decimal, reading_schema
from promptboard.prompts.contracts.schema import Schema
from promptboard.prompts.contracts.signatures import free_signature, routine_of, unwrap_partial
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.prompts.docstring import docstring_of
from promptboard.prompts.tools.caller import refuse_client_value, with_arguments
from promptboard.prompts.tools.docstring import parse_docstring
from promptboard.prompts.tools.schema import object_schema, provider_schema, without_parameters
from promptboard.prompts.tools.validation import SchemaValidator, schema_error

# The tool with which a model reads the rest of a result that was shortened.
READER = "read_result"


@dataclass(frozen=True)
class Tool:
    """A tool with more settings than a plain function has.

    ``parameters`` is a JSON Schema, for a function whose signature doesn't give one. ``timeout`` is in
    seconds. A ``harmless`` tool changes nothing, so evaluations run it for real. A ``trusted`` one gives
    your own instructions, which pass the guard and stay whole in later turns.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    name: str = ""
    description: str = ""
    parameters: Mapping[str, Any] | None = None
    timeout: float = 30
    harmless: bool = False
    trusted: bool = False


class BoundTool:
    """A tool with its schema and validation, checked against the parameters of its prompt."""

    def __init__(self, given: Tool | Callable[..., Any], prompt_parameters: Collection[str]) -> None:
        tool = self.tool = given if isinstance(given, Tool) else Tool(given)
        if not callable(tool.function) or not (isinstance(tool.timeout, int | float) and tool.timeout > 0):
            raise DefinitionError(
                tr("A tool is a function with a timeout above 0, not {given!r}.", given=given)
            )
        self.name = tool.name or name_of(tool.function)
        inner = unwrap_partial(tool.function)
        description, descriptions, self.advice = parse_docstring(docstring_of(inner))
        self._inputs: Inputs | None = None
        self._validator: SchemaValidator | None = None
        self.context: tuple[str, ...] = ()
        if tool.parameters is None:
            parameters = self._from_signature(descriptions)
        else:
            self.context = context_of(tool.function)
            schema = object_schema(tool.parameters)
            if problem := schema_error(schema):
                raise DefinitionError(
                    tr(
                        "The parameters of the tool {name} are not a valid JSON Schema: {problem}.",
                        name=self.name,
                        problem=problem,
                    )
                )
            schema = without_parameters(schema, self.context)
            self._validator = SchemaValidator(schema, self.name)
            parameters = provider_schema(schema)
        if missing := [name for name in self.context if name not in prompt_parameters]:
            raise DefinitionError(
                tr(
                    'The tool {name} takes the context "{missing}", which the prompt lacks.',
                    name=self.name,
                    missing=missing[0],
                )
            )
        self.spec = ToolSpec(_wire_name(self.name), tool.description or description, parameters)

    @property
    def core_schema(self) -> Any:
        """None if its parameters are given as a JSON Schema."""
        return self._inputs and self._inputs.adapter.core_schema

    def identity(self) -> list[Any]:
        return [self.spec.description, self.spec.parameters, identity_of(self.tool.function)]

    def arguments(self, written: str) -> dict[str, Any]:
        """The model's arguments, from a JSON object. The error's message is for the model."""
        schema = self.spec.parameters
        try:
            parsed, _ = parse_at(written, 0)
        except LooseJsonError as error:
            raise ArgumentError(error_message(error)) from None
        given: dict[str, Any] = untyped(parsed)
        if self._inputs is None:
            if self._validator and (problem := self._validator.problem(given)):
                raise ArgumentError(problem)
            return given
        try:
            return self._inputs.complete(self._inputs.validate(self._with_decimals(parsed, given)))
        except ArgumentError as strict:
            try:
                return self._inputs.complete(
                    self._inputs.validate(Converter(schema, is_reply=True).convert(parsed, schema))
                )
            except (ValueError, AmbiguousError):
                raise strict from None

    def _with_decimals(self, parsed: Any, given: dict[str, Any]) -> Any:
        """A float would round a Decimal's digits."""
        if schema := self._decimal_schema:
            with suppress(ValueError, AmbiguousError):
                return Converter(schema, is_reply=True).convert(parsed, schema)
        return given

    @cached_property
    def _decimal_schema(self) -> Schema | None:
        if self._inputs and has_decimal(self._inputs.adapter):
            return reading_schema(self._inputs.adapter)
        return None

    async def run(self, arguments: Mapping[str, Any]) -> Any:
        parameters = self._signature.parameters.values() if self._inputs else ()
        leading = [each.name for each in parameters if each.kind is each.POSITIONAL_ONLY]
        named = {name: value for name, value in arguments.items() if name not in leading}
        for name in self.context:
            refuse_client_value(self.name, name, arguments[name])
        with with_arguments(arguments, untrusted=arguments.keys() - {*self.context}):
            result = await invoke(self.tool.function, *(arguments[name] for name in leading), **named)
            return await drain(result)

    def _from_signature(self, descriptions: dict[str, str]) -> dict[str, Any]:
        self._signature, hints = free_signature(self.tool.function), _hints(self.tool.function)
        self.context = Inputs(self.name, self._signature, hints).context
        own = [each for name, each in self._signature.parameters.items() if name not in self.context]
        hints |= {
            name: Annotated[hints.get(name, Any), Field(description=text)]
            for name, text in descriptions.items()
        }
        self._inputs = Inputs(self.name, self._signature.replace(parameters=own), hints)
        schema = {key: value for key, value in self._inputs.schema.items() if key != "title"}
        properties = {
            name: {k: v for k, v in each.items() if k != "title"}
            for name, each in schema["properties"].items()
        }
        for name, default in self._inputs.defaults.items():
            if type(default) in (str, int, float, bool):
                properties[name]["default"] = default
        return schema | {"properties": properties, "required": self._inputs.required}


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    """A prompt, or a function made at run time, has them in its ``__signature__``."""
    if (signature := getattr(unwrap_partial(function), "__dict__", {}).get("__signature__")) is None:
        return hints_of(routine_of(function), {})
    return {
        name: each.annotation
        for name, each in signature.parameters.items()
        if each.annotation is not each.empty
    }


def context_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of its ``pb.Context`` parameters."""
    return tuple(name for name, hint in _hints(function).items() if mentions(hint, ContextMarker))


def _wire_name(name: str) -> str:
    """Providers take up to 64 ASCII letters, digits, _ and -."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if name.isascii() and len(plain) <= 64 and not plain[0].isdigit():
        return plain
    return f"tool_{plain.strip('_')[:48]}{hashlib.sha256(name.encode()).hexdigest()[:8]}"
