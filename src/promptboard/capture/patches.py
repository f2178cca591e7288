"""Replace methods of other libraries' classes for a while."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Method = Callable[..., Any]


@dataclass
class Patches:
    _made: dict[tuple[type, str], tuple[Method, Method]] = field(default_factory=dict)

    def add(self, owner: type, name: str, wrap: Callable[[Method], Method]) -> None:
        """``wrap`` gives the new method, from the one that it replaces."""
        if (owner, name) not in self._made:
            original = getattr(owner, name)
            setattr(owner, name, patched := functools.wraps(original)(wrap(original)))
            self._made[owner, name] = original, patched

    def undo(self) -> None:
        """A method that someone else has wrapped since then stays, so that theirs keeps working."""
        for (owner, name), (original, patched) in list(self._made.items()):
            if getattr(owner, name) is patched:
                setattr(owner, name, original)
                del self._made[owner, name]
