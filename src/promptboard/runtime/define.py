"""Make a prompt from a function or a file."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar, Unpack, overload

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.prompts.contracts.hints import hints_of
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.definition import Definition, WrittenAt, warn_of_single_braces
from promptboard.prompts.docstring import text_of_docstring
from promptboard.prompts.files.reader import options_of, read_prompt_file, sections_of, stem_of
from promptboard.prompts.inferred import inferred_inputs
from promptboard.prompts.options import Options, validate_options
from promptboard.prompts.plain_history import warn_of_plain_history
from promptboard.prompts.split import split
from promptboard.runtime.prompt import AsyncPrompt, Prompt, compiled_of

P = ParamSpec("P")
R = TypeVar("R")

_DEFAULTS: Options = {"template": True, "layout": "cache", "reasks": 2}


class Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, R]], /) -> AsyncPrompt[P, R]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Prompt[P, R]: ...


@overload
def prompt(function: Callable[P, Coroutine[Any, Any, R]], /) -> AsyncPrompt[P, R]: ...
@overload
def prompt(function: Callable[P, R], /) -> Prompt[P, R]: ...
@overload
def prompt(
    *, file: str | os.PathLike[str] | None = None, encoding: str | None = None, **options: Unpack[Options]
) -> Decorator: ...
def prompt(
    function: Callable[..., Any] | None = None,
    /,
    *,
    file: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """Turn a function into a prompt: its docstring is the text, and its signature the contract.

    With ``file``, the text is that file's, found beside the function's module or in the working folder.
    """
    local_names = sys._getframe(1).f_locals

    def decorate(function: Callable[..., Any]) -> Prompt[..., Any]:
        if not inspect.isfunction(function):
            raise DefinitionError(
                tr(
                    "@prompt goes on a function, not {function!r}. Name a model with model=.",
                    function=function,
                )
            )
        code = inspect.unwrap(function).__code__
        name, source = function.__name__, code.co_filename
        hints = hints_of(function, local_names)
        signature = inspect.signature(function)
        signature = signature.replace(
            parameters=[
                each.replace(annotation=hints.get(key, each.empty))
                for key, each in signature.parameters.items()
            ],
            return_annotation=hints.get("return", str),
        )
        inputs = Inputs(name, signature, hints, local_names)
        output = Output(name, signature.return_annotation, local_names)
        defaults: Options = {**_DEFAULTS, "name": name}
        given = validate_options(name, options)
        place = WrittenAt(
            None, encoding, Path(source).absolute(), code.co_firstlineno, given.get("examples", ())
        )
        if file is None:
            own = split(text_of_docstring(function))
            definition = Definition(own, inputs, output, defaults | given, written_at=place)
        else:
            beside = Path(source).parent / file
            path = beside if beside.exists() or not Path(file).exists() else Path(file)
            read = read_prompt_file(path, encoding)
            defaults["layout"] = "written"
            definition = Definition(
                sections_of(read),
                inputs,
                output,
                defaults | options_of(read, given, is_typed=True),
                description=read.description,
                written_at=replace(place, file=path.absolute()),
            )
        warn_of_single_braces(definition)
        kind = AsyncPrompt if inspect.iscoroutinefunction(function) else Prompt
        origin = (os.path.abspath(source), name)  # noqa: PTH100
        made: Prompt[..., Any] = kind(definition, origin, function.__module__)
        warn_of_plain_history(inputs, compiled_of(made).data_names)
        return made

    return decorate if function is None else decorate(function)


def load(
    path: str | os.PathLike[str], *, encoding: str | None = None, **options: Unpack[Options]
) -> Prompt[..., str]:
    """A prompt file as a prompt, with ``input`` and its variables as parameters.

    ``options`` replace those that the file sets.
    """
    file = Path(path)
    read = read_prompt_file(file, encoding)
    own = sections_of(read)
    chosen: Options = {
        **_DEFAULTS,
        "name": stem_of(file),
        "layout": "written",
        **options_of(read, validate_options(file.name, options)),
    }
    sections = [*own, *chosen.get("sections", ())]
    inputs = inferred_inputs(chosen["name"], sections, chosen["template"], read.defaults)
    definition = Definition(
        own,
        inputs,
        Output(file.name, str),
        chosen,
        inferred=True,
        description=read.description,
        written_at=WrittenAt(file.absolute(), encoding),
    )
    warn_of_single_braces(definition)
    return Prompt(definition, (str(file.absolute()), ""))
