"""Kinds that should change the answer. Each takes the case's instruction for the edit, or ""."""

from __future__ import annotations

import re

from promptboard.core.i18n import tr
from promptboard.core.text.numbers import numbers
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.facts import ids


def changed_number(text: EditableText, instruction: str) -> str:
    """``3 -> 5`` changes the first 3. Otherwise the first number in digits is doubled."""
    found = [each for each in text.amounts if not text.overlaps_literal(each.start, each.end)]
    if not instruction:
        digits = (each for each in found if re.fullmatch(r"[\d,.]+", text.value[each.start : each.end]))
        first = next((each for each in digits if each.value), None)
        return text.apply([(first.start, first.end, f"{first.value * 2:f}")] if first else [])
    sides = [side.strip() for side in re.split("->|=>|→|改为|改成", instruction)]
    values = [numbers(side) for side in sides]
    if [len(each) for each in values] != [1, 1]:
        raise ValueError(
            tr(
                '"{instruction}" is not one number and the number that it becomes. Write it as 3 -> 5',
                instruction=instruction,
            )
        )
    (old,), (new,) = values
    # A number that the user names is changed even inside a date or a quotation, if it occurs nowhere else.
    same = [each for each in (*found, *text.amounts) if each.value == old.value]
    return text.apply((each.start, each.end, sides[1][new.start : new.end]) for each in same[:1])


def removed_id(text: EditableText, instruction: str) -> str:
    """Remove every occurrence of the named id, or else of the first id."""
    if not (name := instruction or next((text.value[start:end] for start, end in ids(text.value)), "")):
        return text.value
    pattern = rf"(?:\b(?i:number|no\.|id):? )?(?<![A-Za-z0-9])#?{re.escape(name)}(?![A-Za-z0-9])"
    rest, count = re.subn(rf" ?(?:\({pattern}\)|（{pattern}）|{pattern})", "", text.value)
    return rest.strip() if count else text.value
