"""Prepare annotations for pydantic, and read its validators and errors."""

from __future__ import annotations

import functools
import inspect
import operator
import sys
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typing_extensions
from pydantic import Field, ValidationError

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError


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
    if typing.is_typeddict(hint) and sys.version_info < (3, 12):
        if hint not in seen:
            copy = seen[hint] = typing_extensions.TypedDict(hint.__name__, {})  # type: ignore[operator]
            fields = get_type_hints(hint, localns=dict(names), include_extras=True)
            copy.__annotations__ = {key: _for_pydantic(each, names, seen) for key, each in fields.items()}
            copy.__required_keys__, copy.__optional_keys__ = hint.__required_keys__, hint.__optional_keys__
            copy.__doc__ = hint.__doc__
        return seen[hint]
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        extras = [Field(description=each) if isinstance(each, str) else each for each in args[1:]]
        return Annotated[_for_pydantic(args[0], names, seen), *extras]
    inner = tuple(_for_pydantic(each, names, seen) for each in args)
    if all(map(operator.is_, inner, args)):
        return hint
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, inner)
    return origin[inner if len(inner) > 1 else inner[0]]


def format_errors(error: ValidationError) -> str:
    """A validation error on one line, without the values, which may be long or private."""
    errors = [
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}".removeprefix(": ")
        for each in error.errors(include_url=False)
    ]
    return "; ".join(errors[:8]) + (f"; and {len(errors) - 8} more" if len(errors) > 8 else "")


def validators_in(core_schema: Any) -> Iterator[Callable[..., Any]]:
    """The user's own functions that a type runs, which its JSON Schema doesn't show."""
    if isinstance(core_schema, dict):
        function = core_schema.get("function")
        if inspect.isroutine(function):
            package = (getattr(function, "__module__", None) or "builtins").partition(".")[0]
            if not package.startswith("pydantic") and package not in sys.stdlib_module_names:
                yield function
        core_schema = [value for key, value in core_schema.items() if key not in ("metadata", "default")]
    if isinstance(core_schema, list | tuple):
        for each in core_schema:
            yield from validators_in(each)
