"""Arguments that the model neither sees nor sets."""

from __future__ import annotations

from collections.abc import Collection
from typing import Annotated, TypeVar

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError

T = TypeVar("T")


class ContextMarker:
    """The mark that ``Context`` puts on a type."""


# On a prompt's parameter: it isn't sent. On a tool's: it gets the prompt's argument of that name.
Context = Annotated[T, ContextMarker]


def parameter_names(given: Collection[str], option: str) -> tuple[str, ...]:
    """The value of an option that names some parameters, or just one."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, Collection) or not all(isinstance(each, str) for each in names):
        raise DefinitionError(
            tr("{option} takes a list of names, not {given!r:.60}.", option=option, given=given)
        )
    return tuple(names)
