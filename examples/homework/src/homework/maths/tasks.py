"""What a question gives and asks, as far as its maths can be read."""

import re
from dataclasses import dataclass, field

import sympy
from sympy import Expr, Set, Symbol

from homework.maths.algebra import region, solve_together
from homework.maths.claims import Side, claims_in, sides_in
from homework.maths.tokens import Token, normalise, tokenize

MAX_QUESTION = 3000  # characters
MAX_GIVEN = 8  # equations and inequalities
MARKS = re.compile(r"[(（\[]\s*\d+\s*(?:marks?|points?|分)\s*[)）\]]", re.I)
LABEL = re.compile(
    r"^\s*(?:(?:question|problem)\s*\d+[.:]?|第.{1,3}题|[一二三四五六七八九十]+、|[IVX]+\.)", re.I
)
PARTS = re.compile(r"\(1\).+\(2\)|\(a\).+\(b\)|\(i\).+\(ii\)|\?.+\?", re.S)
# A question that has any other word may ask for more than these rules see.
SOLVE = re.compile(
    r"(?:solve|find|for|the|this|following|equations?|inequalit(?:y|ies)|system|simultaneous|of|and"
    r"|求?解|下列|方程|不等式|组|的|集|求|\s)*",
    re.I,
)
WORK_OUT = re.compile(
    r"(?:calculate|compute|evaluate|work|out|what|is|find|the|value|of|expression|simplify|expand|and|fully"
    r"|factori[sz]e|factor|脱式|简便|计算|化简|展开|因式分解|分解因式|下列|各?式|\s)*",
    re.I,
)
FACTOR = re.compile("factor|因式", re.I)


@dataclass(frozen=True)
class Task:
    words: str = ""
    numbers: tuple[Expr, ...] = ()
    values: dict[Symbol, list[Expr]] = field(default_factory=dict)  # that its equations allow
    regions: dict[Symbol, list[Set]] = field(default_factory=dict)  # one for each of its inequalities
    expression: Side | None = None  # to be worked out or rewritten
    solve: bool = False  # it asks for the unknowns and nothing else
    factor: bool = False
    has_parts: bool = False

    @property
    def is_self_evident(self) -> bool:
        """The question alone settles its answer."""
        return self.solve or self.expression is not None


def read_task(question: str, letters: frozenset[str]) -> Task:
    if len(question) > MAX_QUESTION:
        return Task(has_parts=True)
    question = LABEL.sub("", MARKS.sub("", question))
    tokens = [t for line in question.splitlines() for t in [*tokenize(line, letters), Token("stop", ";")]]
    sides = [side for side in sides_in([_as_stop(t) for t in tokens]) if side.tokens]
    numbers = tuple(s.value for s in sides if s.value is not None and s.value.is_number)
    words = " ".join(token.text for token in tokens if token.kind == "word")
    if PARTS.search(normalise("; " + question)):
        return Task(words, numbers, has_parts=True)

    claims = [claim for claim in claims_in(tokens) if claim.right.tokens]
    if len(claims) > MAX_GIVEN:
        return Task(words, numbers)
    if not claims and len(sides) == 1 and WORK_OUT.fullmatch(words) and sides[0].value is not None:
        return Task(words, numbers, expression=sides[0], factor=bool(FACTOR.search(words)))

    equations: list[Expr] = []
    regions: dict[Symbol, list[Set]] = {}
    for claim in claims:
        left, right = claim.left.value, claim.right.value
        if left is None or right is None or claim.left.vague or claim.right.vague:
            return Task(words, numbers)
        unknowns = list((left - right).free_symbols)
        if claim.relation == "=":
            equations.append(left - right)
        elif len(unknowns) == 1 and (where := region(left, claim.relation, right, unknowns[0])) is not None:
            regions.setdefault(unknowns[0], []).append(where)
        else:
            return Task(words, numbers)
    values = solve_together(equations)
    only_names = all(
        side.is_name
        for side in sides
        if all(side.tokens not in (c.left.tokens, c.right.tokens) for c in claims)
    )
    one_kind = bool(values and not regions) or (len(regions) == 1 and not equations)
    return Task(
        words, numbers, values, regions, solve=one_kind and only_names and bool(SOLVE.fullmatch(words))
    )


def finished_form(task: Task, value: Expr) -> Side | None:
    """The expression as a teacher would leave it."""
    if len(value.free_symbols) > 3 or value.has(sympy.Float) or len(str(value)) > 200:
        return None
    return Side(tuple(tokenize(str(sympy.factor(value) if task.factor else sympy.expand(value)))))


def _as_stop(token: Token) -> Token:
    return Token("stop", ";") if token.kind == "relation" else token
