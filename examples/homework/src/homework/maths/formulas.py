"""Finds the maths in a sentence: "so she pays 3 pens × $2 = $6 in all" holds the formula 3 × 2 = 6."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from sympy import Expr

from homework import deadline
from homework.maths.algebra import value
from homework.maths.syntax import MAX_TOKENS, Node, Reading, readings
from homework.maths.tokens import CLOSING, CURRENCY, EDGE, OPENING, OPERATORS, Token
from homework.maths.units import Unit, units_of

# Words that end one formula and start the next.
CONNECTIVE = re.compile(
    r"(?:and|or|so|then|because|since|but|which|where|when|if|gives?|gets?|hence|therefore|thus|&|※)$"
    r"|.*(?:或|且|所以|因为|则|即|得|故|代入|答|解|原式)|^[和与时]$",
    re.I,
)
# After one of these, an expression is only a part of what is being worked out.
PART = re.compile(r"(?:of|than|times|by|from|at|each)$|.*[的乘除加减比]$", re.I)
# Words that change the number beside them.
SCALING = re.compile(
    "(?:half|twice|double|triple|dozen|hundred|thousand|[mb]illion|[ap]m|k)s?$|[万亿倍折半]|.*(?:一半|倍)$",
    re.I,
)


@dataclass(frozen=True)
class Side:
    """An expression, with the words left out."""

    tokens: tuple[Token, ...] = ()
    words: tuple[str, ...] = ()  # those inside it and after it
    lead: tuple[str, ...] = ()  # those before it in its clause
    vague: bool = False  # words may be a part of the sum, so a mismatch proves nothing
    given: Node | None = None  # the question's expression, where "= ..." goes on from it

    @cached_property
    def readings(self) -> list[Reading]:
        return [Reading(self.given, loose=False)] if self.given else readings(self.tokens)

    @property
    def is_empty(self) -> bool:
        return not self.tokens and not self.given

    @property
    def is_wordless(self) -> bool:
        return all(CONNECTIVE.match(word) for word in self.lead + self.words)

    @property
    def usual(self) -> list[Node]:
        return [reading.node for reading in self.readings if not reading.loose]

    @property
    def node(self) -> Node | None:
        return next(iter(self.usual), None)

    @cached_property
    def value(self) -> Expr | None:
        return value(self.node) if self.node else None

    @cached_property
    def part_values(self) -> list[Expr]:
        """Of the whole and of every part of it that has one."""
        values = map(value, self.node.walk()) if self.node else []
        return [each for each in values if each is not None]

    @property
    def letters(self) -> frozenset[str]:
        return self.node.letters if self.node else frozenset()

    @property
    def texts(self) -> list[str]:
        return [token.text for token in self.tokens]

    @property
    def units(self) -> set[Unit]:
        """Those that come first among its words: "5 pens a day" is not a time."""
        currency = [word for word in self.words if word in CURRENCY]
        return units_of((currency or self.words or ("",))[0])

    @property
    def name(self) -> str | None:
        """The letter, if it is nothing else."""
        return self.node.text if self.node and self.node.op == "letter" else None

    @property
    def is_plain(self) -> bool:
        """A number with nothing left to work out, such as -3, 2/5 or 40%."""
        shape = "".join("0" if token.kind == "number" else token.text for token in self.tokens)
        return bool(re.fullmatch(r"[-+]?(?:0%|0(?:/0)?)", re.sub("[()]", "", shape)))


@dataclass(frozen=True)
class Formula:
    """One expression, or a chain such as a = b < c."""

    sides: tuple[Side, ...]
    relations: tuple[str, ...] = ()
    joint: str = ""  # the words and punctuation since the formula before
    branch: bool = False  # one of the two that a ± stands for

    @property
    def links(self) -> list[tuple[Side, str, Side]]:
        return [
            (a, relation, b) for (a, b), relation in zip(pairwise(self.sides), self.relations, strict=True)
        ]

    @property
    def is_inequality(self) -> bool:
        return any(relation not in "=≈" for relation in self.relations)

    @property
    def letters(self) -> frozenset[str]:
        return frozenset().union(*(side.letters for side in self.sides))


@dataclass
class _Run:
    """A side while it is being collected."""

    tokens: list[Token] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    lead: list[str] = field(default_factory=list)
    vague: bool = False

    def add_words(self, words: list[str]) -> None:
        (self.words if self.tokens else self.lead).extend(words)

    def side(self) -> Side:
        tokens = _balanced(self.tokens)
        if not any(token.kind in ("number", "letter", "odd") or token.text in "π∞" for token in tokens):
            tokens = []
        scaled = any(SCALING.match(word) for word in self.words[:1] + self.lead[-2:])
        is_name = [token.kind for token in tokens] == ["letter"]
        vague = (self.vague or scaled or ":" in (token.text for token in tokens)) and not is_name
        tokens = [replace(token, text="÷") if token.text == ":" else token for token in tokens]
        return Side(tuple(tokens), tuple(self.words), tuple(self.lead), vague)


def formulas_in(tokens: list[Token], *, at_spaces: bool = False) -> list[Formula]:
    """With ``at_spaces``, a space may part two formulas, as in "x=3 y=2", and a colon is never a ratio."""
    tokens = [replace(t, kind="stop") if at_spaces and t.text == ":" else t for t in _without_asides(tokens)]
    formulas: list[Formula] = []
    sides: list[Side] = []
    relations: list[str] = []
    run, joint = _Run(), ""

    def close(lead: list[str], *, vague: bool = False) -> None:
        nonlocal run, joint
        if (side := run.side()).tokens or relations:
            formulas.append(Formula((*sides, side), tuple(relations), joint))
            joint = ""
        sides.clear()
        relations.clear()
        run = _Run(lead=lead, vague=vague)

    pending: list[str] = []  # the words since the last symbol
    for at, token in enumerate(tokens):
        deadline.check()
        after = tokens[at + 1] if at + 1 < len(tokens) else EDGE
        words = [word for word in pending if word not in CURRENCY]
        ended = bool(run.tokens) and (run.tokens[-1].ends_operand or _closes_bars(run.tokens))
        if token.kind == "stop" or (token.kind == "word" and CONNECTIVE.match(token.text)):
            run.add_words([*pending, token.text] if token.kind == "word" else pending)
            decimal = token.text == "," and ended and after.kind == "number" and not after.spaces
            decimal = decimal and run.tokens[-1].kind == "number"
            run.vague |= decimal
            close([token.text] if token.kind == "word" else [], vague=decimal)
            joint += " ".join([*pending, token.text]) + " "
            pending = []
            continue
        if token.kind == "word":
            pending.append(token.text)
            continue
        money = pending[-1:] if pending and pending[-1] in CURRENCY else []
        negative = (
            token.text == "-" and not after.spaces and bool(words) and (token.spaces or len(words[-1]) > 2)
        )
        starts = token.starts_operand or negative or (token.text in "|±" and (words or token.spaces))
        if token.kind == "relation":
            run.add_words(pending)
            sides.append(run.side())
            relations.append(token.text)
            run = _Run()
        elif (
            ended
            and starts
            and (words or _stands_apart(run, relations, tokens[at : at + MAX_TOKENS], at_spaces))
        ):
            # In "$5 + $3 for 2 days + $4", the run that starts at 2 is not the whole sum.
            broken = bool(words) and not relations and any(t.text in OPERATORS for t in run.tokens[1:])
            compound = (
                len(words) == 1 and bool(units_of(words[0])) and len(words[0]) < 8
            )  # 2 hours 30 minutes
            run.words += words
            run.vague |= compound and token.kind == "number"
            close(words, vague=broken or run.vague or bool(words and PART.match(words[-1])))
            joint += " ".join(words)
            run.tokens, run.words = [token], money
        else:
            if run.tokens:
                run.vague |= bool(words) and not ended  # 3 + half of 4
                run.words += pending
            else:
                # In "the rest - 3", and after "=" in "half of 3 + 5", the words are a part of the sum.
                operates = token.text in OPERATORS and not (token.text in "-±" and not after.spaces)
                run.vague |= bool(words) and (operates or bool(relations) or bool(PART.match(words[-1])))
                run.lead, run.words = run.lead + words, money
                joint += "" if relations else " ".join(words)
            run.tokens.append(token)
        pending = []
    run.add_words(pending)
    close([])
    return [branch for formula in formulas for branch in _branches(formula)]


def _closes_bars(run: list[Token]) -> bool:
    return run[-1].text == "|" and sum(token.text == "|" for token in run) % 2 == 0


def _stands_apart(run: _Run, relations: list[str], rest: list[Token], at_spaces: bool) -> bool:
    token, last = rest[0], run.tokens[-1]
    if token.kind == last.kind == "number":
        return True
    if not token.spaces or sum((t.text in OPENING) - (t.text in CLOSING) for t in run.tokens) > 0:
        return False
    is_times = (
        any(t.text in ("x", "X") and t.spaces for t in (token, last)) and rest[1:2] != [] and rest[1].spaces
    )
    if token.spaces > 1 and not is_times:
        return True
    next_break = next((t for t in rest if t.kind in ("relation", "stop", "word")), EDGE)
    return (
        at_spaces
        and next_break.kind == "relation"
        and bool(relations or run.lead or run.tokens[0].text in "(x")
    )


def _branches(formula: Formula) -> list[Formula]:
    if not any("±" in side.texts for side in formula.sides):
        return [formula]

    def signed(side: Side, sign: str) -> Side:
        return replace(side, tokens=tuple(replace(t, text=sign) if t.text == "±" else t for t in side.tokens))

    return [
        replace(formula, sides=tuple(signed(s, sign) for s in formula.sides), branch=True) for sign in "+-"
    ]


def _without_asides(tokens: list[Token]) -> list[Token]:
    """Without the brackets of "12 (apples)", the stroke of "miles/hour" and notes like "(divide by 2)"."""
    shape = "".join(
        "w" if t.kind == "word" and t.text not in CURRENCY else t.text if t.text in ("(", ")", "/") else "."
        for t in tokens
    )
    dropped = {i for m in re.finditer(r"\(w[w/]*\)", shape) for i in (m.start(), m.end() - 1)}
    dropped |= {i for m in re.finditer(r"\(w[^()]*\)", shape) if "." in m[0] for i in range(*m.span())}
    dropped |= {m.start() for m in re.finditer("/w", shape)}
    # A bracket with a relation in it is a clause of its own, as in "1/x (x ≠ 0)".
    clauses = {
        at
        for m in re.finditer(r"\([^()]*\)", shape)
        if any(token.kind == "relation" for token in tokens[m.start() : m.end()])
        for at in (m.start(), m.end() - 1)
    }
    return [Token("stop", ",") if at in clauses else t for at, t in enumerate(tokens) if at not in dropped]


def _balanced(run: list[Token]) -> list[Token]:
    """Without the half of a bracket that belongs to the sentence, as in "{x = 3" or "(3, -2)"."""
    extra = sum((token.text in OPENING) - (token.text in CLOSING) for token in run)
    if extra > 0 and run[-1].text in OPENING:
        return run[:-1]
    if extra == 1 and run[0].text in OPENING:
        return run[1:]
    return run[:-1] if extra == -1 and run[-1].text in CLOSING else run
