"""Users' functions, which take what they need by name."""

from __future__ import annotations

import functools
import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from typing import Any

from promptboard.bridge import invoke
from promptboard.errors import DefinitionError


class Callback:
    """``leading`` is the number of parameters that are filled by position, whatever their names."""

    def __init__(
        self, function: Callable[..., Any], offered: Collection[str], role: str, leading: int = 0
    ) -> None:
        if not callable(function):
            raise DefinitionError(f"{role} takes a function, not {function!r}.")
        self.function = function
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # Some built-in functions have no signature.
            self.names: tuple[str, ...] = ()
            return
        if len(parameters) < leading:
            raise DefinitionError(f"{role}: {name_of(function)} must take the output as its first parameter.")
        named = [
            each for each in parameters[leading:] if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        for each in named:
            if each.name not in offered and each.default is each.empty:
                raise DefinitionError(
                    f'{role}: {name_of(function)} takes "{each.name}", which is not one of: '
                    f"{', '.join(offered) or '(no arguments)'}."
                )
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
        wanted = (
            set(offered) - {each.name for each in parameters[:leading]}
            if takes_all
            else {e.name for e in named}
        )
        self.names = tuple(name for name in offered if name in wanted)

    async def __call__(self, values: Mapping[str, Any], *leading: Any) -> Any:
        return await invoke(
            self.function, *leading, **{name: values[name] for name in self.names if name in values}
        )


def name_of(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def identity_of(function: Any) -> str:
    """A function's name and source, which stand for it in fingerprints."""
    if isinstance(fingerprint := getattr(function, "fingerprint", None), str):
        return fingerprint
    if isinstance(function, functools.partial):
        bound = [*function.args, *function.keywords.items()]
        return f"{identity_of(function.func)}\n{_steady(bound)}"
    holder = function if inspect.isroutine(function) or inspect.isclass(function) else type(function)
    try:
        source = textwrap.dedent(inspect.getsource(holder))
    except (OSError, TypeError):
        source = ""
    # What a factory closed over, such as a limit, is as much the function as its source is.
    cells = []
    for cell in getattr(function, "__closure__", None) or ():
        try:
            cells.append(cell.cell_contents)
        except ValueError:
            continue
    return f"{name_of(function)}\n{source}{_steady(cells)}"


def _steady(values: list[Any]) -> str:
    """The values that can't change, and that read the same in every process."""

    def is_steady(value: Any) -> bool:
        return (
            all(map(is_steady, value)) if isinstance(value, tuple) else isinstance(value, str | int | float)
        )

    return "".join(f"{value!r}\n" for value in values if is_steady(value))
