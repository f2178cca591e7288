"""One version of one step."""

from __future__ import annotations

import copy
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import ConfigDict, PydanticUserError, TypeAdapter
from pydantic_core import to_json

from promptboard.bridge import invoke
from promptboard.contracts.hints import hints_of
from promptboard.contracts.inputs import Inputs, mentions
from promptboard.errors import DefinitionError
from promptboard.guard import Guard
from promptboard.runtime.call import call
from promptboard.runtime.prompt import Prompt
from promptboard.runtime.result import Progress, Result

T = TypeVar("T")

ANY_STATE = "*"
_BYTES_AS_TEXT = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Stored:
    """The mark that ``From`` puts on a type."""


# On a step's parameter: it gets the stored output of the step that it is named after.
From = Annotated[T, Stored]


class Step:
    """``needs`` are its ``From`` parameters, and ``asked`` those that a request gives."""

    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None,
        version: str | int | None,
        source: str | Sequence[str],
        target: str | Callable[[Any], str | None] | None,
        calls: Sequence[Prompt[..., Any]],
        local_names: Mapping[str, Any],
    ) -> None:
        self.function, self.target = function, target
        self.prompt = prompt = function if isinstance(function, Prompt) else None
        self.name: str = name or (prompt.name if prompt else getattr(function, "__name__", ""))
        if not re.fullmatch(r"\w[\w-]*", self.name) or self.name == "state":
            raise DefinitionError(
                f'"{self.name}" can\'t name a step, as it is the step\'s address. Give name="..." in '
                'letters, digits, _ and -, and not "state".'
            )
        self.version = str(version if version is not None else (prompt and prompt.version) or 1)
        self.sources = (source,) if isinstance(source, str) else tuple(source)
        self.targets = _outcomes(target, local_names) if callable(target) else (target,)
        states = (*self.sources, *(each for each in self.targets or () if each is not None))
        if not self.sources or not all(isinstance(each, str) and each for each in states):
            raise DefinitionError(f"{self.name}: source and target name states, in text, not {states!r}.")
        if not all(isinstance(each, Prompt) for each in calls):
            raise DefinitionError(f"{self.name}: calls= takes the prompts that the step calls.")
        self.prompts = (*([prompt] if prompt else []), *calls)
        if prompt:
            self._plan = plan = prompt._plan
            self.inputs, self.hint = plan.inputs, plan.output.hint
            self._adapter: TypeAdapter[Any] = plan.output.adapter
            if plan.inputs.history and "guard" not in plan.definition.options:
                # Not with replace(), which would change the fingerprint that the lock knows.
                self._plan = copy.copy(plan)
                self._plan.guard = Guard()
        else:
            self.inputs, self.hint = _signature(self.name, function, local_names)
            self._adapter = _adapter(self.name, self.hint)
        inputs = self.inputs
        self.needs = {
            key: inputs.hints[key] for key in inputs.names if mentions(inputs.hints.get(key), Stored)
        }
        given = {*self.needs, *inputs.context, inputs.history}
        self.asked = tuple(key for key in inputs.names if key not in given)

    def __repr__(self) -> str:
        return f'version {self.version} of "{self.name}"'

    @property
    def budget(self) -> int | None:
        """The sum of its prompts' budgets, or None if one has no budget."""
        budgets = [each._plan.budget for each in self.prompts]
        return None if None in budgets else sum(filter(None, budgets))

    @property
    def schema(self) -> dict[str, Any]:
        return self._adapter.json_schema(mode="serialization")

    def starts_in(self, state: str) -> bool:
        return state in self.sources or ANY_STATE in self.sources

    def takes_files(self, name: str) -> bool:
        return name in self.inputs.takes_images or mentions(self.inputs.hints.get(name), bytes)

    def lacks(self, done: Mapping[str, Any]) -> list[str]:
        """The steps that must be done before it."""
        return [name for name in self.needs if name in self.inputs.required and name not in done]

    async def run(
        self, arguments: Mapping[str, Any], emit: Callable[[Progress], None] | None
    ) -> tuple[Any, Result[Any] | None]:
        if self.prompt:
            result = await call(self._plan, self.prompt._models, arguments, emit)
            return result.output, result
        bound = inspect.BoundArguments(self.inputs.signature, dict(arguments))
        return self._adapter.validate_python(await invoke(self.function, *bound.args, **bound.kwargs)), None

    def stored(self, output: Any) -> Any:
        """An output as JSON data. One that ``read`` couldn't restore fails now, and not in a later step."""
        data = self._adapter.dump_python(output, mode="json", by_alias=True, round_trip=True, warnings=False)
        self.read(data)
        return data

    def read(self, data: Any) -> Any:
        return self._adapter.validate_json(to_json(data), by_name=True)

    def shown(self, output: Any) -> Any:
        """An output as a client gets it, computed fields included."""
        return self._adapter.dump_python(output, mode="json", by_alias=True, warnings=False)


def _signature(name: str, function: Callable[..., Any], names: Mapping[str, Any]) -> tuple[Inputs, Any]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError(f"{name}: a step returns its output. It can't yield.")
    inner = getattr(function, "func", function)
    hints = hints_of(inner if inspect.isroutine(inner) else type(inner).__call__, names)
    return Inputs(name, inspect.signature(function), hints, names), hints.get("return", Any)


def _adapter(name: str, hint: Any) -> TypeAdapter[Any]:
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(
            hint, config=_BYTES_AS_TEXT if mentions(hint, bytes) else None
        )
        adapter.json_schema(mode="serialization")
    except PydanticUserError as error:
        raise DefinitionError(
            f"{name} can't return {hint!r}, as its output is stored. Use types that JSON can hold, such as a "
            "pydantic model, a data class or a TypedDict."
        ) from error
    return adapter


def _outcomes(target: Callable[..., Any], names: Mapping[str, Any]) -> tuple[str | None, ...] | None:
    """What a target function can give, if its annotation says so. None among them stays in the state."""
    hint = hints_of(target, names).get("return") if inspect.isroutine(target) else None
    members = [hint] if get_origin(hint) is Literal else get_args(hint)
    if not members or not all(get_origin(each) is Literal or each is type(None) for each in members):
        return None
    return tuple(value for each in members for value in get_args(each) or (None,))
