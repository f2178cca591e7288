"""A limit on the CPU time of one job. SymPy and page layout have inputs that are small, and yet slow."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_end: ContextVar[float] = ContextVar("end", default=float("inf"))


class OutOfTimeError(Exception):
    pass


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    token = _end.set(min(_end.get(), time.thread_time() + seconds))
    try:
        yield
    finally:
        _end.reset(token)


def check() -> None:
    """Called in each loop that can be long."""
    if time.thread_time() > _end.get():
        raise OutOfTimeError
