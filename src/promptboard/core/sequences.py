"""What two sequences have in common at their ends."""

from __future__ import annotations

from collections.abc import Sequence


def common_start(one: Sequence[object], other: Sequence[object]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def common_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """The lengths of the common start and of the common end, which don't overlap."""
    start = common_start(one, other)
    return start, common_start(one[start:][::-1], other[start:][::-1])
