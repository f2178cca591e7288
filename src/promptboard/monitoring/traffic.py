"""Which calls health looks at: the latest ones, and a sample of the four weeks before them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from promptboard.store.samples import Call

T = TypeVar("T")

HOUR = 3600.0
DAY = 24 * HOUR
HISTORY_DAYS = 28
RECENT_DAYS = 7
LATEST = 200
FEWEST = 25
BLOCK = 100
FIRST_BLOCKS = 4
# Where the first and the last day are sampled, as parts of the day.
PROBES = [part / 8 for part in range(1, 8)]

# The first or the newest calls in (since, until], up to a limit, oldest first.
Reader = Callable[[float, float, int, bool], Sequence[Call]]


@dataclass(frozen=True)
class Traffic:
    """``blocks`` are runs of neighbouring calls before the ``latest``. All is oldest first."""

    latest: Sequence[Call]
    blocks: Sequence[Sequence[Call]]


def sample(read: Reader, now: float, released: float = 0) -> Traffic:
    """At most about 5,000 calls, whatever the traffic. No call before ``released`` is among the latest."""
    start = now - HISTORY_DAYS * DAY
    tail = read(start, now, LATEST + FIRST_BLOCKS * BLOCK, True)
    if not tail:
        return Traffic([], [])
    fresh = sum(call.started > max(released, now - RECENT_DAYS * DAY) for call in tail)
    # A young prompt's first half is its baseline.
    split = len(tail) - min(fresh, LATEST, max(len(tail) // 2, FEWEST))
    earlier = _earlier(read, start, math.nextafter(tail[0].started, 0), now)
    return Traffic(tail[split:], [*earlier, *in_blocks(tail[:split], BLOCK)])


def in_blocks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Of about equal size, so that no stub of a few items has a block's weight."""
    count = math.ceil(len(items) / size)
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]


def _earlier(read: Reader, start: float, end: float, now: float) -> list[Sequence[Call]]:
    """Most blocks are from this time of day, so that a daily cycle is no change."""
    first = read(start, end, FIRST_BLOCKS * BLOCK, False)
    if not first:
        return []
    blocks, began = in_blocks(first, BLOCK), first[0].started
    times = [now - days * DAY for days in range(1, HISTORY_DAYS)]
    times += [began + part * min(DAY, end - began) for part in PROBES]
    times += [now - part * DAY for part in PROBES]
    for time in sorted(times):
        if began < time < end:
            block = read(max(time, blocks[-1][-1].started), end, BLOCK, False)
            if len(block) >= BLOCK // 2:
                blocks.append(block)
    return blocks
