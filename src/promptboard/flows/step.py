"""One version of one step."""

from __future__ import annotations

import copy
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, PydanticUserError, TypeAdapter
from pydantic_core import to_json

from promptboard.core.concurrency import invoke
from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.flows.origin import place_of
from promptboard.flows.states import ANY_STATE, Source, Target, name_of, names_of, possible_targets
from promptboard.guard import Guard
from promptboard.prompts.contracts.hints import hints_of
from promptboard.prompts.contracts.inputs import Inputs, mentions
from promptboard.prompts.contracts.signatures import free_signature, routine_of
from promptboard.runtime.call import call
from promptboard.runtime.prompt import Prompt, compiled_of, models_of
from promptboard.runtime.result import Progress, Result

T = TypeVar("T")
# By module, the local names of the code that adds a step. An imported function's annotations don't see them.
Names = Mapping[str | None, Mapping[str, Any]]

_BYTES_AS_TEXT = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class FromMarker:
    """The mark that ``From`` puts on a type."""


# On a step's parameter: it gets the stored output of the step that it is named after.
From = Annotated[T, FromMarker]


class Step:
    """``needs`` are its ``From`` parameters, and ``request_names`` those that a request gives."""

    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None,
        version: str | int | None,
        source: Source,
        target: Target,
        calls: Sequence[Prompt[..., Any]],
        names: Names,
    ) -> None:
        self.function, self.target, self.place = function, target, place_of(function)
        self.prompt = prompt = function if isinstance(function, Prompt) else None
        self.name: str = name or (prompt.name if prompt else getattr(function, "__name__", ""))
        if not re.fullmatch(r"\w[\w-]*", self.name) or self.name == "state":
            raise DefinitionError(
                tr(
                    "\"{name}\" can't name a step, as it is the step's address. "
                    'Give name="..." in letters, digits, _ and -, and not "state".',
                    name=self.name,
                )
            )
        self.version = str(version if version is not None else (prompt and prompt.version) or 1)
        self.sources = names_of(source)
        self.targets = (
            possible_targets(_resolve_hints(target, names)[0].get("return"))
            if callable(target)
            else (name_of(target),)
        )
        states = (*self.sources, *(each for each in self.targets or () if each is not None))
        if not self.sources or not all(isinstance(each, str) and each for each in states):
            raise DefinitionError(
                tr(
                    "{name}: source and target name states, in text, not {states!r}.",
                    name=self.name,
                    states=states,
                )
            )
        if not all(isinstance(each, Prompt) for each in calls):
            raise DefinitionError(tr("{name}: calls= takes the prompts that the step calls.", name=self.name))
        self.prompts = (prompt, *calls) if prompt else tuple(calls)
        if prompt:
            self._compiled = compiled = compiled_of(prompt)
            self.inputs, self.hint = compiled.inputs, compiled.output.hint
            self._adapter: TypeAdapter[Any] = compiled.output.adapter
            if compiled.inputs.history and "guard" not in compiled.definition.options:
                # Not with replace(), which would change the fingerprint that the lock knows.
                self._compiled = copy.copy(compiled)
                self._compiled.guard = Guard()
        else:
            self.inputs, self.hint, self._adapter = _signature(self.name, function, names)
        inputs = self.inputs
        self.needs = {
            key: inputs.hints[key] for key in inputs.names if mentions(inputs.hints.get(key), FromMarker)
        }
        given = {*self.needs, *inputs.context, inputs.history}
        self.request_names = tuple(key for key in inputs.names if key not in given)

    def __repr__(self) -> str:
        return tr('version {version} of "{name}"', version=self.version, name=self.name)

    @property
    def budget(self) -> int | None:
        """The sum of its prompts' budgets, or None if one has no budget."""
        budgets = [compiled_of(each).budget for each in self.prompts]
        return None if None in budgets else sum(filter(None, budgets))

    @property
    def schema(self) -> dict[str, Any]:
        return self._adapter.json_schema(mode="serialization")

    @cached_property
    def takes_binary(self) -> bool:
        """Whether its parameters contain bytes or an image, at any depth."""
        return bool(re.search(rb'"format":"binary"|"type":"image"', to_json(self.inputs.schema)))

    def starts_in(self, state: str) -> bool:
        return state in self.sources or ANY_STATE in self.sources

    def takes_files(self, name: str) -> bool:
        return name in self.inputs.takes_images or mentions(self.inputs.hints.get(name), bytes)

    def missing_steps(self, done: Mapping[str, Any]) -> list[str]:
        """The steps that must be done before it."""
        return [name for name in self.needs if name in self.inputs.required and name not in done]

    async def run(
        self, arguments: Mapping[str, Any], emit: Callable[[Progress], None] | None
    ) -> tuple[Any, Result[Any] | None]:
        if self.prompt:
            result = await call(self._compiled, models_of(self.prompt), arguments, emit)
            return result.output, result
        bound = inspect.BoundArguments(self.inputs.signature, dict(arguments))
        return self._adapter.validate_python(await invoke(self.function, *bound.args, **bound.kwargs)), None

    def to_stored(self, output: Any) -> Any:
        """An output as JSON data. One that can't be restored fails now, and not in a later step."""
        data = self._adapter.dump_python(output, mode="json", by_alias=True, round_trip=True, warnings=False)
        restored = self.from_stored(data)
        if (isinstance(restored, BaseModel) or is_dataclass(restored)) and not isinstance(
            output, type(restored)
        ):
            raise DefinitionError(
                tr(
                    "{name}: a stored {type} would be read back as {restored}. "
                    'Distinguish them with a field such as kind: Literal["..."].',
                    name=self.name,
                    type=type(output).__name__,
                    restored=type(restored).__name__,
                )
            )
        return data

    def from_stored(self, data: Any) -> Any:
        return self._adapter.validate_json(to_json(data), by_name=True)

    def for_client(self, output: Any) -> Any:
        """An output as a client gets it, computed fields included."""
        return self._adapter.dump_python(output, mode="json", by_alias=True, warnings=False)


def _resolve_hints(function: Callable[..., Any], names: Names) -> tuple[dict[str, Any], Mapping[str, Any]]:
    """Its hints, and the local names that they may use."""
    inner = routine_of(function)
    own = names.get(getattr(inner, "__module__", ""), {})
    return hints_of(inner, own), own


def _signature(name: str, function: Callable[..., Any], names: Names) -> tuple[Inputs, Any, TypeAdapter[Any]]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError(tr("{name}: a step returns its output. It can't yield.", name=name))
    hints, own = _resolve_hints(function, names)
    hint = hints.get("return", Any)
    return Inputs(name, free_signature(function), hints, own), hint, _adapter(name, hint, own)


def _adapter(name: str, hint: Any, names: Mapping[str, Any]) -> TypeAdapter[Any]:
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(
            hint, config=_BYTES_AS_TEXT if mentions(hint, bytes) else None
        )
        adapter.rebuild(_types_namespace=names)
        schema = adapter.json_schema(mode="serialization")
    except (PydanticUserError, NameError) as error:
        raise DefinitionError(
            tr(
                "{name} can't return {hint!r}, as its output is stored. "
                "Use types that JSON can hold, such as a pydantic model, a data class or a TypedDict.",
                name=name,
                hint=hint,
            )
        ) from error
    # pydantic writes such a field as UTF-8, which fails on the first real file.
    if b'"format":"binary"' in to_json(schema):
        raise DefinitionError(
            tr(
                "{name} returns a class with a field of bytes, which JSON can't hold. "
                'Give that class ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"), as its '
                "model_config or with pydantic.with_config.",
                name=name,
            )
        )
    return adapter
