"""The text that a kind of perturbation works on."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random

from promptboard.core.text.negation import negations
from promptboard.core.text.words import is_chinese, sentences
from promptboard.datasets.perturbations.facts import Amount, TextRange, amounts, facts, literals

# The text from a start to an end, and what takes its place.
Edit = tuple[int, int, str]


class EditableText:
    """An input, with the places that no edit may touch. ``synonyms`` is the user's word list."""

    def __init__(self, value: str, synonyms: Mapping[str, Sequence[str]]) -> None:
        self.value, self.synonyms, self.chinese = value, synonyms, is_chinese(value)
        self.amounts: list[Amount] = amounts(value)
        self._literal = self._mask(literals(value))
        self._meaning = self._mask([*((each.start, each.stop) for each in self.amounts), *negations(value)])

    @cached_property
    def facts(self) -> object:
        return facts(self.value)

    def overlaps_literal(self, start: int, end: int) -> bool:
        return 1 in self._literal[start:end]

    def is_editable(self, start: int, end: int) -> bool:
        return not self.overlaps_literal(start, end) and 1 not in self._meaning[start:end]

    def find(self, pattern: str | re.Pattern[str]) -> list[re.Match[str]]:
        """The matches that touch no literal, amount or negation."""
        return [match for match in re.finditer(pattern, self.value) if self.is_editable(*match.span())]

    def sentence_ranges(self) -> Iterator[TextRange]:
        end = 0
        for sentence in sentences(self.value):
            start = self.value.index(sentence, end)
            end = start + len(sentence)
            yield start, end

    def apply(self, edits: Iterable[Edit]) -> str:
        """The edited text. Of two edits that overlap, only the first is applied."""
        pieces, done = [], 0
        for start, end, new in sorted(edits):
            if start >= done:
                pieces += [self.value[done:start], new]
                done = end
        return "".join(pieces) + self.value[done:]

    def _mask(self, spans: Iterable[TextRange]) -> bytearray:
        marks = bytearray(len(self.value))
        for start, end in spans:
            marks[start:end] = b"\1" * (end - start)
        return marks


# Returns the text unchanged if its kind doesn't apply to it.
Rewrite = Callable[[EditableText, Random], str]


def match_case(old: str, new: str) -> str:
    return new[:1].upper() + new[1:] if old[:1].isupper() and not old.isupper() else new
