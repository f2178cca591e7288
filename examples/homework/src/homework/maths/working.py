"""Follows a solution line by line. Each line gets the reading under which it does best."""

import re
from dataclasses import dataclass, replace
from functools import partial

from homework.maths.algebra import among, same, value
from homework.maths.arithmetic import ROUNDING, Truth
from homework.maths.formulas import CONNECTIVE, Formula, Side, formulas_in
from homework.maths.knowledge import Knowledge
from homework.maths.notation import normalise
from homework.maths.regions import EITHER, region_in
from homework.maths.syntax import show
from homework.maths.tasks import Task
from homework.maths.tokens import Token, tokenize

MAX_LINKS = 150  # in one solution; the lines past it are not checked
CHECK = re.compile(r"\bcheck|\bverif|\btest|检验|验算|验证|代回|[✓✔]", re.I)
ANNOUNCES = re.compile(r"\banswer\b|\bans\b|答|####", re.I)
# Such a line tries something out or turns it down, so it need not be true.
TENTATIVE = re.compile(
    r"\b(?:if|try|suppose|assume|test|not|no|can[’']?t|cannot|reject\w*|false|wrong)\b|n[’']t\b|[✗✘❌?？]"
    r"|假设|如果|若|试|舍|不(?!等式)|错|增根",
    re.I,
)
DENIAL = re.compile(r"(?:not|isnt|不是|不为)$", re.I)
FRESH = re.compile(r"\blet\s+\w\s+(?:be|represent)|设", re.I)
ALTERNATIVE = re.compile(r"(?:or|and|&|或者?|和|与|[,. ])+", re.I)
ITEM = r"(?:[^,;()\[\]]|\([^,;()]{1,20}\)){1,30}"
TUPLE = re.compile(
    r"(?:\((?P<names>[a-z](?: ?, ?[a-z])+)\) ?= ?|[a-z] ?(?:∈|in) ?)?"
    rf"(?P<opening>[(\[])(?P<values>{ITEM}(?:,{ITEM}){{1,3}})(?P<closing>[)\]])"
)


@dataclass(frozen=True)
class Line:
    text: str
    formulas: list[Formula]
    truths: list[Truth]  # one for each formula

    @property
    def truth(self) -> Truth:
        return max(self.truths, default=Truth.NO_CLAIM)

    @property
    def sides(self) -> list[Side]:
        return [side for formula in self.formulas for side in formula.sides if side.tokens]

    @property
    def is_check(self) -> bool:
        return bool(CHECK.search(self.text))

    @property
    def announces(self) -> bool:
        return bool(ANNOUNCES.search(self.text))

    @property
    def denies(self) -> bool:
        return any(DENIAL.search("".join(formula.sides[0].lead)) for formula in self.formulas[-1:])

    @property
    def is_wordless(self) -> bool:
        words = [word for formula in self.formulas for word in re.findall(r"[^\W\d]+", formula.joint)]
        sides = [side for formula in self.formulas for side in formula.sides]
        return all(side.is_wordless for side in sides) and all(map(CONNECTIVE.match, words))

    def with_truth(self, truth: Truth) -> list[Formula]:
        return [formula for formula, own in zip(self.formulas, self.truths, strict=True) if own is truth]

    @property
    def reading(self) -> str | None:
        """How it was read, or None if its maths wasn't."""
        shown = [formula for formula in self.formulas if formula.relations or self.is_wordless]
        if any(side.tokens and side.node is None for formula in shown for side in formula.sides):
            return None
        return ";  ".join(map(_written, shown))


def _written(formula: Formula) -> str:
    sides = [show(side.node) if side.node else "" for side in formula.sides]
    return "".join(f"{s} {r} " for s, r in zip(sides, (*formula.relations, ""), strict=True)).strip()


def follow(task: Task, steps: list[str], letters: frozenset[str]) -> list[Line]:
    knowledge = Knowledge(task, tuple(task.points) or ({},))
    has_indexes = any(re.search(r"(?<![a-z])[a-z]1(?![\d.])", normalise(step)) for step in steps)
    lines: list[Line] = []
    last: Formula | None = None
    links = 0
    for step in steps:
        tokens = _in_questions_case(tokenize(_spelled_out(step, task, has_indexes), letters), task)
        links += sum(token.kind == "relation" for token in tokens)
        if links > MAX_LINKS:
            lines.append(Line(step, [Formula((Side(),))], [Truth.UNREAD]))
            continue
        if FRESH.search(step):
            knowledge = knowledge.forgetting(knowledge.settled)
        whole, parted = formulas_in(tokens), formulas_in(tokens, at_spaces=True)
        options = [
            _line(step, cut, last, knowledge) for cut in ([whole] if parted == whole else [parted, whole])
        ]
        line, knowledge = min(options, key=lambda option: max(option[0].truth, Truth.NO_CLAIM))
        last = _continuable(line) or last
        lines.append(line)
    return lines


