"""Find cases whose inputs are nearly the same, in linear time (MinHash, in bands)."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from promptboard.core.text.words import normal

# The share of runs of three characters that two texts have in common.
ALIKE = 0.8
# Two texts that are just alike agree in one of the bands 99 times in 100.
_BANDS, _ROWS = 12, 5
# A case is compared with only so many of those in its band, or a crowded band would be quadratic.
_COMPARED = 4
_CHUNK = 4096


def near_duplicates(cases: Sequence[Mapping[str, str]]) -> list[list[int]]:
    """Groups of places in ``cases``, the largest first. Every input must be alike, not just the longest."""
    random = np.random.default_rng(0)
    factors = random.integers(2**63, size=(_BANDS * _ROWS, 1), dtype=np.uint64) * 2 + 1

    @lru_cache(maxsize=1024)
    def runs(text: str) -> frozenset[int]:
        bare = re.sub(r"[\W_]+", "", normal(text)) or text
        pieces = {bare[at : at + 3] for at in range(max(len(bare) - 2, 1))}
        return frozenset(zlib.crc32(piece.encode(errors="replace")) for piece in pieces)

    @lru_cache(maxsize=1024)
    def bands(text: str) -> list[bytes]:
        values = np.fromiter(runs(text), np.uint64)
        least = [(factors * values[at : at + _CHUNK]).min(axis=1) for at in range(0, len(values), _CHUNK)]
        return [band.tobytes() for band in np.min(least, axis=0).reshape(_BANDS, _ROWS)]

    def alike(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
        pairs = ((runs(text), runs(other.get(name, ""))) for name, text in one.items())
        return all(len(a & b) >= ALIKE * len(a | b) for a, b in pairs)

    # A group is known by its first case, and later ones are held against that, so groups don't chain.
    leaders: dict[int, list[int]] = defaultdict(list)
    groups: dict[int, list[int]] = {}
    for at, case in enumerate(cases):
        signed = [(name, bands(case[name])) for name in sorted(case)]
        keys = [hash((band, *((name, each[band]) for name, each in signed))) for band in range(_BANDS)]
        near = sorted({first for key in keys for first in leaders.get(key, ())})
        leader = next((first for first in near if alike(case, cases[first])), at)
        groups.setdefault(leader, []).append(at)
        for key in keys if leader == at else ():
            leaders[key] = [*leaders[key][1 - _COMPARED :], at]
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)
