"""Find a message's lines in the source, and change only those that differ."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from promptboard.capture.templates import HOLE, fixed_text
from promptboard.core.i18n import comma_list, tr
from promptboard.errors import UsageError
from promptboard.experiments.optimize.source.passages import Passage, Replacement

# The lines before and after a change by which it is found. A function may build the rest elsewhere.
_CONTEXTS = ((10**6, 10**6), (2, 2), (2, 0), (0, 2), (1, 0), (0, 1), (0, 0))


class NotWritten(UsageError):
    """A result was proved, but can't be put into the source."""

    code = "NOT_WRITTEN"


class PassageLines:
    """A passage of a file, by its lines."""

    def __init__(self, path: Path, passage: Passage) -> None:
        self.path, self.passage = path, passage

    @cached_property
    def lines(self) -> list[str]:
        return [each.removesuffix("\r") for each in self.passage.text.split("\n")]

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(len(each) + 1 for each in self.passage.text.split("\n"))]

    def end_of(self, line: int) -> int:
        return self.starts[line] + len(self.lines[line])

    def find(self, patterns: Sequence[re.Pattern[str]]) -> Iterator[int]:
        for start in range(len(self.lines) - len(patterns) + 1):
            if all(each.fullmatch(self.lines[start + at]) for at, each in enumerate(patterns)):
                yield start


def patch(
    places: Sequence[PassageLines], old: str, new: str, *, has_holes: bool = False
) -> dict[PassageLines, list[Replacement]]:
    """The replacements that turn ``old`` into ``new``. A hole keeps whatever the source has in its place."""
    before, after = old.rstrip().split("\n"), new.rstrip().split("\n")
    patterns = [_pattern(each, has_holes) for each in before]
    found: dict[PassageLines, list[Replacement]] = {}
    for kind, first, last, start, end in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if kind != "equal":
            place, window, shift = _locate(places, before, patterns, first, last)
            known = {line + shift: before[line] for line in window}
            hunk = _Hunk(place, first + shift, last + shift, known, has_holes)
            found.setdefault(place, []).extend(hunk.replacements(after[start:end]))
    return found


def _pattern(line: str, has_holes: bool) -> re.Pattern[str]:
    """White space may differ, as a docstring's is cleaned."""
    pieces = HOLE.split(line.strip())[::2] if has_holes else [line.strip()]
    spelled = (r"\s++".join(map(re.escape, re.split(r"\s+", each))) for each in pieces)
    return re.compile(r"[\s\ufeff]*+" + "(.*?)".join(spelled) + r"\s*+")


def _locate(
    places: Sequence[PassageLines],
    lines: Sequence[str],
    patterns: Sequence[re.Pattern[str]],
    first: int,
    last: int,
) -> tuple[PassageLines, range, int]:
    """The passage, the lines that were found in it, and what turns their numbers into its own."""
    for above, below in _CONTEXTS:
        window = range(max(first - above, 0), min(last + below, len(lines)))
        if not any(fixed_text(lines[each]) for each in window):
            continue
        wanted = patterns[window.start : window.stop]
        found = [(place, start) for place in places for start in place.find(wanted)]
        if len(found) == 1:
            return found[0][0], window, found[0][1] - window.start
        if found:
            files = comma_list(dict.fromkeys(place.path.name for place, _ in found))
            raise NotWritten(
                tr("the text to change is in {count} places, in {files}.", count=len(found), files=files)
            )
    quoted = next((each for each in lines[min(first, len(lines) - 1) :] if each.strip()), lines[0])
    raise NotWritten(
        tr('the lines at "{text}" were not found in one piece in the source.', text=quoted.strip()[:60])
    )


class _Hunk:
    """Lines of a passage that are to be replaced. ``known`` holds what is sent for some of its lines."""

    def __init__(
        self, place: PassageLines, first: int, last: int, known: Mapping[int, str], has_holes: bool
    ) -> None:
        self._place, self._first, self._last = place, first, last
        self._known, self._has_holes = known, has_holes

    def replacements(self, lines: Sequence[str]) -> list[Replacement]:
        place, first, last = self._place, self._first, self._last
        text = "\n".join(each and self._margin + each for each in lines)
        if first == 0:
            # The first line follows the opening quotes, or a byte order mark.
            start = len(place.lines[0]) - len(place.lines[0].lstrip("\ufeff"))
            text = self._margin_of(0) + text.removeprefix(self._margin)
        else:
            start = place.starts[first]
        if first < last and lines:
            return self._around_holes(start, place.end_of(last - 1), text)
        if self._holes() or (self._has_holes and HOLE.search(text)):
            raise NotWritten(tr("the change adds or removes a value that the code fills in."))
        if first:
            return [
                Replacement(place.end_of(first - 1), place.end_of(last - 1), f"\n{text}" if lines else "")
            ]
        if lines:
            return [Replacement(start, start + len(self._margin_of(0)), f"{text}\n{self._margin}")]
        end = (
            place.starts[last] + len(self._margin_of(last))
            if last < len(place.lines)
            else place.end_of(last - 1)
        )
        return [Replacement(start, end, self._margin_of(0))]

    def _around_holes(self, start: int, end: int, text: str) -> list[Replacement]:
        holes, parts = self._holes(), HOLE.split(text) if self._has_holes else [text]
        if [name for name, _, _ in holes] != parts[1::2]:
            raise NotWritten(tr("the change adds or removes a value that the code fills in."))
        edges = [start, *(edge for _, *span in holes for edge in span), end]
        pieces = map(Replacement, edges[::2], edges[1::2], parts[::2])
        return [each for each in pieces if each.text != self._place.passage.text[each.start : each.end]]

    def _holes(self) -> list[tuple[str, int, int]]:
        holes = []
        for line in range(self._first, self._last) if self._has_holes else ():
            found = _pattern(self._known[line], True).fullmatch(self._place.lines[line])
            assert found
            for number, name in enumerate(HOLE.findall(self._known[line]), 1):
                start, end = (self._place.starts[line] + each for each in found.span(number))
                holes.append((name, start, end))
        return holes

    @cached_property
    def _margin(self) -> str:
        """The indentation that the source has, and that is not sent."""
        for line, sent in self._known.items():
            if sent[:1].strip() and (line or self._margin_of(line)):
                return self._margin_of(line)
        return self._place.passage.margin

    def _margin_of(self, line: int) -> str:
        written, sent = self._place.lines[line].lstrip("\ufeff"), self._known.get(line, "")
        return written[: max(len(written) - len(written.lstrip()) - len(sent) + len(sent.lstrip()), 0)]