def _continuable(line: Line) -> Formula | None:
    """What a next line that starts with "=" goes on from. After several sums, that may be none of them."""
    if not line.formulas:
        return None
    last = line.formulas[-1]
    is_clear = all(formula.sides[0] == last.sides[0] for formula in line.formulas if formula.relations)
    return last if is_clear else replace(last, sides=tuple(replace(side, vague=True) for side in last.sides))


def _spelled_out(step: str, task: Task, has_indexes: bool) -> str:
    """x₁ is a value of x, (3, 4) is x = 3 and y = 4, and an interval is an inequality."""
    text = normalise(step)
    if has_indexes:
        text = re.sub(r"(?<![A-Za-z])([A-Za-z])([1-4])(?![\d.])", r"\1_\2", text)
    text = re.sub(r"(?<![-+*/(\dA-Za-z])(?<![-+*/] )([A-Za-z])_\d(?= ?[=≈])", r"\1", text)

    if task.region and task.integers is None:
        text = re.sub(r"(?<=[\d∞]) ?; ?(?=[-+\d∞][^;]*[)\]])", ",", text)
        text = re.sub(r"(?<=[)\]]) ?[∪Uu] ?(?=[(\[])", " or ", text)
        return TUPLE.sub(partial(_as_inequality, task.region.letter), text)
    return TUPLE.sub(partial(_as_equations, task.unknowns), text) if len(task.unknowns) > 1 else text


def _as_equations(unknowns: tuple[str, ...], written: re.Match[str]) -> str:
    names = re.findall("[a-z]", written["names"] or "") or unknowns
    values = written["values"].split(",")
    if len(values) != len(names) or re.search("[=<>]", written["values"]):
        return written[0]
    return "; " + ", ".join(f"{name} = {each}" for name, each in zip(names, values, strict=True)) + ";"


def _as_inequality(letter: str, written: re.Match[str]) -> str:
    first, *rest = written["values"].split(",")
    if len(rest) != 1 or re.search("[=<>≤≥]", written["values"]):
        return written[0]
    low = "" if "∞" in first else f"{first} {'<' if written['opening'] == '(' else '≤'} "
    high = "" if "∞" in rest[0] else f" {'<' if written['closing'] == ')' else '≤'} {rest[0]}"
    return f"; {low}{letter}{high};"


def _in_questions_case(tokens: list[Token], task: Task) -> list[Token]:
    """A phone starts each line with a capital, which turns x into X."""
    capitals = {letter.upper() for letter in task.letters} - task.letters
    return [
        replace(t, text=t.text.lower()) if t.kind == "letter" and t.text in capitals else t for t in tokens
    ]


def _line(
    text: str, formulas: list[Formula], last: Formula | None, knowledge: Knowledge
) -> tuple[Line, Knowledge]:
    read: list[Formula] = []
    truths = []
    for formula in formulas:
        completed = _completions(formula, read[-1] if read else None, last, knowledge.task)
        options = [(each, *_judge(each, text, knowledge)) for each in completed]
        formula, truth, knowledge = min(options, key=lambda option: option[1])
        read.append(formula)
        truths.append(truth)
    line = Line(text, read, truths)
    if _is_stray(line, knowledge):
        line = replace(line, truths=[Truth.UNREAD])
    return line, knowledge


