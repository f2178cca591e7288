"""What the model may know of the teacher's solution: the kind of each step, and none of its results."""

import re

from sympy import Expr

from homework import proofs
from homework.maths.working import Line
from homework.rules import MAX_CHARACTERS, MAX_STEPS, cut, follow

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


def steps_of(reference: str | None) -> list[str]:
    """No steps if it is too long to follow: its last line read would pass for the answer."""
    steps = cut(reference) if reference and len(reference) <= MAX_CHARACTERS else []
    return steps if len(steps) <= MAX_STEPS else []


def skeleton(reference: str) -> list[str]:
    """A few words for each step. A long solution is thinned out evenly."""
    outline = [_outline(line) for line in follow("", steps_of(reference)).lines]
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
    if not line.claims:
        return f"State: {topic}…" if topic else "State the result"
    claim = line.claims[-1]
    values = [side.value for side in (claim.left, claim.right) if side.value is not None]
    unknowns = ", ".join(sorted({symbol.name[0] for value in values for symbol in value.free_symbols}))
    if unknowns and any(side.is_name for side in (claim.left, claim.right)):
        return f"Find {unknowns}"
    if unknowns:
        form = (
            "a product of factors"
            if claim.left.value is not None and _is_factored(claim.left.value)
            else "a simpler form"
        )
        return f"Bring the {'equation' if claim.relation == '=' else 'inequality'} in {unknowns} to {form}"
    signs = [text for each in line.claims for text in each.left.texts[1:]]
    work = ", ".join(dict.fromkeys(OPERATIONS[sign] for sign in signs if sign in OPERATIONS)) or "calculate"
    return f"{topic}: {work}" if topic else work.capitalize()


def _is_factored(value: Expr) -> bool:
    return bool(value.is_Mul and sum(not factor.is_number for factor in value.args) > 1)


def _topic(text: str) -> str:
    """The words that open a step, which name what it is about. At most half of a step with no numbers."""
    opening = re.split(r"[\d=<>(（$]", text, maxsplit=1)[0]
    return opening[: min(40, len(text) // 2 if opening == text else 40)].strip(" :：,，-−#")
