"""Find cases whose inputs are nearly the same, in linear time (MinHash, in bands)."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from statistics import fmean

import numpy as np

from promptboard.core.text.words import HAN, normal

# The share of character trigrams that two texts have in common.
MIN_SIMILARITY = 0.8
# Two texts that are just similar enough agree in one of the bands 99 times in 100.
_BANDS, _ROWS = 12, 5
# A case is compared with only so many of those in its band, or a crowded band would be quadratic.
_COMPARED = 4
_CHUNK = 4096
# A text of such a length, with up to so many characters added at its ends, is a copy.
_SHORT, _PADDING = range(6, 25), 4
_MANY_TEXTS = 40
# Texts decide the answers if at most this share of the repeated ones has several answers.
_MAX_MIXED = 0.25


def near_duplicates(cases: Sequence[Mapping[str, str]]) -> list[list[int]]:
    """Groups of indexes in ``cases``, largest first. Every input must be similar, not just the longest."""
    random = np.random.default_rng(0)
    factors = random.integers(2**63, size=(_BANDS * _ROWS, 1), dtype=np.uint64) * 2 + 1

    @lru_cache(maxsize=1024)
    def trigrams(text: str) -> frozenset[int]:
        bare = _bare(text)
        pieces = {bare[index : index + 3] for index in range(max(len(bare) - 2, 1))}
        return frozenset(zlib.crc32(piece.encode(errors="replace")) for piece in pieces)

    @lru_cache(maxsize=1024)
    def bands(text: str) -> list[bytes]:
        values = np.fromiter(trigrams(text), np.uint64)
        minimums = [
            (factors * values[index : index + _CHUNK]).min(axis=1) for index in range(0, len(values), _CHUNK)
        ]
        return [band.tobytes() for band in np.min(minimums, axis=0).reshape(_BANDS, _ROWS)]

    def is_similar(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
        pairs = ((trigrams(text), trigrams(other.get(name, ""))) for name, text in one.items())
        return all(len(a & b) >= MIN_SIMILARITY * len(a | b) for a, b in pairs)

    # Later cases are compared only with a group's first case, so groups don't chain.
    representatives: dict[int, list[int]] = defaultdict(list)
    groups: dict[int, list[int]] = {}
    for index, case in enumerate(cases):
        signed = [(name, bands(case[name])) for name in sorted(case)]
        keys = [hash((band, *((name, each[band]) for name, each in signed))) for band in range(_BANDS)]
        near = sorted({first for key in keys for first in representatives.get(key, ())})
        representative = next((first for first in near if is_similar(case, cases[first])), index)
        groups.setdefault(representative, []).append(index)
        if representative == index:
            for key in keys:
                representatives[key] = [*representatives[key][1 - _COMPARED :], index]
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)


def padded_copies(cases: Sequence[Mapping[str, str]]) -> list[list[int]]:
    """Pairs of short inputs such as X and 请问X呢, which have too few trigrams to look similar."""
    texts = {at: _bare(text) for at, case in enumerate(cases) if len(case) == 1 for text in case.values()}
    short = {text: at for at, text in texts.items() if len(text) in _SHORT}
    return [
        [short[core], at]
        for at, text in texts.items()
        if len(text) < _SHORT.stop + _PADDING
        for cut in range(1, min(_PADDING, len(text) // 3) + 1)
        for start in range(cut + 1)
        if (core := text[start : len(text) - cut + start]) in short
        and not any(map(str.isdigit, text[:start] + text[len(text) - cut + start :]))
    ]


def repeated_texts(cases: Sequence[Mapping[str, str]], answers: Sequence[str]) -> list[list[int]]:
    """Cases that differ only in inputs that are not prose, as a message that a log has under several ids.

    A few texts are more likely categories or documents, and count only if they decide the answers.
    """
    names, is_prose = {name for case in cases for name in case}, cache(_is_prose)
    prose = [name for name in names if fmean(is_prose(case.get(name, "")) for case in cases) >= 0.5]
    if len(prose) in (0, len(names)):
        return []
    groups = near_duplicates([{name: case.get(name, "") for name in prose} for case in cases])
    texts = len(cases) - sum(len(each) - 1 for each in groups)
    mixed = sum(len({answers[at] for at in each}) > 1 for each in groups)
    is_deciding = len(set(answers)) > 1 and mixed <= _MAX_MIXED * len(groups)
    return groups if texts >= _MANY_TEXTS or is_deciding else []


def _is_prose(text: str) -> bool:
    """Three words or six Chinese characters. An id, a time, a name or an email address has fewer."""
    words = [each for each in text.split() if any(map(str.isalpha, each))]
    return len(words) >= 3 or len(re.findall(f"[{HAN}]", text)) >= 6


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", normal(text)) or text
