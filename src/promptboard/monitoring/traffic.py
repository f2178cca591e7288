"""Which calls health looks at: the latest ones, and a sample of the four weeks before them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from promptboard.store.samples import CallSample

T = TypeVar("T")

HOUR = 3600.0
DAY = 24 * HOUR
HISTORY_DAYS = 28
RECENT_DAYS = 7
LATEST_CALLS = 200
MIN_CALLS = 25
BLOCK_SIZE = 100
FIRST_BLOCKS = 4
# Where the first and the last day are sampled, as parts of the day.
SAMPLE_POINTS = [part / 8 for part in range(1, 8)]

# The first or the newest calls in (since, until], up to a limit, oldest first.
CallReader = Callable[[float, float, int, bool], Sequence[CallSample]]


@dataclass(frozen=True)
class Traffic:
    """``blocks`` are runs of neighbouring calls before the ``latest``. Both are oldest first."""

    latest: Sequence[CallSample]
    blocks: Sequence[Sequence[CallSample]]


def sample_traffic(read: CallReader, now: float, released: float = 0) -> Traffic:
    """At most about 5,000 calls, whatever the traffic. No call before ``released`` is among the latest."""
    start = now - HISTORY_DAYS * DAY
    tail = read(start, now, LATEST_CALLS + FIRST_BLOCKS * BLOCK_SIZE, True)
    if not tail:
        return Traffic([], [])
    fresh = sum(call.started > max(released, now - RECENT_DAYS * DAY) for call in tail)
    # A new prompt's first half is its baseline.
    split = len(tail) - min(fresh, LATEST_CALLS, max(len(tail) // 2, MIN_CALLS))
    earlier = _earlier_blocks(read, start, math.nextafter(tail[0].started, 0), now)
    return Traffic(tail[split:], [*earlier, *in_blocks(tail[:split], BLOCK_SIZE)])


def in_blocks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Of about equal size, so that a remainder of a few items doesn't count as a whole block."""
    count = math.ceil(len(items) / size)
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]


def _earlier_blocks(read: CallReader, start: float, end: float, now: float) -> list[Sequence[CallSample]]:
    """Most blocks are from this time of day, so that a daily cycle doesn't look like a change."""
    first = read(start, end, FIRST_BLOCKS * BLOCK_SIZE, False)
    if not first:
        return []
    blocks, began = in_blocks(first, BLOCK_SIZE), first[0].started
    times = [now - days * DAY for days in range(1, HISTORY_DAYS)]
    times += [began + part * min(DAY, end - began) for part in SAMPLE_POINTS]
    times += [now - part * DAY for part in SAMPLE_POINTS]
    for time in sorted(times):
        if began < time < end:
            block = read(max(time, blocks[-1][-1].started), end, BLOCK_SIZE, False)
            if len(block) >= BLOCK_SIZE // 2:
                blocks.append(block)
    return blocks
