"""Kinds that should change the answer. Each takes the case's instruction for the edit, or ""."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from promptboard.core.i18n import tr
from promptboard.core.text.numbers import numbers
from promptboard.core.text.words import HAN, STOPWORDS
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.facts import Amount, ids
from promptboard.datasets.perturbations.quantities import is_counted

_DIGITS = re.compile(r"-?\d(?:[\d,.]*\d)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y|t)?"
_DATE_OR_TIME = re.compile(
    r"(?:[\d〇零一二三四]{4} ?年)|[\d一二两三四五六七八九十]{1,3} ?(?:月|[日号]|点(?: ?\d\d? ?分?)?)"
    rf"|\b{_MONTH}\.? \d{{1,4}}\b(?:, \d{{4}})?|\b\d\d? (?:of )?{_MONTH}\b(?: \d{{4}})?"
    r"|\b(?:in|since) (?:19|20)\d\d\b(?! [a-z]+s\b)|\b\d\d? ?(?:[ap]\.?m\b|o['’]clock)",
    re.IGNORECASE,
)
# Ordinals, discounts and models, as in iPhone 15.
_NO_QUANTITY = re.compile(r"第 ?\d+|[\d.]{1,4} ?折|\b[a-z]+[A-Z][A-Za-z]* \d+")
_RANGE = re.compile(r"(?<![\w-])\d{1,4}-\d{1,4}(?![A-Za-z0-9-])", re.ASCII)
_RANGE_GOES_ON = re.compile(r" ?(?:to|[-–~～到至]) ?\d")
_NUMBER_LABEL = r"(?:编号|号码|单号|尾号|号|(?i:id))"
_ENGLISH_LABEL = r"(?i:number|no\.|id|code|reference)"
_CLAUSE_START = r"(?:\A|(?<=[，。；！？\n])|(?<=[,.;!?] ))"


def changed_number(text: EditableText, instruction: str) -> str:
    """``3 -> 5`` changes the first 3. Otherwise the first quantity is doubled, and no date or time."""
    skipped, ranges = _positions(text.value, _DATE_OR_TIME, _NO_QUANTITY), _positions(text.value, _RANGE)
    free = [
        e for e in text.amounts if not text.overlaps_literal(e.start, e.end) or (e.unit and e.start in ranges)
    ]
    found = [e for e in free if e.start not in skipped and not text.overlaps_fixed_term(e.start, e.end)]
    if not instruction:
        return _doubled(text, found)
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
    for each in (*found, *free, *text.amounts):
        if each.value == old.value:
            return text.apply([(each.start, each.end, sides[1][new.start : new.end])])
        digits = _DIGITS.match(text.value, each.start, each.end)
        if digits and digits[0] == sides[0][old.start : old.end]:  # The 5 of 5万.
            return text.apply([(*digits.span(), sides[1][new.start : new.end])])
    return text.value


def _positions(text: str, *patterns: re.Pattern[str]) -> set[int]:
    return {at for pattern in patterns for each in pattern.finditer(text) for at in range(*each.span())}


def _doubled(text: EditableText, amounts: list[Amount]) -> str:
    """Digits come before words. Of a range, the upper end is doubled, so that it stays a range."""
    amounts = [each for each in amounts if each.value and not _RANGE_GOES_ON.match(text.value, each.end)]
    for each in amounts:
        if digits := _DIGITS.match(text.value, each.start, each.end):
            with suppress(InvalidOperation):
                return text.apply([(*digits.span(), f"{Decimal(digits[0].replace(',', '')) * 2:f}")])
    # "One" and 一 are mostly a pronoun or an article, and 三包 counts nothing.
    spelled = (each for each in amounts if each.value > 1 and (each.unit or is_counted(text, each)))
    for each in spelled:
        if text.value.endswith("万", 0, each.end):
            return text.apply([(each.start, each.end - 1, f"{each.value * 2 / 10_000:f}")])
        return text.apply([(each.start, each.end, f"{each.value * 2:f}")])
    return text.value


def removed_id(text: EditableText, instruction: str) -> str:
    """Remove every occurrence of the named id, or else of the first id, with the words that introduce it."""
    if not (name := instruction or next((text.value[start:end] for start, end in ids(text.value)), "")):
        return text.value
    own = rf"(?<![A-Za-z0-9])#?{re.escape(name)}(?![A-Za-z0-9])"
    if not re.search(own, text.value):
        return text.value
    rest = (_without_chinese_id if re.search(f"[{HAN}]", text.value) else _without_english_id)(
        text.value, own
    )
    rest = re.sub(r"[,，;；] ?\Z", "。" if text.chinese else ".", rest.strip())
    if not re.search(r"\w", rest) or re.fullmatch(own, text.value.strip()):
        raise ValueError(tr("nothing is left of the input without its id"))
    return rest


def _without_chinese_id(text: str, own: str) -> str:
    label = rf"{_NUMBER_LABEL} ?(?:[是为:：] ?)?"

    def subject(clause: re.Match[str]) -> str:
        """In 快递单号是A1，到哪了 the next clause is about 快递, and needs it."""
        following = re.split("[，。；！？,;!?]", text[clause.end() : clause.end() + 40])[0]
        owner = re.sub(r"(?<![订运工账保])单$|的$", "", clause["owner"])
        needs_it = following and not re.search("[我你您请帮这那它]|麻烦|谢", following)
        return owner if needs_it and owner != "我" and owner.removeprefix("我的") not in following else ""

    # A clause that only states the id has no verb before the label.
    stated = "(?:编号|号码|尾号|号|(?i:id)|(?<=单)(?=[是为:：]))"
    owner = rf"(?P<owner>(?:我的?)?(?:(?![查看问帮请把给改退])[{HAN}]){{0,3}}?单?)"
    text = re.sub(
        rf"{_CLAUSE_START}{owner}{stated} ?(?:[是为:：] ?)?{own}(?:[，。；,;] ?|\Z)",
        subject,
        text,
    )
    text = re.sub(rf"{_CLAUSE_START}{own}[，。；,; ]+", "", text)
    text = re.sub(rf"[(（](?:[{HAN}]{{0,4}}{label})?{own}[)）]", "", text)
    text = re.sub(rf"(?:(?<=账号)|(?<=卡)号) ?(?:[是为:：] ?)?{own} ?", "", text)
    text = re.sub(rf"(?<=[订运工账保]单){label}{own} ?", "", text)
    text = re.sub(
        rf"{label}{own} ?的(?=[{HAN}])|(?:{_CLAUSE_START}|(?<=[查看问下把])){own} ?的", "这个", text
    )
    return re.sub(rf"(?:{label}|[是为:：])? ?{own} ?", "", text)


def _without_english_id(text: str, own: str) -> str:
    def opening(clause: re.Match[str]) -> str:
        return clause["next"].upper() if clause[0][0].isupper() else clause["next"]

    def pronoun(found: re.Match[str]) -> str:
        before = found["before"] or ""
        if before and before.strip().lower() not in STOPWORDS:
            return before.rstrip(": ")
        return f"{before}it" if before else "It"

    text = re.sub(
        rf"\b(for|of|about|on|with|is) (?=(?:order|invoice|ticket|booking) (?:{_ENGLISH_LABEL} )?{own})",
        r"\1 my ",
        text,
    )
    statement = rf"(?i:(?:my |the |our )?(?:[a-z]+ )?{_ENGLISH_LABEL}|(?:my |the )?order)(?: is|:) {own}"
    text = re.sub(rf"{_CLAUSE_START}{statement}(?:,? and |[,.;] |\.?\Z)(?P<next>\w?)", opening, text)
    text = re.sub(
        rf" ?\((?:[A-Za-z.:]+ ){{0,2}}{own}\)|,? (?:with (?:the )?)?{_ENGLISH_LABEL}:? {own}", "", text
    )
    return re.sub(rf"(?P<before>\b[A-Za-z]+:? )?{own}", pronoun, text)
