"""Finds the maths in a sentence: "so she pays 3 pens × $2 = $6 in all" claims that 3 × 2 = 6."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from sympy import Expr

from homework.maths.expressions import parse
from homework.maths.tokens import Token
from homework.maths.units import unit

OPERATORS = ("+", "-", "*", "/", "÷", "^", "±", "⋯")
# After one of these, an expression is only a part of what is being worked out.
PART = re.compile(r"(?:of|than|times|by|from|at|each)$|.*[的乘除加减比]$", re.I)
JOINS = re.compile(
    r"(?:and|or|so|then|because|since|but|which|where|when|if)$|或|且|所以|因为|则|即|得", re.I
)


@dataclass(frozen=True)
class Side:
    """A run of maths with the words left out."""

    tokens: tuple[Token, ...] = ()
    words: tuple[str, ...] = ()  # those inside it and after it
    vague: bool = False
    labelled: bool = False  # a word leads into it, as in "Day 1"

    @cached_property
    def value(self) -> Expr | None:
        return parse(self.tokens)

    @property
    def texts(self) -> list[str]:
        return [token.text for token in self.tokens]

    @property
    def units(self) -> set[str]:
        return {name for word in self.words if (name := unit(word))}

    @property
    def is_name(self) -> bool:
        return [token.kind for token in self.tokens] == ["letter"]

    @property
    def is_plain(self) -> bool:
        """A number with nothing left to work out, such as -3, 2/5, 40% or 2√3."""
        shape = "".join("n" if token.kind == "number" else token.text for token in self.tokens)
        shape = re.sub("[()]", "", shape)
        return bool(shape and re.fullmatch(r"[-+]?(?:n%|n?(?:√n|π)?(?:/n)?|-?n[-+]n?√n(?:/n)?)", shape))


@dataclass(frozen=True)
class Claim:
    left: Side
    relation: str
    right: Side
    continues: bool  # its left side is the right side of the claim before
    goes_on: bool  # its right side is the left side of the claim after
    branch: int = 0  # 1 or 2 for the two readings of ±

    @property
    def has_unknowns(self) -> bool:
        return any(token.kind == "letter" for token in self.left.tokens + self.right.tokens)


def claims_in(tokens: list[Token]) -> list[Claim]:
    if not any(token.text == "±" for token in tokens):
        return _claims(tokens)
    readings = [[replace(t, text=sign) if t.text == "±" else t for t in tokens] for sign in "+-"]
    return [replace(c, branch=n) for n, reading in enumerate(readings, 1) for c in _claims(reading)]


def _claims(tokens: list[Token]) -> list[Claim]:
    cuts = [-1, *(i for i, token in enumerate(tokens) if token.kind == "relation"), len(tokens)]
    parts = [sides_in(tokens[start + 1 : end]) for start, end in pairwise(cuts)]
    return [
        Claim(
            left[-1],
            tokens[cuts[n + 1]].text,
            right[0],
            continues=n > 0 and len(left) == 1,
            goes_on=n + 2 < len(parts) and len(right) == 1,
        )
        for n, (left, right) in enumerate(pairwise(parts))
    ]


def sides_in(tokens: list[Token]) -> list[Side]:
    """Every run of maths in order. The first and the last are empty if punctuation is all that is there."""
    sides: list[Side] = []
    run: list[Token] = []
    words: list[Token] = []
    vague = labelled = False

    def close(next_is_vague: bool) -> None:
        nonlocal vague
        kept = _balanced(run)
        unclear = vague or any(token.vague for token in run + words)
        sides.append(Side(tuple(kept), tuple(word.text for word in words), unclear, labelled))
        run.clear()
        words.clear()
        vague = next_is_vague

    before = Token("stop", "")
    for token, after in pairwise([*_without_asides(tokens), before]):
        after_word = before.kind == "word"
        operand = token.kind in ("number", "letter") or token.text in ("(", "√", "π")
        waiting = bool(run) and run[-1].text in (*OPERATORS, "(")
        if token.kind == "stop":
            vague |= token.vague
            close(token.vague)
        elif token.kind == "word":
            if run and not waiting and JOINS.match(token.text):
                close(False)
            words.append(token)
        elif run and not waiting and operand and (after_word or (token.kind == before.kind == "number")):
            # "$5 + $3 for 2 days + $4": the run that starts at 2 is not the whole sum.
            broken = any(t.text in OPERATORS for t in run) or not after_word
            plain_words = [word for word in words if word.text not in "$€£¥"]
            money = [before] if after_word and before.text in "$€£¥" else []
            words[:] = words[: len(words) - len(money)]
            vague |= not after_word
            compound = len(plain_words) == 1 and bool(unit(plain_words[0].text))  # 2 hours 30 minutes
            vague |= compound
            close(
                broken
                or compound
                or bool(plain_words and (PART.match(plain_words[-1].text) or plain_words[-1].vague))
            )
            run.append(token)
            words.extend(money)
        else:
            if not run and words:
                plain_words = [word for word in words if word.text not in "$€£¥"]
                # In "the rest - 3" and "half of 3 + 5", the words are a part of the sum.
                negative = (
                    token.text == "-" and not after.spaced and (token.spaced or not before.text.isascii())
                )
                vague |= bool(plain_words) and (
                    (token.text in OPERATORS and not negative) or any(word.vague for word in plain_words[-3:])
                )
                words[:] = [before] if before.text in "$€£¥" else []
            vague |= waiting and after_word and (not operand or before.text not in "$€£¥")
            run.append(token)
        labelled = after_word if len(run) == 1 and run[0] is token else labelled
        before = token
    close(False)
    return sides


def _without_asides(tokens: list[Token]) -> list[Token]:
    """Without the brackets of "12 (apples)", the stroke of "miles/hour" and notes like "(divide by 2)"."""
    shape = "".join(
        "w" if t.kind == "word" and t.text not in "$€£¥" else t.text if t.text in ("(", ")", "/") else "."
        for t in tokens
    )
    dropped = {i for m in re.finditer(r"\(w[w/]*\)", shape) for i in (m.start(), m.end() - 1)}
    dropped |= {i for m in re.finditer(r"\(w[^()]*\)", shape) if "." in m[0] for i in range(*m.span())}
    dropped |= {m.start() for m in re.finditer("/w", shape)}
    return [token for index, token in enumerate(tokens) if index not in dropped]


def _balanced(run: list[Token]) -> list[Token]:
    """Without the half of a bracket that belongs to the sentence, as in "(since 3 + 4 = 7)"."""
    extra = sum((token.text == "(") - (token.text == ")") for token in run)
    if extra > 0 and run[-1].text == "(":
        return run[:-1]
    if extra == 1 and run[0].text == "(":
        return [replace(token, vague=True) for token in run[1:]]
    if extra == -1 and run[-1].text == ")":
        return [replace(token, vague=len(run) > 2) for token in run[:-1]]
    return run
