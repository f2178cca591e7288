"""What the readers of words, amounts and dates give."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

# What joins the two ends of a range.
RANGE = r" ?(?:[-~〜–—]{1,2}|到|至|to) ?"


class Kind(Enum):
    WORD = auto()
    NUMBER = auto()
    UNIT = auto()
    DATE = auto()
    TIME = auto()
    PHONE = auto()


class Token(NamedTuple):
    """A word, a Chinese character, a mark or a value, with ``text`` in normal form.

    ``also`` is what else it counts as, when it is searched: a date counts as that date without its year.
    """

    start: int
    end: int
    text: str
    kind: Kind = Kind.WORD
    also: frozenset[str] = frozenset()