def _completions(formula: Formula, before: Formula | None, last: Formula | None, task: Task) -> list[Formula]:
    """With what goes without saying: the start of a chain that goes on, and the "x =" of "x = 2 or 3"."""
    first, *rest = formula.sides
    if not rest:
        is_another = ALTERNATIVE.fullmatch(formula.joint) and first.value is not None
        if (
            before
            and before.relations[:1] == ("=",)
            and before.sides[0].letters
            and is_another
            and (first.is_wordless or not re.fullmatch("[,. ]*", formula.joint))
        ):
            return [replace(formula, sides=(before.sides[0], first), relations=("=",))]
        return [formula]
    if not first.is_empty or formula.relations[0] not in "=≈":
        return [formula]
    starts = [Side(given=task.target)] if task.target else []
    if "原式" not in formula.joint:
        if re.search(r"[^\W\d]", re.sub(r"(?i)解|so\b|※", "", formula.joint + "".join(first.lead))) or (
            before and not formula.branch
        ):
            return [formula]
        if last:
            starts += [
                side for side in (last.sides[0], last.sides[-1])[last.is_inequality :] if not side.is_empty
            ]
    completed = [replace(formula, sides=(start, *rest)) for start in starts]
    # Some students put "=" before each new equation, to mean "so".
    if not task.target and len(rest) > 1 and rest[0].letters:
        completed.insert(0, replace(formula, sides=tuple(rest), relations=formula.relations[1:]))
    return completed or [formula]


def _judge(formula: Formula, text: str, knowledge: Knowledge) -> tuple[Truth, Knowledge]:
    task = knowledge.task
    rounding = bool(task.rounding or ROUNDING.search(text))
    truths = []
    for at, (a, relation, b) in enumerate(formula.links):
        before = knowledge
        truth, knowledge = knowledge.check(a, relation, b, rounding=rounding)
        if truth >= Truth.UNREAD and not at and (formula.branch or EITHER.search(formula.joint)):
            truth, knowledge = before.with_case(a, b) or (truth, knowledge)
        if truth is not Truth.HOLDS and _runs_on(formula, at):
            truth = Truth.HOLDS
        elif truth is Truth.FALSE and (a.vague or b.vague or (formula.branch and at)):
            truth = Truth.UNREAD
        truths.append(truth)
    if task.region and formula.is_inequality and "≠" not in formula.relations and formula.letters:
        truths = [truth for truth in truths if truth is not Truth.NO_CLAIM] + [_follows(formula, task)]
    worst = max(truths, default=Truth.NO_CLAIM)
    if (
        worst is Truth.FALSE
        and TENTATIVE.search(text)
        and (formula.letters or formula.is_inequality or formula.sides[0].is_plain)
    ):
        return Truth.UNREAD, knowledge
    return Truth.HOLDS if worst is Truth.NO_CLAIM and Truth.HOLDS in truths else worst, knowledge


def _runs_on(formula: Formula, at: int) -> bool:
    """In 3 + 4 = 7 × 2 = 14, the 7 is both a result and the start of the next sum."""
    a, b = formula.sides[at : at + 2]
    if at + 2 >= len(formula.sides) or formula.sides[0].given or formula.letters:
        return False
    return any(
        (start := Side(b.tokens[:length])).is_plain and same(start.value, a.value) for length in (1, 2, 3)
    )


def _follows(formula: Formula, task: Task) -> Truth:
    """It allows the same numbers as the question or one of its inequalities, or is one of its cases."""
    assert task.region
    has_cases = any(len(piece.boundaries) != 1 for piece in task.pieces)
    for turn in range(max(len(side.readings) for side in formula.sides)):
        nodes = [
            side.readings[min(turn, len(side.readings) - 1)].node for side in formula.sides if side.readings
        ]
        sides = tuple(Side(given=node) for node in nodes)
        region = region_in([replace(formula, sides=sides)]) if len(sides) == len(formula.sides) else None
        if region is None or region.letter != task.region.letter:
            return Truth.UNREAD
        if any(map(region.equals, (task.region, *task.pieces))) or (
            has_cases and region.shares_boundaries(task.region)
        ):
            return Truth.HOLDS
        if task.integers and any(
            region.equals(other, in_integers=True) for other in (task.region, *task.pieces)
        ):
            return Truth.HOLDS
    return Truth.UNREAD if any(side.vague or not side.readings for side in formula.sides) else Truth.FALSE


def _is_stray(line: Line, knowledge: Knowledge) -> bool:
    """A line of nothing but a sum should be the question's expression in another form, or a part of it."""
    target = knowledge.task.target
    if target is None or len(line.formulas) != 1 or line.formulas[0].relations or not line.is_wordless:
        return False
    (side,) = line.sides
    if side.is_plain or side.tokens[0].text in "+*÷":
        return False
    point = knowledge.points[0]
    parts = [abs(part) for node in target.walk() if (part := value(node, point)) is not None]
    values = [abs(own) for reading in side.readings if (own := value(reading.node, point)) is not None]
    return not any(among([own], parts) for own in values)
