"""A text as the stems of its content words, with its clauses and the scope of its negations."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

from promptboard.core.text.negation import negations
from promptboard.core.text.phrases import Token, tokens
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
_IRREGULAR = dict(
    pair.split(":")
    for pair in """sent:send gave:give given:give took:take taken:take made:make paid:pay told:tell said:say
    found:find got:get wrote:write written:write bought:buy sold:sell chose:choose chosen:choose ran:run
    kept:keep held:hold froze:freeze frozen:freeze shown:show built:build left:leave spoke:speak
    went:go brought:bring met:meet saw:see seen:see""".split()  # noqa: SIM905
)
_ENDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=..)(?:ie[sd]|ications?)$", "y"),
        (r"(?<=..[^su])s$", ""),
        (r"(?<=...)(?:ing|(?<!e)ed|ation)$|(?<=^us)(?:ed|ing)$", ""),
        (r"(?<=..)e$", ""),
        (r"(?<=...)iz$", "is"),
        (r"([a-z])\1$", r"\1"),
    ]
]


class Stem(NamedTuple):
    start: int
    end: int
    text: str
    negated: bool


def stem(word: str) -> str:
    """The same for check, checks, checked and checking."""
    word = _IRREGULAR.get(word, word)
    if word.isascii() and word.isalpha():
        for ending, replacement in _ENDINGS:
            word = ending.sub(replacement, word)
    return word


def is_han(word: str) -> bool:
    return bool(re.match(f"[{HAN}]", word))


def stems(text: str) -> list[Stem]:
    """With a ``BREAK`` between clauses. A negation is not a stem itself, but marks those that follow it."""
    marks = [Token(*span, "not") for span in negations(text)]
    marks = sorted([*marks, *(Token(*match.span(), BREAK) for match in _BREAKS.finditer(text))])
    edges = [each.start for each in marks]
    words = [
        each
        for each in tokens(text)
        if not (at := bisect_right(edges, each.start)) or marks[at - 1].end <= each.start
    ]
    found: list[Stem] = []
    reach = 0.0
    for start, end, word, is_mark in sorted([*((*m, True) for m in marks), *((*w, False) for w in words)]):
        if is_mark or word in _ANDS:
            reach = _REACH if word == "not" else 0
            if word == BREAK and found and found[-1].text != BREAK:
                found.append(Stem(start, end, BREAK, False))
        elif word not in _FUNCTION_WORDS and word[-1].isalnum():
            found.append(Stem(start, end, stem(word), reach > 0))
            reach -= 0.5 if is_han(word) else 1
    return found[:-1] if found and found[-1].text == BREAK else found
