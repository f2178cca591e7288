"""Arguments that the model neither sees nor sets."""

from __future__ import annotations

from typing import Annotated, TypeVar

T = TypeVar("T")


class ContextMarker:
    """The mark that ``Context`` puts on a type."""


# On a prompt's parameter: it isn't sent. On a tool's: it gets the prompt's argument of that name.
Context = Annotated[T, ContextMarker]
