"""Draws: named sets of replies. Two draws of one request get independent replies.

A reply is stored under its request and its repeat number, so each draw has a range of numbers to itself.
Changing a range would lose the replies that users have stored.
"""

from __future__ import annotations

from dataclasses import dataclass

MAX_REPEAT = 1000


@dataclass(frozen=True)
class Draw:
    """Replies from before ``since`` are not used, nor with ``fresh`` those from before the command."""

    repeats: range
    fresh: bool = False
    since: float = 0.0

    @classmethod
    def evaluation(cls, count: int, *, fresh: bool = False) -> Draw:
        """The replies of ``eval``, which other commands reuse."""
        return cls(range(1, 1 + count), fresh)

    @classmethod
    def retest(cls, count: int) -> Draw:
        """For a locked prompt. Its evaluation is a biased sample, as only a run that passed is locked."""
        return cls(range(MAX_REPEAT + 1, MAX_REPEAT + 1 + count))

    @classmethod
    def confirmation(cls, count: int) -> Draw:
        """To confirm a choice that was made on the evaluation's replies."""
        return cls(range(40 * MAX_REPEAT, 40 * MAX_REPEAT + count))

    @classmethod
    def recheck(cls, turn: int, count: int) -> Draw:
        """To ask the cases that fell again, in turns that are counted from 0."""
        first = (50 + turn) * MAX_REPEAT
        return cls(range(first, first + count))

    @classmethod
    def search(cls, step: int, count: int = 1) -> Draw:
        """New replies for a step of a search, counted from 0. It takes up ``count`` steps."""
        return cls(range(-1 - step, -1 - step - count, -1), fresh=True)
