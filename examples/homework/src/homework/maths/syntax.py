"""Every reasonable reading of an expression, as a tree that keeps the form in which it was written.

SymPy's parsers and math-verify give one reading. ``parse_expr`` also runs its input as Python.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from homework import deadline
from homework.maths.tokens import CLOSING, EDGE, OPENING, ROOTS, Token

MAX_TOKENS = 200
MAX_DEPTH = 20
MAX_READINGS = 48
PRECEDENCE = {"+": 1, "-": 1, "neg": 1, "*": 2, "/": 2, "^": 3, "root": 3, "%": 3}


@dataclass(frozen=True)
class Node:
    op: str  # number, letter, pi, abs, or a key of PRECEDENCE
    args: tuple["Node", ...] = ()
    text: str = ""  # of a number or a letter; a root's degree

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(node.text for node in self.walk() if node.op == "letter")

    def has(self, *ops: str) -> bool:
        return any(node.op in ops for node in self.walk())


@dataclass(frozen=True)
class Reading:
    node: Node
    loose: bool  # it needs brackets that weren't typed, so it can excuse a line but can't earn praise


class UnreadableError(Exception):
    """Not an expression, or one past the limits."""


def readings(tokens: Sequence[Token]) -> list[Reading]:
    """The usual reading first. None at all if there are too many to rule out."""
    found: dict[Node, bool] = {}
    waiting: list[tuple[bool, ...]] = [()]
    for _ in range(MAX_READINGS if len(tokens) <= MAX_TOKENS else 0):
        deadline.check()
        parser = _Parser(tokens, waiting.pop(0))
        try:
            node = parser.whole()
            found[node] = found.get(node, True) and parser.loose
        except UnreadableError:
            pass
        waiting += [(*parser.made[:at], True) for at in range(len(parser.script), len(parser.made))]
        if not waiting:
            return sorted((Reading(*each) for each in found.items()), key=lambda reading: reading.loose)
    return []


class _Parser:
    """Recursive descent. Where the notation is ambiguous, ``script`` says whether to go the other way."""

    def __init__(self, tokens: Sequence[Token], script: tuple[bool, ...]) -> None:
        self.rest = list(reversed(tokens))
        self.script = script
        self.made: list[bool] = []
        self.loose = False
        self.in_bars = False

    def otherwise(self, *, loose: bool = False) -> bool:
        if loose and self.loose:  # one liberty is enough, and keeps the readings few
            return False
        self.made.append(self.script[len(self.made) :][:1] == (True,))
        self.loose |= loose and self.made[-1]
        return self.made[-1]

    def peek(self, ahead: int = 1) -> Token:
        return self.rest[-ahead] if len(self.rest) >= ahead else EDGE

    def take(self, *signs: str) -> str | None:
        return self.rest.pop().text if self.peek().text in signs else None

    def whole(self) -> Node:
        # (1) before or after a formula may be its label, and a bracket after a space may be a remark.
        text = "".join(" " * bool(token.spaces) + token.text for token in reversed(self.rest)).strip()
        if re.match(r"\(\d\) ?[^*/÷^+]", text) and not self.otherwise():
            del self.rest[-3:]
        elif re.search(r"[\w)](?:\(\d\)| \([^()]*\))$", text) and self.otherwise():
            del self.rest[: [token.text for token in self.rest].index("(") + 1]
        node = self.sum(0)
        if self.rest:
            raise UnreadableError
        return node

    def sum(self, depth: int) -> Node:
        node = self.product(depth, None)
        while sign := self.take("+", "-"):
            term = self.product(depth, Node(sign, (node,)))
            node = term.args[0] if term.op == "whole" else Node(sign, (node, term))
        return node

    def product(self, depth: int, before: Node | None) -> Node:
        node, is_whole = self.power(depth), False
        while True:
            if sign := self.take("/", "÷"):
                if sign == "/" and before and not is_whole and self.otherwise(loose=True):  # x+1/2
                    node, is_whole = Node(before.op, (*before.args, node)), True
                node = Node("/", (node, self.divisor(depth, sign)))
            elif self.take("*") or self.takes_x_as_times() or self.factor_follows():
                node = Node("*", (node, self.power(depth)))
            else:
                return Node("whole", (node,)) if is_whole else node

    def factor_follows(self) -> bool:
        return self.peek().starts_operand or (self.peek().text == "|" and not self.in_bars)

    def takes_x_as_times(self) -> bool:
        x, after = self.peek(), self.peek(2)
        spaced = bool(x.spaces and after.spaces)
        negative = spaced and after.text == "-" and not self.peek(3).spaces
        if x.text not in ("x", "X") or not (
            after.kind == "number" or negative or (spaced and after.starts_operand)
        ):
            return False
        return (spaced and after.kind == "number") != self.otherwise() and bool(self.take(x.text))

    def divisor(self, depth: int, sign: str) -> Node:
        apart = sign == "÷" or bool(self.peek().spaces)
        node = self.power(depth)
        # 6x ÷ 2x divides by all of 2x, and 1/2x may do.
        if self.factor_follows() and (apart or node.op != "number") != self.otherwise():
            while self.factor_follows():
                node = Node("*", (node, self.power(depth)))
        if self.peek().text == "/" and not self.peek().spaces and apart != self.otherwise():  # 6 ÷ 1/2
            self.rest.pop()
            return Node("/", (node, self.power(depth)))
        if sign == "/" and self.peek().text in ("+", "-", "*") and self.otherwise(loose=True):  # 1/x+1
            return Node(self.rest.pop().text, (node, self.product(_deeper(depth), None)))
        return node

    def power(self, depth: int) -> Node:
        if sign := self.take("+", "-"):
            node = self.power(_deeper(depth))
            return node if sign == "+" else Node("neg", (node,))
        node = self.atom(depth)
        if self.take("%"):
            return Node("%", (node,))
        if node.op == "letter" and self.peek().kind == "number" and not self.peek().spaces:  # x2
            if len(self.peek().text) > 1:
                raise UnreadableError
            return node if self.otherwise(loose=True) else Node("^", (node, self.atom(depth)))
        if not self.take("^"):
            return node
        exponent = self.power(_deeper(depth))
        following = self.peek()
        if not following.spaces and (
            following.text == "/" or (exponent.letters and following.text in ("+", "-"))
        ):
            if self.otherwise(loose=True):  # 8^1/3 and 2^x+1
                exponent = Node(self.rest.pop().text, (exponent, self.atom(depth)))
        elif not node.letters and following.kind == "letter" and not following.spaces and self.otherwise():
            exponent = Node("*", (exponent, self.atom(depth)))  # 3^2x
        return Node("^", (node, exponent))

    def atom(self, depth: int) -> Node:
        if sign := self.take(*OPENING, "|"):
            outside, self.in_bars = self.in_bars, sign == "|"
            node = self.sum(_deeper(depth))
            if not (self.take("|") if sign == "|" else self.take(*CLOSING)):
                raise UnreadableError
            self.in_bars = outside
            return Node("abs", (node,)) if sign == "|" else node
        if sign := self.take(*ROOTS):
            return Node("root", (self.radicand(_deeper(depth)),), str(ROOTS[sign]))
        if self.take("π"):
            return Node("pi")
        if self.peek().kind not in ("number", "letter"):
            raise UnreadableError
        token = self.rest.pop()
        return Node(token.kind, text=token.text)

    def radicand(self, depth: int) -> Node:
        if self.peek().text in OPENING:
            return self.atom(depth)
        node = self.power(depth) if self.peek().text == "-" or self.peek(2).text == "^" else self.atom(depth)
        if self.peek().kind == "letter" and not self.peek().spaces and self.otherwise():  # √2x
            node = Node("*", (node, self.power(depth)))
        following = self.peek()
        reaches = following.text == "*" or (following.text in ("+", "-", "/") and not following.spaces)
        if reaches and self.otherwise(loose=True):
            return Node(self.rest.pop().text, (node, self.product(depth, None)))  # √9+16
        return node


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise UnreadableError
    return depth + 1


def show(node: Node, least: int = 0) -> str:
    """With every bracket that the reading needs."""
    first, last = (node.args[0], node.args[-1]) if node.args else (node, node)
    match node.op:
        case "+" | "-":
            text = f"{show(first, 1)} {node.op.replace('-', '−')} {show(last, 2)}"
        case "neg":
            text = "−" + show(first, 2)
        case "*":
            left, right = show(first, 1 if first.op == "neg" else 2), show(last, 3)
            is_plain = (
                first.op != "/" and (last.letters or last.op in ("root", "pi")) and not right[0].isdigit()
            )
            text = left + right if is_plain and first.op != "root" else f"{left} × {right}"
        case "/":
            text = f"{show(first, 1 if first.op == 'neg' else 2 + (first.op == '/'))}/{show(last, 3)}"
        case "^":
            text = f"{show(first, 4)}^{show(last, 4)}"
            text = re.sub(r"\^([23])$", lambda power: "²³"[int(power[1]) - 2], text)
        case "root":
            text = "√∛∜"[int(node.text) - 2] + show(first, 4)
        case "%":
            text = show(first, 4) + "%"
        case "abs":
            text = f"|{show(first)}|"
        case _:
            text = node.text or "π"
    return f"({text})" if PRECEDENCE.get(node.op, 4) < least else text
