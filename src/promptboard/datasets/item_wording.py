"""What people write around an item in a Chinese cell: brackets, notes, "and so on" and ordering words."""

from __future__ import annotations

import re

from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import segments
from promptboard.core.text.words import HAN
from promptboard.datasets.titles import readings

_BAN = "(?:请|一律|绝对)?(?:不[得能要可许准应]|不允许|禁止|严禁|避免|切?勿|别)"
_DEMAND = "(?:必须|需要?|应该?|要)"
# 不能使用优惠券 is something that a reply may say.
_SAY = "(?:出现|包含|含有|提到|提及|(?<![能可])使用|说|写)"
_BAN_LEAD = lazy(rf"{_BAN}{_SAY}(?![明服])[:：]?|[^:：]{{1,15}}(?:：|(?<=[{HAN}]):)|(?:例如|比如)")
_DEMAND_LEAD = lazy(rf"{_DEMAND}(?:出现|包含|含有|提到|提及)[:：]?")
_LABEL = lazy("([^:：]{1,15})[:：]")
_QUOTED = lazy('[“「『"‘【《]([^“”「」『』"‘’【】《》]{1,200})[”」』"’】》]')
_BRACKETED = lazy(r"[【《〔\[（(]([^【】《》〔〕\[\]（）()]{1,200})[】》〕\]）)]")
_NOTE = lazy(r"[（(【][^（）()【】]{1,200}[)）】]\Z|\A[（(【][^（）()【】]{1,200}[)）】]")
# 极限词（最好、第一） and 保证（包括承诺）
_LISTED_IN_NOTE = lazy(
    r"(?P<head>[^（(]{1,200})[（(](?:(?:例如|比如|如|包括)[:：]?|(?<=[词语].))(?P<words>[^（()）]{1,200}?)等?[)）]"
)
_SUCH_WORDS = lazy(rf"(?:等|之类的?|[这此一]类的?)[{HAN}]{{0,4}}(?:词|词语|词汇|字样|字眼|表述|用语|说法)\Z")
_AND_SO_ON = ("等", "等等", "之类")
_OR, _AND = ("或", "或者", "或是"), ("和", "及", "与", "以及")
_ORDERING = frozenset("首先 先 然后 再 接着 其次 随后 之后 最后 接下来".split())  # noqa: SIM905
_DESCRIBES = lazy(
    r"\A(?:不得(?!不)|禁止|严禁|避免|任何|所有)|[*＊…（(【《<+＋&＆\\]|\.(?![A-Za-z\d])|[xX×]{2}|..类\Z"
)
_LONGEST_WORD = 4


def meant(item: str, column: str) -> list[str]:
    """The items that it stands for, or else itself."""
    if column == "forbidden" and (listed := _LISTED_IN_NOTE.fullmatch(item)):
        return [listed["head"], listed["words"]]
    if column == "forbidden" and (quoted := _QUOTED.findall(_NOTE.sub("", item) or item)):
        return quoted
    bare = _without_lead(item, column)
    if not _BRACKETED.sub("", bare).strip():
        return _BRACKETED.findall(bare) or [item]
    if bare != item and (quoted := _QUOTED.findall(bare)):
        return quoted
    bare = _NOTE.sub("", bare).strip().rstrip("！!？?…~～ ") or bare
    if column == "steps":
        return [bare]
    return _alternatives(_without_and_so_on(bare), column)


def without_ordering(step: str) -> list[str]:
    """先断电再拆机 is two steps, and neither needs its 先 or its 再 in a reply."""
    words = segments(simplified(step))
    if len(words) < 2 or words[0].text not in _ORDERING:
        return [step]
    marks = [each for each in words if each.text in _ORDERING]
    ends = [*(each.start for each in marks[1:]), len(step)]
    parts = (step[mark.end : end].strip("，, ") for mark, end in zip(marks, ends, strict=True))
    return [each for each in parts if each] or [step]


def is_description(item: str) -> bool:
    """Whether a forbidden item reads like a rule or has a wildcard, so that no reply would have it."""
    # The 如 of 如保证 may mean "such as", and a lone quote is left from a list in one pair of quotes.
    return bool(_DESCRIBES.search(item)) or segments(item)[0].text == "如" or item.count("'") == 1


def _without_lead(item: str, column: str) -> str:
    lead = (_BAN_LEAD if column == "forbidden" else _DEMAND_LEAD).match(simplified(item))
    if not lead and (label := _LABEL.match(item)) and any(e.role == column for e in readings(label[1])):
        lead = label
    return (item[lead.end() :].strip() if lead else "") or item


def _without_and_so_on(item: str) -> str:
    if (such := _SUCH_WORDS.search(simplified(item))) and such.start():
        return item[: such.start()]
    last = segments(item.replace("之类的", "之类"))[-1]
    return item[: last.start] if last.text in _AND_SO_ON and last.start > 1 else item


def _alternatives(item: str, column: str) -> list[str]:
    """Each of several forbidden words is an item, and keywords joined by 或 are aliases."""
    joiners = (*_OR, *_AND) if column == "forbidden" else _OR
    marks = [each for each in segments(simplified(item)) if each.text in joiners]
    edges = [0, *(at for each in marks for at in (each.start, each.end)), len(item)]
    parts = [item[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if any(len(each) < 2 for each in parts):
        return [item]
    # In 7天或15天退款 the two sides share words.
    are_words = all(len(each) <= _LONGEST_WORD and not re.search(r"\d", each) for each in parts)
    if column != "forbidden":
        return [" / ".join(parts) if are_words else item]
    return parts if are_words or all(each.text in _OR for each in marks) else [item]
