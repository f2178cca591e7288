"""Call users' functions with the arguments that they name, and identify them for fingerprints."""

from __future__ import annotations

import functools
import inspect
import os
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from promptboard.core.concurrency import invoke
from promptboard.core.i18n import comma_list, tr
from promptboard.errors import DefinitionError
from promptboard.prompts.contracts.signatures import signature_of, unwrap_partial
from promptboard.prompts.name_order import names_by_scope
from promptboard.prompts.scheme import is_standard, old_python
from promptboard.prompts.source import source_text

# How many calls deep a fingerprint follows a function.
_MAX_DEPTH = 3


class Callback:
    """``leading`` is the number of parameters that are filled by position, whatever their names."""

    def __init__(
        self, function: Callable[..., Any], available: Collection[str], role: str, leading: int = 0
    ) -> None:
        if not callable(function):
            raise DefinitionError(
                tr("{role} takes a function, not {function!r}.", role=role, function=function)
            )
        self.function = function
        try:
            parameters = list(signature_of(function).parameters.values())
        except ValueError:  # Some built-in functions have no signature.
            self.names: tuple[str, ...] = ()
            return
        if len(parameters) < leading:
            raise DefinitionError(
                tr(
                    "{role}: {function} must take the output as its first parameter.",
                    role=role,
                    function=name_of(function),
                )
            )
        named = [
            each for each in parameters[leading:] if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        for each in named:
            if each.name not in available and each.default is each.empty:
                raise DefinitionError(
                    tr(
                        '{role}: {function} takes "{name}", which is not one of: {names}.',
                        role=role,
                        function=name_of(function),
                        name=each.name,
                        names=comma_list(available) or tr("(no arguments)"),
                    )
                )
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
        wanted = (
            set(available) - {each.name for each in parameters[:leading]}
            if takes_all
            else {e.name for e in named}
        )
        self.names = tuple(name for name in available if name in wanted)

    async def __call__(self, values: Mapping[str, Any], *leading: Any) -> Any:
        return await invoke(
            self.function, *leading, **{name: values[name] for name in self.names if name in values}
        )


async def drain(value: Any) -> Any:
    """A generator's items, as it does its work only when it is read. Any other value stays."""
    if inspect.isasyncgen(value):
        return [each async for each in value]
    return await invoke(list, value) if inspect.isgenerator(value) else value


def name_of(function: Any) -> str:
    function = unwrap_partial(function)
    return str(getattr(function, "__name__", type(function).__name__))


@functools.singledispatch
def identity_of(function: Any, _seen: tuple[Any, ...] = ()) -> str:
    """The text that represents a function in fingerprints.

    That is its name and source, and the prompts, constants and functions of the project that it uses.
    """
    if isinstance(fingerprint := getattr(function, "fingerprint", None), str):
        return fingerprint
    if isinstance(function, functools.partial):
        bound = _stable_text([*function.args, *function.keywords.items()])
        return f"{identity_of(function.func, _seen)}\n{bound}"
    if inspect.ismethod(function) and function.__module__ == "promptboard.runtime.prompt":
        return identity_of(function.__self__)  # A prompt's method, such as ``run``.
    function = inspect.unwrap(getattr(function, "__func__", function))
    if isinstance(getattr(function, "fingerprint", None), str):
        # A decorator around a prompt. The source of the class Prompt must stay out of users' fingerprints.
        return identity_of(function)
    holder = function if inspect.isroutine(function) or inspect.isclass(function) else type(function)
    if not old_python() and is_standard(getattr(holder, "__module__", None) or ""):
        return f"{name_of(function)}\n"  # Its source changes from one Python to the next.
    source = source_text(holder)
    seen = (*_seen, function)
    used = [
        identity_of(value, seen) if callable(value) else _stable_text([value])
        for value in _used_by(function)
        if not any(value is each for each in seen) and len(seen) <= _MAX_DEPTH
    ]
    return "\n".join([name_of(function), source, *used])


def _used_by(function: Any) -> Iterator[Any]:
    if not inspect.isfunction(function):
        return
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            # A list or a dict in a closure is more likely state than a setting.
            if not isinstance(cell.cell_contents, list | dict | set):
                values.append(cell.cell_contents)
    for names in names_by_scope(function):
        namespaces = [function.__globals__]
        for namespace in namespaces:
            found = {name: namespace[name] for name in names if name in namespace}
            namespaces += [
                vars(each)
                for each in found.values()
                if _is_project_module(each) and not any(vars(each) is s for s in namespaces)
            ]
            # A global that isn't in capitals may be a counter or a cache.
            values += [value for name, value in found.items() if callable(value) or name.isupper()]
    for value in values:
        is_in_project = inspect.isfunction(value) and (
            value.__globals__ is function.__globals__ or _is_project_module(inspect.getmodule(value))
        )
        if is_in_project or not callable(value) or isinstance(getattr(value, "fingerprint", None), str):
            yield value


def _is_project_module(module: Any) -> bool:
    """Whether it is a module of the user's project, and not of Python or of an installed package."""
    file = getattr(module, "__file__", None) if inspect.ismodule(module) else None
    top = module.__name__.partition(".")[0] if file else ""
    return bool(file) and "-packages" not in str(file) and top != "promptboard" and not is_standard(top)


def _stable_text(value: Any) -> str:
    """Plain data as text that is the same in every process and every checkout. Other values give ""."""
    if isinstance(value, dict):
        return _stable_text(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        items = list(map(_stable_text, value))
        return f"[{', '.join(items if isinstance(value, list | tuple) else sorted(items))}]"
    if isinstance(value, str) and os.path.isabs(value) and os.path.exists(value):  # noqa: PTH110, PTH117
        return ""
    text = repr(value) if isinstance(value, str | int | float) else ""
    return text if text.isascii() or old_python() else "".join(map(_escape_if_recent, text))


def _escape_if_recent(character: str) -> str:
    """``repr`` escapes what its Python's Unicode tables lack. Every Python has those of Unicode 3.2."""
    return ascii(character)[1:-1] if unicodedata.ucd_3_2_0.category(character) == "Cn" else character
