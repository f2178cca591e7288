"""What a question gives and asks, where its own formulas settle the answer."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sympy import Expr

from homework.maths import instructions
from homework.maths.algebra import Equation, Point, among, candidates, critical_values, holds, samples, value
from homework.maths.forms import terms
from homework.maths.formulas import Formula, Side, formulas_in
from homework.maths.regions import Region, conditions_of, region_in, region_of
from homework.maths.syntax import Node
from homework.maths.tokens import letters_in, tokenize

MAX_QUESTION = 3000  # characters
MAX_FORMULAS = 12
LABEL = re.compile(
    r"^\s*(?:(?:question|problem|q) ?\d+[.:]?|第.{1,3}题|[一二三四五六七八九十]+、|[IVX]+\."
    r"|\d{1,3}[.、] (?!\d+ ))",
    re.I,
)
ASKS_FOR = re.compile(r"\b(?:find|for|of|make|is|express)$|表示$|求(?!代)|则$|那么$", re.I)


@dataclass(frozen=True)
class Task:
    """With no ``target``, ``unknowns`` or ``region``, the question's formulas don't settle its answer."""

    target: Node | None = None  # an expression to work out or rewrite
    unknowns: tuple[str, ...] = ()  # letters to find
    region: Region | None = None  # what its inequalities allow
    pieces: tuple[Region, ...] = ()  # what each one allows
    solutions: list[Point] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)  # those, and others that right work may speak of
    integers: list[Expr] | None = None  # the region's, if they are asked for
    forms: frozenset[str] = frozenset()
    rounding: tuple[int, bool] | None = None
    letters: frozenset[str] = frozenset()
    givens: tuple[Equation, ...] = ()
    free: frozenset[str] = frozenset()  # the letters that the target's value may be written in
    numbers: tuple[Expr, ...] = ()  # the values of its formulas' parts
    wants_simplest: bool = False
    wants_interval: bool = False
    shows_simplifying: bool = False  # before the values are put in
    is_sure: bool = True  # every word and formula was understood

    @staticmethod
    def for_expression(target: Node) -> "Task":
        points = samples(target.letters)
        anew = Node("+", (target, Node("number", text="0")))  # so that giving it isn't copying the question
        return Task(target=anew, solutions=points, points=points, letters=target.letters, free=target.letters)

    @property
    def is_computable(self) -> bool:
        return bool(self.target or self.unknowns or self.region)

    def values_of(self, letter: str) -> list[Expr]:
        return _distinct([point[letter] for point in self.solutions])


def _distinct(numbers: list[Expr]) -> list[Expr]:
    return [number for at, number in enumerate(numbers) if not among([number], numbers[:at])]


def wording(question: str) -> str:
    """On one line, without its number and its marks."""
    text = re.sub(r"(?<=[\u4e00-\u9fff])\s*\n\s*", "", instructions.MARKS.sub(" ", question[:MAX_QUESTION]))
    # A line that ends in an operator, or starts with one, was broken by the margin.
    text = re.sub(r"(?<=[-−+×÷·=<>≤≥(a-z]) *\n(?![^\n]*=)|(?<=[-−+×÷·=]) *\n|\n(?=[+×÷=])", " ", text)
    return re.sub(r" *\n", " ; ", re.sub(" +", " ", LABEL.sub("", text))).strip()


@lru_cache(maxsize=256)
def read_task(question: str) -> Task:
    text = wording(question)
    if (
        len(question) > MAX_QUESTION
        or len(instructions.BLANK.findall(text)) > 2
        or instructions.ESTIMATE.search(text)
    ):
        return Task()
    plain = instructions.REMARKS.sub(" ; ", text)
    forms = frozenset(name for name, words in instructions.FORM_WORDS.items() if words.search(plain))
    bare = re.sub(r"([a-z]) ?≠ ?([-−]?\d+)(?:,| or| and) ?([-−]?\d+)", r"\1≠\2; \1≠\3", plain)
    for phrase in (instructions.PLACES, instructions.INTEGERS, *instructions.FORM_WORDS.values()):
        bare = phrase.sub(" ; ", bare)
    bare = re.sub(r"的值(?:为|是|等于) ?(?=[-−]?\d)", "=", instructions.BLANK.sub(" ; ", bare))
    bare = re.sub(r"(?i)\bin the form\b.*", "", bare)  # its letters are not unknowns
    tokens = tokenize(bare, _letters(bare))
    formulas = [_without_blank(formula) for formula in formulas_in(tokens)]
    formulas = [formula for formula in formulas if any(side.tokens for side in formula.sides)]
    sides = [side for formula in formulas for side in formula.sides]
    if not formulas or len(formulas) > MAX_FORMULAS or any(side.node is None for side in sides):
        return Task()
    is_sure = (
        all(
            instructions.is_stock(token.text)
            for token in tokens
            if token.kind == "word" and token.text != "※"
        )
        and not any(map(_is_ambiguous, sides))
        and not re.search(r"\d[:：,]\d", text.replace(",000", ""))
        and not re.search(r"(?i)in the form\b(?![^,.]*√)", text)
        and not any(formula.branch for formula in formulas)
    )
    letters = frozenset().union(*(formula.letters for formula in formulas))
    task = Task(forms=forms, rounding=instructions.rounding_asked(text), letters=letters, is_sure=is_sure)
    numbers = tuple(abs(part) for side in sides for part in side.part_values)
    task = replace(task, numbers=numbers, wants_simplest=bool(instructions.SIMPLIFY.search(text)))
    task = _with_aim(task, formulas, f"{plain} in terms of" if re.search("in terms of|用含", text) else plain)
    return task if task.is_computable else Task()


def _letters(text: str) -> frozenset[str]:
    """In an exercise, 2m and 3ab are algebra, unless the m only ever follows a number and a space."""
    text = unicodedata.normalize("NFKC", text)
    attached = re.findall(
        r"(?<=[\d)])[a-z]{1,3}(?![a-z])|(?<![A-Za-z])[a-z]{1,3}(?=\d| ?[-−+=] |[−+=])|(?<=[−+=])[a-z]{2}\b",
        text,
    )
    return letters_in(text) | frozenset(
        "".join(word for word in attached if not instructions.is_stock(word) or len(word) == 1)
    )


def _without_blank(formula: Formula) -> Formula:
    """In "3 + 4 = ____", only the left side is given."""
    if formula.relations == ("=",) and not formula.sides[1].tokens:
        return replace(formula, sides=(replace(formula.sides[0], lead=("find",)),), relations=())
    return formula


def _is_ambiguous(side: Side) -> bool:
    """As 1/2x is. Schools do agree that 6x ÷ 2x divides by 2x."""
    return len(side.usual) > 1 and bool(re.search(r"/\d+[a-z(]", "".join(side.texts)))


def _with_aim(task: Task, formulas: list[Formula], text: str) -> Task:
    bare = [formula.sides[0] for formula in formulas if not formula.relations]
    targets = [side.node for side in bare if side.node and not side.name]
    if len(formulas) > len(bare) and any(not side.letters for side in bare):
        return Task()  # a number whose role isn't known
    stated = [formula for formula in formulas if formula.relations]
    inequalities = [formula for formula in stated if formula.is_inequality]
    equations = [
        (a.node, b.node) for f in stated if not f.is_inequality for a, _, b in f.links if a.node and b.node
    ]
    if len(targets) > 1:
        return Task()
    if inequalities and not equations and not targets:
        return _for_region(task, inequalities, text)
    # x ≠ 0 beside an expression changes nothing. Any other condition picks among the solutions.
    conditions = [c for formula in inequalities for c in conditions_of(formula) or []]
    if not equations:
        is_signed = targets and any(node.op in ("abs", "root") and node.letters for node in targets[0].walk())
        points = samples(task.letters)
        if not targets or any(value(targets[0], point) is None for point in points):
            return Task()
        is_sure = task.is_sure and not is_signed and all(relation == "≠" for _, relation, _ in conditions)
        is_sure = is_sure and not instructions.SOLVE.search(text) and not instructions.INTEGERS.search(text)
        return replace(
            task, target=targets[0], solutions=points, points=points, free=task.letters, is_sure=is_sure
        )

    equations = [each for equation in equations for each in _each_zero(equation)]
    found, others = _solve(equations)
    if found is None or instructions.INTEGERS.search(text):
        return Task()
    solutions = [
        p for p in found if all(holds(value(a, p), relation, value(b, p)) for a, relation, b in conditions)
    ]
    task = replace(task, solutions=solutions, points=found + others, givens=tuple(equations))
    if targets:
        values = [value(targets[0], point) for point in solutions]
        if not values or None in values:
            return Task()
        if not among(values, values[:1]):  # as in "A = x + 1 and B = 2x: find A − B"
            named = {left.text for left, _ in equations}
            is_defined = targets[0].letters <= named and all(name.isupper() for name in named)
            return replace(task, target=targets[0], free=task.letters - named) if is_defined else Task()
        simplifies = bool(re.search("(?i)simplify|化简", text)) and all(
            a.op == "letter" for a, _ in equations
        )
        return replace(task, target=targets[0], shows_simplifying=simplifies)
    asked = [side.name for side in bare if side.name and _is_asked_for(side)]
    if asked:  # "x and y"
        asked += [side.name for side in bare if side.name and (side.lead == ("and",) or not side.lead)]
    unknowns = tuple(sorted(set(asked) or task.letters))
    if not set(unknowns) <= {letter for pair in equations for node in pair for letter in node.letters}:
        return Task()
    if len(task.letters) > len(equations):  # a formula to rearrange
        is_plain = len(unknowns) == 1 and len(solutions) == 3 and instructions.REARRANGE.search(text)
        return (
            replace(task, target=Node("letter", text=unknowns[0]), free=task.letters - set(unknowns))
            if is_plain
            else Task()
        )
    is_asked = bool(asked or instructions.SOLVE.search(text)) or not re.search(r"[^\W\d]{2}", text)
    return replace(task, unknowns=unknowns, is_sure=task.is_sure and is_asked)


def _each_zero(equation: Equation) -> list[Equation]:
    """If terms that can't be negative add up to 0, each of them is 0."""
    left, right = equation
    parts = terms(left)
    is_sum = len(parts) in (2, 3) and left.op == "+" and left.args[0].op != "-" and right.text == "0"
    never_negative = all((p.op, p.text) in (("abs", ""), ("root", "2")) or _is_square(p) for p in parts)
    return [(part.args[0], right) for part in parts] if is_sum and never_negative else [equation]


