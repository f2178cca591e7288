"""Patterns on RE2, which never backtracks: no rule and no text can make a search more than linear."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.patterns import PatternError, compile_re2
from promptboard.core.text.regexes import lazy
from promptboard.guard.normalise import Range, fold

# A match of up to this many bytes is always found.
MAX_MATCH_BYTES = 2_000
MAX_PATTERN = 100_000

# It may be empty, as words that were separated by zero-width characters arrive joined.
_BETWEEN_WORDS = r"""(?:[\s_*~`"-]*|[.+/]|\\[nrt])"""
_TOKEN = lazy(
    r"\\Q(?P<quoted>.*?)(?:\\E|$)"
    r"|\\[pPx]\{[\w^]*+\}|\\[ -~]"
    r"|(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]?)"
    r"|\{(?P<list>[^\W\d][\w-]*+)\}"
    r"|(?P<space>\s+)"
    r"|\\?(?P<foreign>[^ -~])"
)


def translate(pattern: str, lists: Mapping[str, Sequence[str]]) -> str:
    """A pattern as written, for RE2. Its characters are normalised like those of the text."""
    size = 0

    def replace(token: re.Match[str]) -> str:
        nonlocal size
        if name := token["list"]:
            if name not in lists:
                raise PatternError(
                    tr('there is no list {{{name}}}. Define it above, as "{{{name}}} = a|b"', name=name)
                )
            size += sum(map(len, lists[name]))
            if size > MAX_PATTERN:
                raise PatternError(tr("the lists make this pattern too large. Use fewer or shorter ones"))
            return _either(lists[name])
        if token["quoted"] is not None:
            return _literal(token["quoted"])
        if token["set"]:
            return re.sub(r"[^ -~]", lambda member: _literal(member[0]), token["set"])
        if token["foreign"]:
            return f"(?:{_literal(token['foreign'])})"
        return _BETWEEN_WORDS if token["space"] else token[0]

    return _TOKEN.sub(replace, pattern)


def check_pattern(pattern: str) -> None:
    if _compile(pattern).fullmatch(b""):
        raise PatternError(tr('the pattern also matches an empty text. Look for a stray "|", "?" or "*"'))


class Matcher:
    """Finds a rule's patterns, and skips what its exceptions match."""

    def __init__(self, patterns: Sequence[str], exceptions: Sequence[str]) -> None:
        self._any = _compile(_either([*exceptions, *patterns]))
        self._exception = _compile(_either(exceptions)) if exceptions else None

    def spans(self, data: bytes) -> Iterator[Range]:
        # One search is linear, but "a.*b|a" reads to the end for every match. A window bounds that.
        position = 0
        while position < len(data):
            found = self._any.search(data, position, position + 2 * MAX_MATCH_BYTES)
            if found is None or found.start() >= position + MAX_MATCH_BYTES:
                position += MAX_MATCH_BYTES
                continue
            start, end = found.span()
            position = max(end, start + 1)
            if end > start and not (self._exception and self._exception.fullmatch(data, start, end)):
                yield _trim(data, start, end)


def _trim(data: bytes, start: int, end: int) -> Range:
    """A pattern may match the space around a phrase, but that space is not part of the phrase."""
    words = data[start:end].strip()
    start = data.index(words, start)
    return start, start + len(words) if words else end


def _literal(text: str) -> str:
    return re.escape("".join(map(fold, text)))


def _either(patterns: Sequence[str]) -> str:
    return "(?:" + "|".join(f"(?:{pattern})" for pattern in patterns) + ")"


def _compile(pattern: str) -> Any:
    try:
        return compile_re2(f"(?im){pattern}".encode())
    except PatternError as error:
        cause, _, part = str(error).partition(": ")
        # A long part is the translated pattern, which its author wouldn't recognise.
        if 0 < len(part) < 10 and "(?im)" not in part:
            cause = tr("{cause} at {part}", cause=cause, part=part)
        raise PatternError(
            tr(
                "the pattern can't be used ({cause}). Put a backslash before punctuation that is "
                "meant as typed. The syntax is RE2's, which has no lookaround or backreferences",
                cause=cause,
            )
        ) from error
