"""The kind that changes a number, which should change the answer."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import NamedTuple

from promptboard.core.i18n import tr
from promptboard.core.text.numbers import numbers
from promptboard.core.text.tokens import tokens
from promptboard.core.text.units import counts_something
from promptboard.core.text.values import RANGE, Kind
from promptboard.core.text.words import STOPWORDS
from promptboard.datasets.perturbations.editing import Edit, EditableText
from promptboard.datasets.perturbations.facts import ids
from promptboard.datasets.perturbations.quantities import is_label

_DIGITS = re.compile(r"-?\d(?:[\d,.]*\d)?")
# An ordinal, a year, a discount, a house number, a part of a date, a rough number, or feet and inches.
_NO_QUANTITY = re.compile(
    r"第 ?\d+|(?:19|20)\d\d ?年|\b(?i:in|since) (?:19|20)\d\d\b(?! [a-z]+s\b)|[\d.]{1,4} ?[折号日月点]"
    r"|\d{1,5}(?: [A-Z][a-z]+){2}|[十百千]几|\d'\d\d?|\d米\d\d?(?!\d)"
)
_RANGE_GOES_ON = re.compile(rf"(?:{RANGE}|～)[$€£¥￥]?\d")
_BETWEEN = re.compile(r"\bbetween \Z", re.IGNORECASE)
_NEXT_WORD = re.compile(r" ([a-z]{3,30})\b")
_WAN = 10_000


class _Quantity(NamedTuple):
    """The span includes its unit. It ``counts`` if it has a unit, a currency, a measure word or a noun."""

    start: int
    end: int
    value: Decimal
    counts: bool


def changed_number(text: EditableText, instruction: str) -> str:
    """``3 -> 5`` changes the first 3. Otherwise the first quantity is doubled, and no date, time or name."""
    found = _quantities(text)
    if not instruction:
        found.sort(key=lambda each: (not each.counts, not _DIGITS.search(text.value, each.start, each.end)))
        return next((text.apply(edits) for each in found if (edits := _doubled(text, each))), text.value)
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
    inside = {at for each in found for at in range(each.start, each.end)}
    for each in sorted(
        text.amounts, key=lambda e: (e.start not in inside, text.overlaps_literal(e.start, e.end))
    ):
        if each.value == old.value:
            return text.apply([(each.start, each.end, sides[1][new.start : new.end])])
        digits = _DIGITS.match(text.value, each.start, each.end)
        if digits and digits[0] == sides[0][old.start : old.end]:  # The 5 of 5万.
            return text.apply([(*digits.span(), sides[1][new.start : new.end])])
    return text.value


def _quantities(text: EditableText) -> list[_Quantity]:
    values = [each for each in tokens(text.value) if each.kind in (Kind.NUMBER, Kind.UNIT)]
    with_unit = {each.start for each in values if each.kind is Kind.UNIT}
    spans = [*ids(text.value), *(each.span() for each in _NO_QUANTITY.finditer(text.simplified))]
    skipped = {at for span in spans for at in range(*span)}
    found = []
    for start, end, digits, *_ in (each for each in values if each.kind is Kind.NUMBER):
        has_unit = start in with_unit
        if start in skipped or text.overlaps_fixed_term(start, end):
            continue
        # 500ml and 3-5天 look like codes, but a quotation reaches further.
        is_quoted = start and text.overlaps_literal(start - 1, start) and text.overlaps_literal(end, end + 1)
        if is_quoted or (not has_unit and (text.overlaps_literal(start, end) or is_label(text, start))):
            continue
        counts = has_unit or counts_something(text.simplified, end) or bool(_noun_at(text.value, end))
        found.append(_Quantity(start, end, Decimal(digits), counts))
    return found


def _noun_at(text: str, at: int) -> str:
    from lemminflect import getAllLemmas

    word = match[1] if (match := _NEXT_WORD.match(text, at)) else ""
    return word if word and word not in STOPWORDS and "NOUN" in getAllLemmas(word) else ""


def _doubled(text: EditableText, quantity: _Quantity) -> list[Edit]:
    """Of a range, only the upper end is doubled, so that it stays a range."""
    start, end, value, counts = quantity
    opens_range = _RANGE_GOES_ON.match(text.value, end) or _BETWEEN.search(
        text.value[max(start - 9, 0) : start]
    )
    if not value or opens_range:
        return []
    runs = list(_DIGITS.finditer(text.value, start, end))
    if len(runs) == 1 and re.fullmatch(r"-?[\d,]+(?:\.\d+)?", runs[0][0]):
        doubled = f"{Decimal(runs[0][0].replace(',', '')) * 2:f}".removesuffix(".0")
        return [(*runs[0].span(), doubled), *(_plural(text.value, runs[0].end()) if value == 1 else ())]
    # "One" and 一 are mostly a pronoun or an article, and 三包 counts nothing.
    parts = numbers(text.simplified[start:end])
    if not parts or value <= 1 or value % 1 or not (counts or value > 100):
        return []
    start, end = start + parts[0].start, start + parts[-1].end
    if "万" in text.simplified[start:end]:
        return [(start, end, f"{value * 2 / _WAN:f}万")]
    return [(start, end, f"{value * 2:f}")] if parts[0].value == value else []


def _plural(text: str, at: int) -> list[Edit]:
    """For the noun that a 1 counted: the last of the words that follow it, as in 1 train ticket."""
    from lemminflect import getAllLemmas, getInflection

    edits: list[Edit] = []
    while (word := _NEXT_WORD.match(text, at)) and word[1] not in STOPWORDS:
        lemmas, at = getAllLemmas(word[1]), word.end()
        is_singular = word[1] in lemmas.get("NOUN", ()) and "ADV" not in lemmas
        if is_singular:
            edits = [(*word.span(1), getInflection(word[1], "NNS")[0])]
        elif edits:
            break
    return edits
