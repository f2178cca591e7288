"""The text that a kind of perturbation works on."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random

from promptboard.core.text.negation import negations
from promptboard.core.text.scripts import simplified, traditional
from promptboard.core.text.words import is_chinese, sentences
from promptboard.datasets.perturbations.facts import Amount, TextRange, amounts, facts, literals
from promptboard.datasets.perturbations.terms import (
    Term,
    chinese_words,
    fixed_terms,
    keys_in,
    lost_words,
    possible_words,
    terms,
)

# The text from a start to an end, and what takes its place.
Edit = tuple[int, int, str]


class EditableText:
    """An input, with the places that no edit may touch.

    ``synonyms`` is the user's word list. ``answer`` is what a right reply repeats, so its words stay.
    """

    def __init__(self, value: str, synonyms: Mapping[str, Sequence[str]], answer: str = "") -> None:
        self.value, self.synonyms, self.chinese = value, synonyms, is_chinese(value)
        self.simplified, self.answer = simplified(value), answer
        self.amounts: list[Amount] = amounts(value)
        self._literal = self._mask(literals(value))
        self._words = chinese_words(value)
        self._fixed = self._mask(fixed_terms(self.simplified, self.amounts, self._words))
        self._meaning = self._mask(
            [*((each.start, each.stop) for each in self.amounts), *negations(self.simplified)]
        )

    @cached_property
    def facts(self) -> Counter[object]:
        return facts(self.value)

    @cached_property
    def terms(self) -> list[Term]:
        """The content words that may be edited."""
        return [each for each in terms(self.value) if self.can_reword(each.start, each.end)]

    @cached_property
    def possible_words(self) -> dict[TextRange, str]:
        """By place, the words that the segmenter may have parted."""
        return {(each.start, each.end): each.key for each in possible_words(self.value)}

    @cached_property
    def repeated_terms(self) -> list[Term]:
        """The words that the answer repeats."""
        if not self.answer:
            return []
        found = terms(self.value, wide=True)
        absent, keys = lost_words((each.key for each in found), self.answer), keys_in(self.answer)
        return [e for e in found if e.key not in absent or keys & keys_in(e.key, keys)]

    @cached_property
    def _repeated(self) -> bytearray:
        return self._mask((each.start, each.end) for each in self.repeated_terms)

    def can_reword(self, start: int, end: int) -> bool:
        return self.is_editable(start, end) and 1 not in self._repeated[start:end]

    @cached_property
    def _own_forms(self) -> dict[str, str]:
        """By simplified character, the one that the text writes. Empty unless it is mostly traditional."""
        changed = sum(map(str.__ne__, self.value, self.simplified))
        if not changed or changed < sum(map(str.__ne__, self.value, traditional(self.value))):
            return {}
        return dict(zip(self.simplified, self.value, strict=True))

    def in_own_script(self, new: str) -> str:
        forms = self._own_forms
        return "".join(map(forms.get, new, traditional(new))) if forms else new

    @cached_property
    def _inside_words(self) -> bytearray:
        return self._mask((each.start + 1, each.end) for each in self._words if not each.text.isascii())

    def cuts_a_word(self, start: int, end: int) -> bool:
        """Whether either end is inside a Chinese word."""
        return 1 in self._inside_words[start : start + 1] + self._inside_words[end : end + 1]

    def overlaps_fixed_term(self, start: int, end: int) -> bool:
        return 1 in self._fixed[start:end]

    def overlaps_literal(self, start: int, end: int) -> bool:
        return 1 in self._literal[start:end]

    def is_editable(self, start: int, end: int) -> bool:
        return not any(1 in mask[start:end] for mask in (self._literal, self._fixed, self._meaning))

    def find(self, pattern: str | re.Pattern[str]) -> list[re.Match[str]]:
        """The matches that cut no word, and touch no literal, fixed term, amount or negation."""
        matches = re.finditer(pattern, self.simplified)
        return [
            each for each in matches if self.is_editable(*each.span()) and not self.cuts_a_word(*each.span())
        ]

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
                pieces += [self.value[done:start], self.in_own_script(new)]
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
