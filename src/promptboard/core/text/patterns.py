"""Users' regular expressions, on an engine that never backtracks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Any:
    """Raises a ``ValueError`` that says what is wrong with it."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.never_capture, options.log_errors = True, False
    # RE2 has its own spelling of the \u4e00 of Python and JavaScript.
    spelled = re.sub(r"\\u([0-9a-fA-F]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)
    try:
        return re2.compile(spelled, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(
            f"the pattern /{pattern.removeprefix('(?i)')}/ can't be used ({str(cause).partition(':')[0]}). "
            "Write it for RE2, which has no lookaround or backreferences"
        ) from None


def match_starts(pattern: str, text: str) -> Iterator[int]:
    """Where each match starts."""
    # RE2 reads UTF-8, which can't hold half of a surrogate pair.
    return (
        match.start() for match in compile_pattern(pattern).finditer(text.encode(errors="replace").decode())
    )


def matches(pattern: str, text: str) -> bool:
    return next(match_starts(pattern, text), None) is not None
