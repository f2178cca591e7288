"""A text as the stems of its content words, with its clauses and the scope of its negations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.inflections import is_verb, lemma
from promptboard.core.text.negation import condition_ends, negations
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import segments
from promptboard.core.text.tokens import literal_tokens, tokens
from promptboard.core.text.values import Kind, Token
from promptboard.core.text.words import HAN, STOPWORDS

BREAK = "|"
# How many content words a negation reaches. A Chinese character counts as half a word.
_REACH = 5

_BREAKS = re.compile(
    r"(?i:\b(?:but|then|so|because|however|although|please|until|unless)\b)|\n|[.,:](?!\d)"
    r"|[;!?—，。；：！？]|但是?|不过|所以|因此|因为|然后|(?<![申邀聘])请(?![求假])"
)
_ANDS = frozenset(["and", "并", "且", "而"])
_FUNCTION_WORDS = STOPWORDS | frozenset("的了地得着过您你我们已") | {"s", "ve", "ll", "re", "m", "d", "any"}
_ACTION = re.compile(r"([a-z]{4,}?)(?:ic)?ation")


class Stem(NamedTuple):
    """``also`` is what else a value counts as, as in ``Token``."""

    start: int
    end: int
    text: str
    negated: bool
    also: frozenset[str] = frozenset()


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The same for verify, verified, verifying and verification, and for British and American spelling."""
    word = lemma(word)
    if action := _ACTION.fullmatch(word):
        root = word.removesuffix("ation")
        verbs = (f"{action[1]}y", f"{root}ate", f"{root}e", root, root[:-1] if root.endswith("ll") else root)
        word = next(filter(is_verb, verbs), word)
    return re.sub(r"(?<=...)ize$", "ise", word)


def is_han(word: str) -> bool:
    return bool(re.match(f"[{HAN}]", word))


def compounds(phrase: str) -> tuple[str, ...]:
    """Its nouns and verbs that hold a character which is a particle elsewhere: 地址, 过期, 合并."""
    found = []
    for word in [] if phrase.isascii() else segments(simplified(phrase)):
        # The last character of 看过 is a particle here too.
        own = word.text.rstrip("了着过") if word.tag.startswith("v") else word.text
        if word.tag[0] in "ntpv" and len(own) > 1 and (_FUNCTION_WORDS | _ANDS).intersection(own):
            found.append(own)
    return tuple(found)


def stems(text: str, whole: Sequence[str] = (), *, by_value: bool = True) -> list[Stem]:
    """With a ``BREAK`` between clauses. A negation is not a stem itself, but marks those that follow it.

    The words in ``whole`` keep all their characters. Without ``by_value``, a date or a unit is plain words.
    """
    matches = (each for word in whole for each in re.finditer(re.escape(word), simplified(text)))
    kept = {at for each in matches for at in range(*each.span())}
    found: list[Stem] = []
    reach = 0.0
    for token, is_mark in _words_and_marks(text, tokens(text) if by_value else literal_tokens(text)):
        start, end, word = token.start, token.end, token.text
        if is_mark or (word in _ANDS and start not in kept):
            reach = _REACH if word == "not" else 0
            if word == BREAK and found and found[-1].text != BREAK:
                found.append(Stem(start, end, BREAK, False))
        elif (
            token.kind is not Kind.WORD
            or start in kept
            or (word not in _FUNCTION_WORDS and word[-1].isalnum())
        ):
            found.append(Stem(start, end, stem(word), reach > 0, token.also))
            reach -= 0.5 if is_han(word) else 1
    return found[:-1] if found and found[-1].text == BREAK else found


def _words_and_marks(text: str, found: Sequence[Token]) -> list[tuple[Token, bool]]:
    """In order, each with whether it is a negation or a break."""
    text = simplified(text)
    marks = [Token(*span, "not") for span in negations(text)]
    marks += [Token(at, at, "and") for at in condition_ends(text)]
    marks += [Token(*match.span(), BREAK) for match in _BREAKS.finditer(text)]
    # The comma of "June 15, 2026" ends no clause.
    in_values = {at for each in found if each.kind is not Kind.WORD for at in range(each.start, each.end)}
    marks = [each for each in marks if each.start not in in_values]
    in_marks = {at for each in marks for at in range(each.start, each.end)}
    words = [(each, False) for each in found if each.start not in in_marks]
    return sorted([*((each, True) for each in marks), *words], key=lambda each: each[0].start)
