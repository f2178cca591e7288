"""Compare a request's lines with recorded ones, apart from the clock and what differs in every run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from promptboard.capture.clock import CLOCK, TimeShift
from promptboard.core.sequences import common_ends

# In a recorded line: any one word, such as an id, and any text. Neither reaches past its line.
ANY_WORD, ANY_TEXT = "⟦word⟧", "⟦text⟧"
WORD = re.compile(r"([A-Za-z0-9_+/=-]+(?:[.:][A-Za-z0-9_+/=-]+)*)")
_HOLE = re.compile(f"({ANY_WORD}|{ANY_TEXT})")

# So much of the text before a date is looked for in the source.
_CONTEXT = 8
_MAX_RESOLVED = 200


def with_holes(first: Sequence[str], second: Sequence[str]) -> list[str] | None:
    """The lines of two runs, with a hole where they differ. None if their numbers differ."""
    return list(map(_with_holes, first, second)) if len(first) == len(second) else None


def _with_holes(first: str, second: str) -> str:
    if first == second:
        return first
    one, other = WORD.split(first), WORD.split(second)
    if one[::2] == other[::2]:
        return "".join(a if a == b else ANY_WORD for a, b in zip(one, other, strict=True))
    start, length = common_ends(one, other)
    end = "".join(one[len(one) - length :])
    return "".join(one[:start]) + ANY_TEXT + ("" if CLOCK.search(end) else end)


@dataclass(frozen=True)
class LineMatcher:
    """``edited`` is the text of the files that changed. A date that is written there is not the clock's."""

    shift: TimeShift
    edited: str = ""

    def same(self, recorded: Sequence[str], lines: Sequence[str]) -> bool:
        return len(recorded) == len(lines) and all(map(self._same_line, recorded, lines))

    def resolve(self, recorded: Sequence[str], lines: Sequence[str]) -> list[str]:
        """The recorded lines as they would read today, so that a diff shows only what really changed."""
        kept, known = set(lines), set(recorded)
        others = [each for each in lines if each not in known][:_MAX_RESOLVED]
        return [
            old if old in kept else next((new for new in others if self._same_line(old, new)), old)
            for old in recorded
        ]

    def _same_line(self, recorded: str, line: str) -> bool:
        if recorded == line:
            return True
        at = 0
        for index, piece in enumerate(pieces := _HOLE.split(recorded)):
            if piece == ANY_TEXT:
                return line[at:].endswith("".join(pieces[index + 1 :]))
            if piece == ANY_WORD:
                at = word.end() if (word := WORD.match(line, at)) else -1
            else:
                at = self._after_text(piece, line, at)
            if at < 0:
                return False
        return at == len(line)

    def _after_text(self, text: str, line: str, at: int) -> int:
        """Where ``text`` ends in the line if it starts ``at``, or else -1."""
        done = 0
        for old in CLOCK.finditer(text):
            if not line.startswith(text[done : old.start()], at):
                return -1
            new = CLOCK.match(line, at + old.start() - done)
            if not new or (new[0] != old[0] and not self._moved_with_clock(old, new)):
                return -1
            done, at = old.end(), new.end()
        return at + len(text) - done if line.startswith(text[done:], at) else -1

    def _moved_with_clock(self, old: re.Match[str], new: re.Match[str]) -> bool:
        return self.shift.explains(old, new) and not _is_written(new, self.edited)


def _is_written(found: re.Match[str], text: str) -> bool:
    before = found.string[max(0, found.start() - _CONTEXT) : found.end()].lstrip()
    return before != found[0] and before in text
