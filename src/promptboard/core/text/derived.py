"""Find a word in the longer words that are made from it, and a long number in a longer one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from promptboard.core.text.inflections import degrees, is_known
from promptboard.core.text.numbers import NARROW
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import STOPWORDS

_PREFIX = lazy("un|non|anti|re|pre|mis|dis|over|under|super|ultra")
_SUFFIX = lazy(
    "(?:e?r|e?st|ly|y|ness|[ai]?ble|ful|less|ish|ment|u?al|ity|ous|ive|is[mt]|i[sz]e|e?d|ing|e?s){1,3}"
)
_HEAD, _TAIL = lazy(r"[a-z]{0,30}\Z", re.IGNORECASE | re.ASCII), lazy("[a-z]{0,30}", re.IGNORECASE | re.ASCII)
# After a short word, the others give unrelated words: "assist", "feed".
_CLEAR_SUFFIX = lazy("l?y|u?al(?:ly)?|ful|less")
# Shorter words and numbers are in longer ones by chance.
_MIN_LETTERS, _MIN_DIGITS = 4, 7


def derived_places(phrase: str, text: str) -> Iterator[int]:
    """`cheap` in "cheapest" and "cheapskate", and `QQ` in "QQ12345", but not `cure` in "secure"."""
    phrase, text = phrase.translate(NARROW).strip().lower(), text.translate(NARROW)
    digits = re.sub(r"[-+() ]", "", phrase)
    if digits.isdecimal() and len(digits) >= _MIN_DIGITS:
        yield from (each.start() for each in re.finditer("[- ]?".join(digits), text))
    if not re.fullmatch(r"[a-z]+(?:[- ][a-z]+)*", phrase) or phrase in STOPWORDS or len(phrase) < 2:
        return
    suffix = _SUFFIX if len(phrase) >= _MIN_LETTERS else _CLEAR_SUFFIX
    *words, last = re.split("[- ]", phrase)
    pattern = "[- ]?".join([*words, f"(?:{'|'.join(sorted(degrees(last), key=len, reverse=True))})"])
    for match in re.finditer(pattern, text, re.IGNORECASE | re.ASCII):
        head = _HEAD.search(text, max(match.start() - 30, 0), match.start())
        tail = _TAIL.match(text, match.end())
        before, after = (each[0].lower() if each else "" for each in (head, tail))
        if len(phrase) < 3 and (before or after):
            continue
        # A word that stands alone is the other rules' to find, since they know its letter case.
        neighbours = text[max(match.start() - 1, 0) : match.end() + 1]
        is_longer = before or after or match[0].lower() != phrase or any(map(str.isdigit, neighbours))
        if is_longer and _adds(before, _PREFIX) and _adds(after, suffix):
            yield match.start()


def _adds(rest: str, affix: re.Pattern[str]) -> bool:
    return not rest or bool(affix.fullmatch(rest)) or (len(rest) >= _MIN_LETTERS and is_known(rest))
