"""Ids, web addresses and e-mail addresses."""

from __future__ import annotations

import re

from promptboard.core.text.numbers import NARROW
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN

_LETTER = rf"(?u:[^\W{HAN}])"
_PATH = r"[\w/?=&#%+~@:.-]*[\w/]"
# Each starts where a run of its characters does, so the search is linear.
_CODE = lazy(
    rf"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+|\b(?:https?://|www\.){_PATH}"
    rf"|(?<![\w.-])(?:[a-z\d-]++\.)+(?:com|org|net|edu|gov|io|ai|co|cn|hk|tw|uk)\b(?:/{_PATH})?"
    rf"|(?P<id>#?(?<!{_LETTER}){_LETTER}++(?:(?:-|(?<=\d)[.:/](?=\d)){_LETTER}++)*+)",
    re.IGNORECASE | re.ASCII,
)
_DIGIT = lazy(r"\d")


def codes(text: str) -> list[tuple[int, int]]:
    """The start and end of each. An id is any word with a digit, so an amount is one too."""
    matches = _CODE.finditer(text.translate(NARROW))
    return [each.span() for each in matches if not each["id"] or _DIGIT.search(each[0])]
