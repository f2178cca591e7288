"""The numbers in a text, in digits, English words or Chinese numerals."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import MAX_PREC, Context, Decimal, localcontext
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
_SMALL |= {char: at for at, char in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "十": 10, "百": 100}
_SCALES |= {"千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}

# One character for one, so that positions stay the same. The full-width comma is a pause, and is left alone.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，："} | {0x2212: "-"}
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
_CHINESE = re.compile(rf"[{_DIGIT}十][{_DIGIT}十百千万萬亿億]*+(?:点[{_DIGIT}]++(?![十刻点分])[万亿]?)?")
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
    text = text.translate(_NARROW)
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
                for name in [scale[1].casefold()] if scale[1] else scale[2]:
                    value *= _SCALES.get(name, 1)
                end, value = scale.end(), Decimal(int(value)) if value == int(value) else value
            yield Number(start, end, value)


def _english(text: str) -> Iterator[Number]:
    for match in _ENGLISH.finditer(text):
        if parts := [each for each in re.split("[- ]", match[0].lower()) if each not in ("", "and")]:
            yield Number(*match.span(), Decimal(_total(parts)))


def _chinese(text: str) -> Iterator[Number]:
    for match in _CHINESE.finditer(text):
        whole, _, fraction = match[0].partition("点")
        if len(match[0]) > 30:
            continue
        if not _SCALES.keys() & set(whole) and len(whole) > 2:
            value = Decimal(_joined(whole))
        elif re.search(f"[{_DIGIT[2:]}]{{2}}", whole):
            # 两三天 and 三四十 are rough, and have no single value.
            continue
        else:
            value = Decimal(_total(whole))
            # In 一万五 and 三百二 the last digit is of the next scale down.
            if len(whole) > 2 and whole[-1] in _SMALL and whole[-2] in _SCALES:
                value += _SMALL[whole[-1]] * (_SCALES[whole[-2]] // 10 - 1)
        if fraction:
            value = (value + Decimal(f"0.{_joined(fraction)}")) * _SCALES.get(fraction[-1], 1)
        yield Number(*match.span(), value)


def _joined(digits: str) -> str:
    return "".join(str(_SMALL[char]) for char in digits if char in _SMALL)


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
