"""The numbers in a text, in digits, English words or Chinese numerals."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from decimal import MAX_PREC, Context, Decimal, localcontext
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.words import HAN


class Number(NamedTuple):
    """``text[start:end]`` is the number as written, with its sign and scale ("2 million") and no unit."""

    start: int
    end: int
    value: Decimal


_ONES = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SMALL = {word: at for at, word in enumerate(_ONES + _TEENS)} | {w: at * 10 for at, w in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

# One character for one, so that positions stay the same. The full-width comma is a pause, and is left alone.
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，："} | {0x2212: "-"}
_LETTER = rf"[^\W{HAN}]"
# A token is taken whole, so that no part of an id, a date, a time or a version is read as a number.
_TOKEN = re.compile(
    rf"(?:(?<!{_LETTER})(?<![-%])-(?=\d)|#|(?<![\w.])\.(?=\d))?{_LETTER}++"
    rf"(?:(?:-(?=\d)|(?<=\d)(?:[.:/](?=\d)|,(?=\d{{3}}(?!\d)))|(?<=\d)，(?=0\d\d(?!\d))){_LETTER}++)*+"
)
_PLAIN = r"(?:(?:[1-9]\d{0,2}(?:[,，]\d{3}){1,9}|[1-9]\d{0,29}|0)(?:\.\d{1,30})?|\.\d{1,30})"
_UNIT = r"(?i:[kmc]?[gm]|[kmgt]b|ml|lbs?|oz|ms|mins?|hrs?|[ap]m|days?|hours?|usd|eur|rmb)|[hdsx]"
_AMOUNT = re.compile(rf"(-?{_PLAIN})(?:-({_PLAIN}))?(?:{_UNIT})?", re.ASCII)
_SCALE = re.compile(
    r" (hundred|thousand|million|billion)\b| ?([百千]?[万萬亿億]|[百千](?![克米瓦卡分]))", re.I
)

_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ONES[1:])})\b)?|{'|'.join(_TEENS + _ONES)})\b"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a) hundred\b(?: (?:and )?{_BELOW_100}(?! hundred))?|{_BELOW_100})"
_ENGLISH = re.compile(
    rf"(?<![a-z0-9_])(?:(?:{_BELOW_1000}|a) (?:thousand|million|billion)\b"
    rf"(?: (?:and )?(?={_BELOW_100}))?){{0,3}}(?:{_BELOW_1000})?(?<=[a-z])",
    re.I | re.ASCII,
)
_DIGIT = "零〇一二两兩三四五六七八九"
_FINANCIAL = "壹贰叁肆伍陆柒捌玖"
_CHINESE = re.compile(
    rf"(?P<whole>[{_DIGIT}十][{_DIGIT}十百千万萬亿億]*+|[{_FINANCIAL}][{_FINANCIAL}零拾佰仟万亿]{{0,29}}+(?=[元圆]))"
    rf"(?:点(?P<fraction>[{_DIGIT}]++)(?![十刻点分])(?P<scale>[万亿])?)?"
)
# 两三天 and 三四十 are rough, and have no single value. Three digits or more are read one by one.
_ROUGH = re.compile(rf"(?![{_DIGIT}]{{3,}}$).*[{_DIGIT[2:]}]{{2}}")
# Words in which a numeral counts nothing.
_IDIOMS = re.compile(
    r"(?i:\b(?:no|any|every|some|the|this|that|which|each|another) one\b"
    r"(?![- ](?:hundred|thous|[mb]illion))|\bone (?:of|another)\b)"
    rf"|(?<![{_DIGIT}十百千万])(?:一[些起下定样直般切旦致律向再共同边面会时心味贯并概经]|一点(?![{_DIGIT}])"
    r"|一模一样|一一|十分(?!钟|之)|十足"
    r"|十字|零[售件食钱散用]|[二三]维|二手|四[周处川]|五[金官]|三[明亚星]|两[者样]|九[寨龙])"
    rf"|[统唯单专逐同每另之万不]一(?![{_DIGIT}十百千万])|进一步|(?:第|星期|礼拜|周)[{_DIGIT}十百]+|乱七八糟"
)


def numbers(text: str) -> list[Number]:
    """Its amounts, in order. Ids (A12, #12, 007), dates, times, versions and ordinals are not amounts."""
    text = text.translate(NARROW)
    spelled = _IDIOMS.sub(lambda match: "|" * len(match[0]), text)
    found: list[Number] = []
    with localcontext(Context(prec=MAX_PREC)):
        for number in sorted([*_digits(text), *_english(spelled), *_chinese(spelled)]):
            if not found or number.start >= found[-1].end:
                found.append(number)
    return found


def _digits(text: str) -> Iterator[Number]:
    for token in _TOKEN.finditer(text):
        if not (amount := _AMOUNT.fullmatch(text, token.start(), token.end())):
            continue
        for group in filter(amount.group, (1, 2)):
            (start, end), value = amount.span(group), Decimal(re.sub("[,，]", "", amount[group]))
            if scale := _SCALE.match(text, end):
                value *= _SCALES.get(scale[1].casefold(), 1) if scale[1] else _scale(scale[2])
                end, value = scale.end(), Decimal(int(value)) if value == int(value) else value
            yield Number(start, end, value)


def _english(text: str) -> Iterator[Number]:
    for match in _ENGLISH.finditer(text):
        if parts := [each for each in re.split("[- ]", match[0].lower()) if each not in ("", "and")]:
            yield Number(*match.span(), Decimal(_total(parts)))


def _chinese(text: str) -> Iterator[Number]:
    for match in _CHINESE.finditer(text):
        if len(match[0]) > 30 or (whole := whole_number(match["whole"])) is None:
            continue
        value = Decimal(whole)
        if fraction := match["fraction"]:
            value += Decimal("0." + "".join(str(whole_number(digit)) for digit in fraction))
        yield Number(*match.span(), value * _scale(match["scale"] or ""))


@lru_cache(maxsize=4096)
def whole_number(numeral: str) -> int | None:
    """The value of digits or of a Chinese numeral, if it has a single one."""
    if numeral.isdecimal():
        return int(numeral)
    if _ROUGH.match(numeral):
        return None
    from cn2an import cn2an

    # cn2an reads 一万五, but raises a KeyError for 一亿五.
    numeral = re.sub(rf"(?<=[亿億])[{_DIGIT[2:]}]$", r"\g<0>千万", numeral)
    try:
        return int(cn2an(numeral, "normal"))
    except (ValueError, KeyError):
        return None


def _scale(names: str) -> int:
    return math.prod(whole_number(f"一{name}") or 1 for name in names)


def _total(parts: Sequence[str]) -> int:
    """A scale multiplies all the smaller terms before it."""
    terms: list[int] = []
    for part in parts:
        if scale := _SCALES.get(part):
            smaller = 0
            while terms and terms[-1] < scale:
                smaller += terms.pop()
            terms.append((smaller or 1) * scale)
        else:
            terms.append(_SMALL.get(part, 1))
    return sum(terms)
