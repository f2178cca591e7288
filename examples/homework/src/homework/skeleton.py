"""An outline of the teacher's solution: the kind of each step, and none of its results."""

import re

from homework import proofs
from homework.maths.forms import factors
from homework.maths.tasks import Task
from homework.maths.working import Line
from homework.rules import read, steps_of

MAX_LENGTH = 12
FACTS = {
    "≅": "two triangles are congruent",
    "∽": "two triangles are similar",
    "∥": "two lines are parallel",
    "⊥": "two lines are perpendicular",
}
OPERATIONS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "÷": "divide",
    "^": "raise to a power",
    "√": "take a root",
    "%": "take a percentage",
}


def skeleton(reference: str) -> list[str]:
    """A few words for each step. A long solution is thinned out evenly."""
    outline = [_outline(line) for line in read(Task(), "", steps_of(reference))]
    if len(outline) <= MAX_LENGTH:
        return outline
    return [outline[n * (len(outline) - 1) // (MAX_LENGTH - 1)] for n in range(MAX_LENGTH)]


def _outline(line: Line) -> str:
    statement = proofs.read(line.text)
    if statement.facts:
        relation, things = statement.facts[-1]
        what = FACTS.get(relation, f"two {'angles' if '∠' in ''.join(things) else 'sides'} are equal")
        why = ", ".join(sorted(statement.criteria | statement.reasons))
        return f"Show that {what}" + (f" ({why})" if why else "")
    topic = _topic(line.text)
    formulas = [formula for formula in line.formulas if formula.relations]
    if not formulas:
        return f"State: {topic}…" if topic else "State the result"
    last = formulas[-1]
    if unknowns := ", ".join(sorted({letter[0] for letter in last.letters})):
        if any(side.name for side in last.sides):
            return f"Find {unknowns}"
        node = last.sides[0].node
        is_product = node and sum(bool(factor.letters) for factor in factors(node)[0]) > 1
        form = "a product of factors" if is_product else "a simpler form"
        return f"Bring the {'inequality' if last.is_inequality else 'equation'} in {unknowns} to {form}"
    signs = [text for formula in formulas for side in formula.sides[:-1] for text in side.texts[1:]]
    work = ", ".join(dict.fromkeys(OPERATIONS[sign] for sign in signs if sign in OPERATIONS)) or "calculate"
    return f"{topic}: {work}" if topic else work.capitalize()


def _topic(text: str) -> str:
    """The words that open a step, which name what it is about. At most half of a step with no numbers."""
    opening = re.split(r"[\d=<>(（$]", text, maxsplit=1)[0]
    return opening[: min(40, len(text) // 2 if opening == text else 40)].strip(" :：,，-−#")
