"""States, which are named in text or by members of an enum."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, Literal, get_args, get_origin

ANY_STATE = "*"

State = str | Enum
Source = State | Iterable[State]
Target = State | Callable[[Any], State | None] | None


def name_of(state: Any) -> Any:
    """A member of an enum stands for its value if that is text, or else for its name."""
    if not isinstance(state, Enum):
        return state
    return state.value if isinstance(state.value, str) else state.name


def names_of(source: Source) -> tuple[Any, ...]:
    several = isinstance(source, Iterable) and not isinstance(source, State)
    return tuple(map(name_of, source)) if several else (name_of(source),)  # type: ignore[arg-type]


def possible_targets(hint: Any) -> tuple[str | None, ...] | None:
    """The states that a target function's return type allows, if it lists them. None means no change."""
    if hint is type(None):
        return (None,)
    if get_origin(hint) is Literal:
        return names_of(get_args(hint))
    if isinstance(hint, type) and issubclass(hint, Enum):
        return names_of(hint)
    members = [possible_targets(each) for each in get_args(hint)]
    return tuple(state for each in members for state in each or ()) if members and all(members) else None
