"""The answer to a question that only the teacher's solution settles, such as a word problem."""

import re

from homework.answers.derivation import NUMERAL, is_derived, numbers_in
from homework.answers.quantities import Quantity, are_labelled_alike, conclusion, quantities
from homework.findings import Finding
from homework.maths import forms
from homework.maths.algebra import among
from homework.maths.arithmetic import Truth
from homework.maths.formulas import SCALING
from homework.maths.instructions import BLANK, FORM_WORDS, PLACES, SIMPLIFY
from homework.maths.tokens import tokenize, units_in
from homework.maths.units import factors, units_of
from homework.maths.working import Line

# Its answer is more than a number, or is one of many.
OPEN_QUESTION = re.compile(
    r"\b(?:which|who|whose|why|whether|explain|justify|estimate|or|an example)\b"
    r"|(?:^|[.?,;] )(?:is|are|does|do|did|can|will|would|should|has)\b"
    r"|哪|谁|是否|能否|能不能|吗|还是|为什么|理由|写出一|举|估|方案",
    re.I,
)
ANSWER_ONLY = re.compile(r"\b(?:fill in|write down|state)\b|直接写出|填空", re.I)
NAMES_UNIT = re.compile(r"(?:how many|\bin|多少|几|_{2,}) ?((?:square |cubic )?[^\W\d_]+[²³]?)", re.I)
NAMES_FORM = re.compile(r"\b(?:as an?|form|product|ratio|power)\b|表示|写成|化[成为]|比", re.I)
SPACE = re.compile(r"area|volume|[面体容]积", re.I)
HEDGE = re.compile(r"\b(?:or|not|maybe|isn[’']t)\b|或|不是|可能|≠", re.I)
SENTENCE = re.compile(r"(?<=[.?!])\s+(?=[A-Z])|[。．；;？](?=.{3})")


def judge(question: str, student: list[Line], teacher: list[Line]) -> Finding:
    given = numbers_in(question)
    key, answer = conclusion(teacher, given), conclusion(student, given)
    sentences = SENTENCE.split(question)
    asking = " ".join(
        s for s in sentences if s is sentences[-1] or re.search(r"[?？]|多少|求|\b(?:Find|Work out)", s)
    )
    if key is None or OPEN_QUESTION.search(asking):
        return Finding("other route")
    if answer is None or any(
        NUMERAL.search(line.text) or line.announces for line in student[answer[0] + 1 :]
    ):
        return Finding("no answer")
    (step, found), wanted = answer, key[1]
    if max(len(re.findall(ask, question)) for ask in ("[?？]", "_{2,}")) > len(wanted):
        return Finding("other route")  # the reference's last line may answer only the last of them
    pairs = [(next((q for q in reversed(found) if q.matches(w)), None), w) for w in wanted]
    if any(own is None for own, _ in pairs):
        return _mismatch(student, step, found, wanted, teacher)
    matched = [(own, w) for own, w in pairs if own]
    for own, w in matched:
        if name := _unit(own, w, asking, question, student) or _form(own, w, asking, question):
            return Finding(name, step)
    theirs = [q.value for line in teacher for q in quantities(line.sides)]
    extra = [q.value for q in found if not any(q is own for own, _ in matched)]
    text = student[step].text
    if (HEDGE.search(text) and (extra or not student[step].formulas[-1].relations) and len(wanted) == 1) or (
        not among(extra, theirs) and found[-1] is not matched[-1][0]
    ):
        return Finding("no answer")
    if len(wanted) > 1 and not are_labelled_alike(text, teacher[key[0]].text):
        return Finding("no answer")
    return _lack_of_work(question, [own for own, _ in matched], student, teacher) or Finding("right")


