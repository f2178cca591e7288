"""Digests of requests, for the cases of which the lock holds no text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache

from promptboard.capture.clock import CLOCK, format_of, shows
from promptboard.capture.matching import ANY_TEXT, ANY_WORD, WORD
from promptboard.core.jsondata import digest

# So many characters before an id or a date tell its place in a line.
_CONTEXT = 6
_LIKE_AN_ID = re.compile(r".*\d.*|[a-f]{6,}")
# From this length on, a word with a digit is taken for an id wherever it is, if the samples have any.
_LONG_ID = 20


class Digester:
    """It leaves out what the ``samples`` show to vary by itself, and any reading of the ``moments``.

    Each sample is its lines. The first moment is that of the recording.
    """

    def __init__(self, samples: Sequence[Sequence[str]], moments: Sequence[datetime]) -> None:
        self._moments = moments
        # A date that every sample has may follow from today's. If it is fixed, the samples verify it.
        dates = [{(_before(each), each[0]) for each in _dates(lines)} for lines in samples]
        self._clock_places = {place for place, _ in set.intersection(*dates)} if dates else set()
        lines = {line for each in samples for line in each}
        self._clock_places |= {_before(each) for each in _dates(lines) if shows(each, moments[0])}
        self._id_places = {
            _before(each) for line in lines for each in re.finditer(ANY_WORD, self._timeless(line))
        }
        self._free_starts = tuple(
            start for line in lines if ANY_TEXT in line and (start := line.partition(ANY_TEXT)[0]).strip()
        )
        self._steady = lru_cache(4096)(self._steady_line)

    def digest(self, lines: Sequence[str]) -> str:
        return digest(list(map(self._steady, lines)))[:10]

    def _steady_line(self, line: str) -> str:
        if line.startswith(self._free_starts):
            return max(filter(line.startswith, self._free_starts), key=len)
        line = self._timeless(line)
        return WORD.sub(self._without_id, line) if self._id_places else line

    def _timeless(self, line: str) -> str:
        def replace(found: re.Match[str]) -> str:
            is_clock = _before(found) in self._clock_places or any(shows(found, e) for e in self._moments)
            return format_of(found) if is_clock else found[0]

        return CLOCK.sub(replace, line)

    def _without_id(self, word: re.Match[str]) -> str:
        is_placed = len(word[0]) >= _LONG_ID or _before(word) in self._id_places
        return ANY_WORD if is_placed and _LIKE_AN_ID.fullmatch(word[0]) else word[0]


def _dates(lines: Iterable[str]) -> Iterator[re.Match[str]]:
    return (found for line in lines for found in CLOCK.finditer(line))


def _before(found: re.Match[str]) -> str:
    """Without digits, which may belong to the date or the id before it."""
    return re.sub(r"\d", "0", found.string[max(0, found.start() - _CONTEXT) : found.start()])
