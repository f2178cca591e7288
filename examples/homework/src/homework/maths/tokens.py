"""Cuts a line of writing into numbers, letters, signs and words."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from homework.maths.notation import normalise
from homework.maths.units import Unit, factors, units_of

Kind = Literal["number", "letter", "sign", "relation", "word", "stop", "odd"]
CURRENCY = ("$", "€", "£", "¥")
OPERATORS = ("+", "-", "*", "/", "÷", "^", "±", "⋯", ":")
OPENING = ("(", "[", "{")
CLOSING = (")", "]", "}")
ROOTS = {"√": 2, "∛": 3, "∜": 4}

PATTERN = re.compile(
    r"""(?P<space>\ *)(?:
        (?P<number>(?<![\^/√\d])\d+[ 又]\d{1,3}/\d{1,3}(?![\d.]\d|\d)
          | [1-9]\d{0,2}(?:(?:,\d{3})+|(?:\ \d{3})+(?!/))(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![a-z.])\.\d+)
      | (?P<letter>∠\ ?(?:[a-z]{1,3}|\d) | [a-z]_\d | [a-zα-ορ-ωΔ](?![a-z]))
      | (?P<word>[a-z]+[²³]? | [\u4e00-\u9fff]+[²³]? | [$€£¥¢°※&])
      | (?P<sign>[-+*/÷^()\[\]{}%√∛∜π±⋯|∞]) | (?P<relation>[=≈<>≤≥≠])
      | (?P<stop>_+ | [,;:.?"'“”‘#`∈∪] | (?<!\d)!) | (?P<odd>\S))""",
    re.I | re.X | re.A,
)
SHORT_WORDS = re.compile("a[mnst]|b[ey]|[dgnst]o|[hmw]e|i[fnst]|o[fknr]|my|up|us|[ap]m|and|any|are|day|the")
FUNCTIONS = re.compile("sin|cos|tan|log|lg|ln|exp|abs|lim")


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    spaces: int = 0  # before it

    @property
    def starts_operand(self) -> bool:
        return self.kind in ("number", "letter") or self.text in (*OPENING, *ROOTS, "π")

    @property
    def ends_operand(self) -> bool:
        return self.kind in ("number", "letter") or self.text in (*CLOSING, "%", "π")


EDGE = Token("stop", "", spaces=1)


def tokenize(text: str, letters: frozenset[str] = frozenset()) -> list[Token]:
    """``letters`` are the unknowns in use, which tell the product "ab" from a word, and 5m from 5 metres."""
    text = normalise(text)
    if "m" not in letters:
        text = re.sub(r"(?<=[\d (])m\^([23])(?!\d)", lambda unit: "m" + "²³"[int(unit[1]) - 2], text)
    raw = [
        Token(match.lastgroup, match[match.lastgroup].replace("∠ ", "∠"), len(match["space"]))  # type: ignore[arg-type,index]
        for match in PATTERN.finditer(text)
    ]
    padded = [EDGE, *raw, EDGE, EDGE]
    return [token for at in range(len(raw)) for token in _in_context(padded[at : at + 4], letters)]


def letters_in(text: str) -> frozenset[str]:
    found = {token.text for line in text.splitlines() for token in tokenize(line) if token.kind == "letter"}
    for pair in re.findall(r"(?<![A-Za-z])([a-z]) ?[-−+] ?[\d.]*([a-z])(?![A-Za-z])", text):
        if not factors(*map(units_of, pair)):  # 3s + 2t, unlike 3m + 2m
            found.update(pair)
    return frozenset(found)


def units_in(text: str) -> set[Unit]:
    words = [token.text for token in tokenize(text) if token.kind == "word"]
    starts = [word[at:] for word in words for at in range(1 if word.isascii() else len(word))]
    return {unit for start in starts for unit in units_of(start)}


def _in_context(window: list[Token], letters: frozenset[str]) -> list[Token]:
    before, token, after, then = window
    if token.kind == "letter":
        return [_letter(before, token, after, then, letters)]
    if token.kind == "word":
        return _word(before, token, after, letters)
    if token.text == ":" and before.kind == after.kind == "number" and not token.spaces + after.spaces:
        return [replace(token, kind="sign")]  # a ratio, or a time of day
    return [token]


def _word(before: Token, token: Token, after: Token, letters: frozenset[str]) -> list[Token]:
    text = token.text
    if FUNCTIONS.fullmatch(text):
        return [replace(token, kind="odd")]
    if not text.isascii() or not text.isalpha() or len(text) > 3:
        return [token]
    if text.isupper() and len(text) == 2 and not set(text.lower()) <= letters and after.kind != "word":
        return [replace(token, kind="letter")]  # the length AB
    glued = before.kind == "number" and not token.spaces
    in_formula = glued or any(t.kind in ("sign", "relation") and t.text not in "()" for t in (before, after))
    if set(text) <= letters or set(text.lower()) <= letters:
        is_operand = any(t.text in "+-*/^=" and t.text for t in (before, after)) and not token.spaces
        product = not SHORT_WORDS.fullmatch(text.lower()) or glued or is_operand
        product = product and (in_formula or len(text) == 2 or (after.text == "(" and not after.spaces))
    else:
        product = len(text) == 2 and (glued or after.text == "^") and not units_of(text)
        product = product and not SHORT_WORDS.fullmatch(text)
    if not product:
        return [token]
    names = text if set(text) <= letters else text.lower()
    return [Token("letter", name, 0 if at else token.spaces) for at, name in enumerate(names)]


def _letter(before: Token, token: Token, after: Token, then: Token, letters: frozenset[str]) -> Token:
    """A lone letter is an unknown, a times sign, a unit or an English word."""
    text = token.text
    known = text in letters
    if text in "xX" and not known and (before.ends_operand or before.kind == "word"):
        spaced = token.spaces and after.spaces
        negative = after.text == "-" and spaced and not then.spaces
        bracket = after.text == "(" and (spaced or then.kind == "number") and before.kind != "word"
        if after.kind == "number" or after.text in (*CURRENCY, *ROOTS, "π") or negative or bracket:
            return Token("sign", "*", token.spaces)
    if text in "fgh" and after.text == "(" and not after.spaces and not before.ends_operand:
        return replace(token, kind="odd")
    english = text in "aAIi" and after.kind in ("word", "number") and after.spaces and after.text.isascii()
    if english and before.kind not in ("sign", "relation") and (token.spaces or not before.ends_operand):
        return token if known and after.text in ("and", "or", "is", "when") else replace(token, kind="word")
    bracketed = before.text == "(" and after.text == ")"
    if units_of(text) and not known and (before.ends_operand or before.text == "/" or bracketed):
        return replace(token, kind="word")
    return token