def _is_square(node: Node) -> bool:
    return node.op == "^" and node.args[1].text == "2"


def _is_asked_for(side: Side) -> bool:
    return bool(side.lead and ASKS_FOR.search(side.lead[-1])) or "".join(side.words).startswith("的值")


def _for_region(task: Task, formulas: list[Formula], text: str) -> Task:
    region = region_in(formulas)
    if region is None:
        return Task()
    pieces = [region_of([[c]]) for formula in formulas for c in conditions_of(formula) or []]
    integers = None
    if asked := instructions.INTEGERS.search(text):
        least = {"": None, "positive ": 1, "正": 1}.get((asked["least"] or "").lower(), 0)
        if (integers := region.integers(least)) is None:
            return Task()
    points: list[Point] = [{region.letter: boundary} for boundary in region.boundaries]
    return replace(
        task,
        region=region,
        pieces=tuple(filter(None, pieces)),
        points=points,
        integers=integers,
        wants_interval="interval" in text,
    )


def _solve(equations: list[Equation]) -> tuple[list[Point] | None, list[Point]]:
    """The solutions, and the other points that work may speak of: false roots, poles, and earlier cases.

    In "y = kx + 1; when x = 2, y = 5; find y when x = 4", a second value of x starts a second case.
    """
    cases: list[dict[str, Equation]] = [{}]
    general = []
    for left, right in equations:
        if left.op == "letter" and not right.letters:
            if left.text in cases[-1]:
                cases.append({})
            cases[-1][left.text] = left, right
        else:
            general.append((left, right))
    variables = {letter for case in cases for letter in case}

    def in_case(node: Node, number: int) -> Node:
        is_own = node.op == "letter" and node.text in variables and number < len(cases) - 1
        args = tuple(in_case(arg, number) for arg in node.args)
        return Node(node.op, args, f"{node.text}#{number}" if is_own else node.text)

    known: dict[str, Expr] = {}
    system = []
    for number, case in enumerate(cases):
        system += [(in_case(left, number), in_case(right, number)) for left, right in general]
        for left, right in case.values():
            if (given := value(right)) is None:
                return None, []
            known[in_case(left, number).text] = given
    is_open = any((left.letters | right.letters) - known.keys() for left, right in system)
    found = candidates(system, known) if is_open else None if system else [known]
    if found is None:
        return None, []
    solutions = [p for p in found if all(holds(value(a, p), "=", value(b, p)) for a, b in system)]
    others = [point for point in found if point not in solutions]
    for number in range(len(cases) - 1):
        others += [
            {**p, **{name: p[f"{name}#{number}"] for name in variables if f"{name}#{number}" in p}}
            for p in solutions
        ]
    if len(letters := {name for pair in equations for node in pair for name in node.letters}) == 1:
        (letter,) = letters
        others += [
            {letter: at} for pair in equations for node in pair for at in critical_values(node, letter)
        ]
    return solutions, others
