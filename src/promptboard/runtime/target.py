"""What is evaluated: a prompt, or any other callable."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from typing import Any

from promptboard.core.concurrency import invoke
from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest, plain
from promptboard.errors import DefinitionError
from promptboard.prompts.callbacks import drain, identity_of, name_of
from promptboard.prompts.contracts.hints import hints_of
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.signatures import routine_of, signature_of
from promptboard.prompts.spec import PromptSpec, spec_of
from promptboard.runtime.prompt import Prompt
from promptboard.runtime.result import Progress


class Target:
    """``output`` is None for a callable whose return type says nothing that JSON can hold."""

    is_flow = False

    def __init__(self, function: Callable[..., Any], emit: Callable[[Progress], None] | None = None) -> None:
        """With ``emit``, a prompt's replies are streamed to it."""
        self.function, self._emit = function, emit
        self.prompt = function if isinstance(function, Prompt) else None
        self.output: Output | None = None
        if self.prompt:
            compiled = self.prompt._compiled
            self.name, self.inputs, self.output = compiled.name, compiled.inputs, compiled.output
            return
        self.name = name_of(function)
        try:
            signature = signature_of(function)
        except (TypeError, ValueError):
            raise DefinitionError(
                tr(
                    "{function!r} is not a prompt, a prompt file or a function with a signature.",
                    function=function,
                )
            ) from None
        named = [
            each
            for each in signature.parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        hints = {
            each.name: each.annotation
            for each in named
            if not isinstance(each.annotation, str) and each.annotation is not each.empty
        }
        with suppress(DefinitionError):
            hints = hints_of(routine_of(function), {})
            self.output = Output(self.name, hints["return"]) if "return" in hints else None
        self.inputs = Inputs(self.name, signature.replace(parameters=named), hints)

    @cached_property
    def fingerprint(self) -> str:
        return self.prompt.fingerprint if self.prompt else digest(identity_of(self.function))

    @cached_property
    def spec(self) -> PromptSpec:
        if self.prompt:
            return spec_of(self.prompt._compiled.definition)
        return PromptSpec([], [], [], {}, {f"function {self.name}": self.fingerprint}, {})

    async def __call__(self, inputs: Mapping[str, Any], history: History | None = None) -> Any:
        """``history`` replaces the one among the inputs, and is the only argument that may be changed."""
        ongoing = {} if history is None else {self.inputs.chat: history}
        arguments = self.inputs.complete({**inputs, **ongoing})
        if self.prompt:
            from promptboard.runtime.call import call

            if not ongoing and arguments.get(chat := self.inputs.chat) is not None:
                arguments[chat] = History(arguments[chat])
            return (await call(self.prompt._compiled, self.prompt._models, arguments, self._emit)).output
        # A function may change what it is given, and the case serves other repeats too.
        own = {name: deepcopy(value) if name in inputs else value for name, value in arguments.items()}
        bound = inspect.BoundArguments(self.inputs.signature, own | ongoing)
        return await drain(await invoke(self.function, *bound.args, **bound.kwargs))

    def data(self, output: Any) -> Any:
        return self.output.data(output) if self.prompt and self.output else plain(output)


# The cases that a replay has answered in this process, for functions that keep their answers.
_replayed: list[tuple[Callable[..., Any], set[str]]] = []


def note_replayed(target: Target, cases: Iterable[str]) -> None:
    _replayed.append((target.function, set(cases)))


def was_replayed(target: Target, case: str) -> bool:
    return any(case in cases and function == target.function for function, cases in _replayed)
