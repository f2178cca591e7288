"""The regular expressions in a tool's schema, which its author wrote for another language's engine."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from promptboard.core.text.patterns import compile_pattern

# Without a Unicode flag, ECMA-262 reads an escape that it doesn't know, such as \p, as a plain letter.
_UNKNOWN_ESCAPE = re.compile(r"\\(?:u\{|(?![bBcdDfknrsStuvwWx])[A-Za-z])")


def python_compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def matches(pattern: str, text: str) -> bool | None:
    """None if no engine can compile the pattern."""
    search = searcher(pattern)
    # Two of the engines read UTF-8, which can't hold half of a surrogate pair.
    return None if search is None else search(text.encode(errors="replace").decode()) is not None


@lru_cache(maxsize=1024)
def searcher(pattern: str) -> Callable[[str], object] | None:
    """Python's engine, then ECMA-262's, which JSON Schema specifies, then RE2, which servers in Go use."""
    if python_compiles(pattern):
        return re.compile(pattern).search
    import regress

    for flags in ("u", "v") if _UNKNOWN_ESCAPE.search(pattern) else ("u", "v", ""):
        with suppress(regress.RegressError, UnicodeError):
            return regress.Regex(pattern, flags).find
    with suppress(ValueError):
        search: Callable[[str], object] = compile_pattern(pattern).search
        return search
    return None