def _mismatch(
    student: list[Line], step: int, found: list[Quantity], wanted: list[Quantity], teacher: list[Line]
) -> Finding:
    line = student[step]
    everything = (
        found
        if line.announces and len(wanted) == 1
        else [q for each in student for q in quantities(each.sides)]
    )
    absent = [w for w in wanted if not any(q.may_match(w) for q in everything + found)]
    is_vague = any(q.side.vague and not q.is_compound for q in found + wanted) or line.truth is Truth.UNREAD
    if not absent or is_vague or (len(absent) < len(wanted) and len(found) != len(wanted)):
        is_other_unit = len(wanted) == 1 and found[-1].value == wanted[0].value and not is_vague
        return Finding("unit", step) if is_other_unit else Finding("no answer")
    on_the_way = [f.sides[-1].value for each in teacher for f in each.with_truth(Truth.HOLDS)]
    if not line.announces and among([found[-1].value], on_the_way):
        return Finding("unfinished", step)
    is_other_unit = len(wanted) == 1 and found[-1].value == wanted[0].value
    return Finding("unit" if is_other_unit else "answer", step)


def _unit(own: Quantity, wanted: Quantity, asking: str, question: str, student: list[Line]) -> str | None:
    """The name of the finding, if the unit is amiss."""
    named = NAMES_UNIT.search(asking)
    asked = next((units_of(token.text) for token in tokenize(named[1])), set()) if named else set()
    expected = wanted.units or asked
    if not own.units:
        is_money = any(unit.quantity == "money" for unit in wanted.units)
        is_elsewhere = any(side.units & wanted.units for line in student for side in line.sides)
        return "no unit" if wanted.units and not (asked or is_money or is_elsewhere) else None
    if not expected:
        sizes = factors(own.units, units_in(question))
        is_flat = SPACE.search(asking) and all(unit.quantity in ("metres", "feet") for unit in own.units)
        return "other unit" if (sizes and 1 not in sizes) or is_flat else None
    if not own.units & expected:
        if not factors(own.units, expected):
            are_lengths = all(unit.quantity.startswith(("metres", "feet")) for unit in own.units | expected)
            return "unit" if are_lengths else "other unit"
        if asked or not wanted.units:
            return "other unit"
    rates = [units_of("".join(quantity.side.words[1:2])) for quantity in (own, wanted)]  # the h of km/h
    is_other_rate = wanted.units and rates[0] != rates[1] and not own.is_compound
    return "other unit" if is_other_rate or own.is_compound != wanted.is_compound else None


def _form(own: Quantity, wanted: Quantity, asking: str, question: str) -> str | None:
    """The name of the finding, if the number may not be written as the question asks."""
    word, teachers = ("".join(quantity.side.words[:1]) for quantity in (own, wanted))
    if SCALING.match(word) and not SCALING.match(teachers) and word not in question:
        return "no answer"  # 32 thousand
    node = own.side.node
    if node is None or node == wanted.side.node:
        return None
    is_asked = any(words.search(asking) for words in (*FORM_WORDS.values(), PLACES, NAMES_FORM))
    is_done = forms.is_expanded(node) or (own.side.is_plain and not SIMPLIFY.search(asking))
    is_unlike = (is_asked or "%" in wanted.side.texts) and _outline(own) != _outline(wanted)
    return "other form" if is_unlike or not is_done else None


def _outline(quantity: Quantity) -> list[str]:
    return [
        re.sub(r"\d+", "0", text)
        for text in quantity.side.texts
        if text != "%" or not quantity.value.is_Integer
    ]


def _lack_of_work(
    question: str, answers: list[Quantity], student: list[Line], teacher: list[Line]
) -> Finding | None:
    has_work = any(
        formula.relations and not formula.sides[0].name for line in student for formula in line.formulas
    )
    is_worked = sum(bool(formula.relations) for line in teacher for formula in line.formulas)
    if (
        BLANK.search(question)
        or ANSWER_ONLY.search(question)
        or not (has_work or is_worked or len(student) > 1)
    ):
        return None
    if (
        len(student) == 1
        and len(student[0].sides) == len(answers)
        and is_worked > 1
        and not NUMERAL.search(student[0].text)
    ):
        return Finding("no working", 0)
    values = [quantity.value for quantity in answers]
    if is_derived(question, values, student, teacher):
        return None
    in_other_units = [
        [q.value * scale]
        for q in answers[:1]
        for scale in factors(q.units)
        if len(answers) == 1 and q.is_compound
    ]
    return (
        None
        if any(is_derived(question, v, student, teacher) for v in in_other_units)
        else Finding("unsupported")
    )
