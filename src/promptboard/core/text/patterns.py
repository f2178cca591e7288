"""Users' regular expressions, on an engine that never backtracks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from promptboard.core.i18n import tr


class PatternError(ValueError):
    """A pattern can't be used."""


@lru_cache(maxsize=1024)
def compile_re2(pattern: str | bytes) -> Any:
    """Raises a ``PatternError`` with RE2's own message, which has the form "cause: part of the pattern"."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.never_capture, options.log_errors = True, False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise PatternError(reason) from None


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    """For a pattern written as in Python or JavaScript. Raises a ``PatternError`` with advice."""
    # RE2 writes \u4e00 as \x{4e00}.
    translated = re.sub(r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)
    try:
        return compile_re2(translated)
    except PatternError as error:
        raise PatternError(
            tr(
                "the pattern /{pattern}/ can't be used ({error}). "
                "Write it for RE2, which has no lookaround or backreferences",
                pattern=pattern.removeprefix("(?i)"),
                error=str(error).partition(":")[0],
            )
        ) from None


def match_starts(pattern: str, text: str) -> Iterator[int]:
    """Where each match starts."""
    # RE2 reads UTF-8, which can't hold half of a surrogate pair.
    return (
        match.start() for match in compile_pattern(pattern).finditer(text.encode(errors="replace").decode())
    )


def matches(pattern: str, text: str) -> bool:
    return next(match_starts(pattern, text), None) is not None
