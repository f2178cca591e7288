"""Booleans, numbers and dates as people and models write them."""

from __future__ import annotations

import re
import unicodedata
from datetime import date
from decimal import Decimal

from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy

_TRUE = ["true", "yes", "y", "on", "1", "是", "是的", "对", "对的", "真", "正确"]
_FALSE = ["false", "no", "n", "off", "0", "否", "不是", "不是的", "不", "不对", "不正确"]
_FALSE += ["错", "错的", "假", "错误"]
_TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_NUMBER = lazy(r"[-+]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})(e[-+]?\d{1,3})?", re.ASCII)
# These only say what is counted. Another word may change the number, as 万 does, or be the wrong unit.
_COUNTER = lazy(r"(?<=\d) ?[人个名位只本张件条次份台辆棵支页岁元]\Z|(?<=\d) (?:people|items?|pages?)\Z")
_BRACKETS = lazy(r"【(.*)】|『(.*)』|《(.*)》|\[(.*)\]|\((.*)\)|__(.*)__|<(.*)>")
_WIDE = lazy("[\uff00-\uffef]+")
_PAIRS = {'""', "''", "``", "**", "“”", "‘’", "「」"}
_DATE = lazy(
    r"(\w{1,9}?)(?:st|nd|rd|th)?[-/., 年月]+(\w{1,9}?)(?:st|nd|rd|th)?[-/., 月]+(\d{1,4})[日号]?", re.ASCII
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905


class AmbiguousError(Exception):
    """A spelling with two readings. It is not a ValueError, as trying another type can't resolve it."""


def fold_text(text: str) -> str:
    """Text without its case, width, spacing, wrapping quotes or emphasis, and closing full stop."""
    # Only widths are unified: all of NFKC would make 10² into 102.
    text = _WIDE.sub(
        lambda match: unicodedata.normalize("NFKC", match[0]), unicodedata.normalize("NFC", text)
    )
    inner = text = " ".join(text.casefold().split())
    for _ in range(4):
        inner = inner.rstrip(".!。 ")
        if inner[:1] + inner[1:][-1:] not in _PAIRS:
            break
        inner = inner[1:-1].strip()
    return inner or text


def fold_key(key: str) -> str:
    """A key without its case and separators, so that firstName and "First name" are first_name."""
    return re.sub(r"[\s_-]+", "", fold_text(key))


def without_brackets(text: str) -> str:
    """A label without the brackets around it, and folded if it had any."""
    match = _BRACKETS.fullmatch(fold_text(text))
    return "".join(match.groups("")) if match else text


def read_bool(text: str) -> bool | None:
    return _TRUTH.get(fold_text(text))


def read_number(text: str, *, may_be_list: bool = False) -> Decimal | None:
    """A comma before groups of three digits separates thousands; any other is a decimal comma.

    Where the text ``may_be_list``, as no type says that it is a number, "1,2" is not one.
    """
    text = fold_text(text).replace("−", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?", text):
        text = re.sub("[, ]", "", text)
    elif may_be_list and re.fullmatch(r"[-+]?\d+,\d+", text):
        return None
    elif re.fullmatch(r"[-+]?(\d+|\d{1,3}([. ]\d{3})+),\d+", text):
        text = re.sub("[. ]", "", text).replace(",", ".")
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def read_amount(text: str) -> Decimal | None:
    """A number in a reply, which may say what it counts, or stand in 【】 or between dollar signs."""
    # "3，5" is a list, "1\n200" is two lines, and "0.33..." goes on.
    if re.search(r"，(?!\d{3}(?!\d))|\d\s*\n\s*\d|\.\.", text[:2000]):
        return None
    text = fold_text(text)
    if text[:1] + text[-1:] in ("【】", "$$"):
        text = text[1:-1]
    return read_number(_COUNTER.sub("", re.sub("^一?共有?", "", text)))


def read_date(text: str) -> date | None:
    """The date, if its year has four digits. Day and month must not be interchangeable."""
    if len(text) > 40 or not (match := _DATE.fullmatch(fold_text(text))):
        return None
    parts = match.groups()
    names = [part for part in parts if not part.isdigit()]
    numbers = [int(part) for part in parts if part.isdigit()]
    months = [n for n, full in enumerate(_MONTHS, 1) for name in names if name[2:] and full.startswith(name)]
    if len(names) == 1 and months and max(numbers) > 999:
        year, month, day = max(numbers), months[0], min(numbers)
    elif not names and len(parts[0]) == 4:
        year, month, day = numbers
    elif not names and len(parts[2]) == 4:
        year, (month, day) = numbers[2], sorted(numbers[:2])
        if month != day <= 12:
            raise AmbiguousError(
                tr(
                    '"{text}" could be two dates. Write it year first, as in {year}-12-31',
                    text=text,
                    year=year,
                )
            )
    else:
        return None
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        return None
