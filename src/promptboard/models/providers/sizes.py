"""Limits on what a server may send."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from typing import Any

from promptboard.core.i18n import marked

# About 200,000 streamed tokens.
MAX_BYTES = 64_000_000
MAX_DEPTH = 100
_MAX_COUNT = 1_000_000_000


class TooLarge(Exception):
    """``message`` is a template, whose ``name`` is the model that sent too much."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message, limit)
        self.message, self.limit = message, limit


def limit_response(response: Any) -> None:
    """Make every way of reading this httpx response stop at the limit, counted after decompression."""
    read, aread, size = response.iter_bytes, response.aiter_bytes, 0

    def counted(chunk: bytes) -> bytes:
        nonlocal size
        if (size := size + len(chunk)) > MAX_BYTES:
            raise TooLarge(
                marked("{name} sent more than {limit} MB, which is over the limit for a reply."),
                MAX_BYTES // 10**6,
            )
        return chunk

    def restore() -> None:
        # The methods refer to the response, and would keep it until the next garbage collection.
        del response.iter_bytes, response.aiter_bytes

    def iter_bytes(chunk_size: int | None = None) -> Iterator[bytes]:
        restore()
        return map(counted, read(chunk_size))

    async def aiter_bytes(chunk_size: int | None = None) -> AsyncIterator[bytes]:
        restore()
        async with aclosing(aread(chunk_size)) as chunks:
            async for chunk in chunks:
                yield counted(chunk)

    response.iter_bytes, response.aiter_bytes = iter_bytes, aiter_bytes


def lift_limit(response: Any) -> None:
    """Undo ``limit_response``, for a file of many replies."""
    with suppress(AttributeError):
        del response.iter_bytes, response.aiter_bytes


def check_depth(data: Any) -> None:
    """Deeper JSON would break whatever stores or copies it."""
    level = [data]
    for _ in range(MAX_DEPTH):
        inner = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return
    raise TooLarge(
        marked("{name} sent JSON nested more than {limit} deep, which is over the limit for a reply."),
        MAX_DEPTH,
    )


def count_of(value: Any) -> int:
    """A number of tokens."""
    return int(amount_of(value or 0))


def amount_of(value: Any) -> float:
    """A number in a reply's usage. Raises ValueError for one that can't be true."""
    if not (math.isfinite(number := float(value)) and 0 <= number <= _MAX_COUNT):
        raise ValueError(value)
    return number
