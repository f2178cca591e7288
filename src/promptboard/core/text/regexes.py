"""Our own regular expressions, compiled on first use."""

from __future__ import annotations

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """``re.compile`` for a module that every command imports: a Chinese class takes milliseconds.

    It has a pattern's methods, but the functions of ``re`` don't take it.
    """
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
