"""How fingerprints are computed: today, and by 0.1.0, whose own depended on the Python that ran it."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

# "running" asks this interpreter. The others read the source as that version compiles it; 3.13 is as 3.12.
Python = Literal["running", "3.11", "3.12", "3.14"]


@dataclass(frozen=True)
class Scheme:
    """With a ``python``, fingerprints are 0.1.0's on that one. ``reached`` collects their definitions."""

    python: Python | None
    reached: list[Any] = field(default_factory=list)


# While one is set, no fingerprint is taken from a cache or put into one.
current_scheme: ContextVar[Scheme | None] = ContextVar("current_scheme", default=None)


@contextmanager
def computed_as(python: Python | None) -> Iterator[Scheme]:
    token = current_scheme.set(scheme := Scheme(python))
    try:
        yield scheme
    finally:
        current_scheme.reset(token)


def old_python() -> Python | None:
    return scheme.python if (scheme := current_scheme.get()) else None


def renewed(locked: Mapping[str, str], compute: Callable[[], Mapping[str, str]]) -> dict[str, str]:
    """The locked digests. Each that 0.1.0 would give today's code, on any Python, becomes today's digest."""
    digests, today = dict(locked), compute()
    for python in get_args(Python):
        if differing := [name for name in digests if name in today and digests[name] != today[name]]:
            with computed_as(python):
                old = compute()
            digests |= {name: today[name] for name in differing if digests[name] == old[name]}
    return digests


def is_standard(module_name: str) -> bool:
    """Whether the module is Python's own. Its name can't tell: only some versions have a ``chunk``."""
    package = module_name.partition(".")[0]
    if old_python() or package not in sys.stdlib_module_names:
        return package in sys.stdlib_module_names
    file: str | None = getattr(sys.modules.get(package), "__file__", None)
    if not file or not file.endswith(".py"):
        return True
    return os.path.realpath(file).startswith(os.path.realpath(sysconfig.get_path("stdlib")) + os.sep)
