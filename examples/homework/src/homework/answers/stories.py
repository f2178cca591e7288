"""The answer to a question that only the teacher's solution settles, such as a word problem."""

import re

from homework.answers.derivation import NUMERAL, is_derived, numbers_in
from homework.answers.quantities import Quantity, are_labelled_alike, conclusion, ordered_numbers, quantities
from homework.findings import Finding
from homework.maths import forms
from homework.maths.algebra import among
from homework.maths.arithmetic import Truth, last_place
from homework.maths.formulas import SCALING
from homework.maths.instructions import BLANK, FORM_WORDS, PLACES, SIMPLIFY
from homework.maths.regions import EITHER
from homework.maths.tokens import tokenize, units_in
from homework.maths.units import factors, units_of
from homework.maths.working import Line

# Its answer is more than a number, or is one of many.
OPEN_QUESTION = re.compile(
    r"\b(?:which|who|whose|why|whether|explain|justify|estimate|or|choose|list)\b"
    r"|\b(?:write(?: down)?|give|name|find|state|suggest) (?:an?|any|one|two|three)\b"
    r"|(?:^|[.?,;] )(?:is|are|does|do|did|can|will|would|should|has)\b"
    r"|哪|谁|是否|能否|能不能|吗|还是|为什么|理由|写出一|一组|一个解|选[一取]|任[选意取]|举|估|方案",
    re.I,
)
ROUNDS = re.compile(r"\bround|decimal places?|significant fig|精确到|保留|近似", re.I)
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
    line, last = student[step], teacher[key[0]]
    if (theirs := ordered_numbers(last.text)) and (ours := ordered_numbers(line.text)) != theirs:
        return Finding("answer", step) if sorted(ours) == sorted(theirs) else Finding("no answer")
    pairs = [(next((q for q in reversed(found) if q.matches(w)), None), w) for w in wanted]
    matched = [(own, w) for own, w in pairs if own]
    extra = [q.value for q in found if not any(q is own for own, _ in matched)]
    if (extra or len(matched) < len(wanted)) and line.is_wordless and any(map(_lists_values, (line, last))):
        is_alone = BLANK.search(question) and len(student) == 1 and last.is_wordless
        return Finding("answer", step) if is_alone else Finding("no answer")
    if len(matched) < len(wanted):
        return _mismatch(student, step, found, wanted, teacher)
    for own, w in matched:
        if name := _unit(own, w, asking, question, student) or _form(own, w, asking, question):
            return Finding(name, step)
    is_hedged = line.denies or (extra and HEDGE.search(line.text))
    is_followed = extra and not any(found[-1] is own for own, _ in matched)
    if is_hedged or is_followed or (len(wanted) > 1 and not are_labelled_alike(line.text, last.text)):
        return Finding("no answer")
    return _lack_of_work(question, [own for own, _ in matched], student, teacher) or Finding("right")


def _lists_values(line: Line) -> bool:
    """As "±2" and "2 or 3" do."""
    return any(formula.branch or EITHER.search(formula.joint) for formula in line.formulas)


def _mismatch(
    student: list[Line], step: int, found: list[Quantity], wanted: list[Quantity], teacher: list[Line]
) -> Finding:
    """Wrong only if an answer is nowhere to be seen, in any unit or rounding."""
    line = student[step]
    is_final = line.announces and len(wanted) == 1
    seen = found if is_final else found + [q for each in student for q in quantities(each.sides)]
    written = [] if is_final else [part for side in line.sides for part in side.part_values]
    absent = [w for w in wanted if not any(q.may_match(w) for q in seen) and not among([w.value], written)]
    if any(q.side.vague and not q.is_compound for q in found + wanted) or line.truth is Truth.UNREAD:
        return Finding("no answer")
    if len(wanted) == 1 and found[-1].value == wanted[0].value:
        return Finding("unit", step)
    if not absent or (len(absent) < len(wanted) and len(found) != len(wanted)):
        return Finding("no answer")
    on_the_way = [f.sides[-1].value for each in teacher for f in each.with_truth(Truth.HOLDS)]
    return Finding(
        "unfinished" if not line.announces and among([found[-1].value], on_the_way) else "answer", step
    )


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
    if ROUNDS.search(asking) and last_place(own.side) != last_place(wanted.side):
        return "rounding" if last_place(own.side) and last_place(wanted.side) else "other form"
    is_asked = any(words.search(asking) for words in (*FORM_WORDS.values(), PLACES, NAMES_FORM))
    is_done = forms.is_expanded(node) or (own.side.is_plain and not SIMPLIFY.search(asking))
    is_unlike = (is_asked or "%" in wanted.side.texts) and _outline(own) != _outline(wanted)
    return "other form" if is_unlike or not is_done else None


def _outline(quantity: Quantity) -> list[str]:
    return [re.sub(r"\d+", "0", text) for text in quantity.side.texts]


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
