"""A named part of a prompt."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

from promptboard.errors import DefinitionError

Lifetime = Literal["static", "session", "turn"]
LIFETIMES: tuple[Lifetime, ...] = get_args(Lifetime)


@dataclass(frozen=True)
class Section:
    """Text that prompts can share, under a name by which it is shown, removed and measured.

    ``text`` is a template, or a function that takes some of the call's arguments by name and returns
    finished text (or nothing, to leave the section out). Without a ``lifetime``, fixed text is ``static``
    and any other is ``session``. One with a ``priority`` is optional: over budget, the lowest goes first.
    A ``safety`` section is never proposed for removal.
    """

    name: str
    text: str | Callable[..., str | Awaitable[str | None] | None]
    _: KW_ONLY
    lifetime: Lifetime | None = None
    priority: int | None = None
    safety: bool = False
    # The white space after it in its file, so that the file can go out as written.
    gap: str = field(default="\n\n", compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise DefinitionError(f'A section needs a name, as in Section("tone", ...), not {self.name!r}.')
        if not isinstance(self.text, str) and not callable(self.text):
            raise DefinitionError(f'Section "{self.name}" takes text or a function, not {self.text!r}.')
        if self.lifetime not in (None, *LIFETIMES):
            raise DefinitionError(
                f'Section "{self.name}": no lifetime {self.lifetime!r}. Use {", ".join(LIFETIMES)}.'
            )
