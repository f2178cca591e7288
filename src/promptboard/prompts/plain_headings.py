"""Find the headings that Chinese authors write without Markdown, such as 【角色】 and 一、角色."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import EXAMPLES_TITLE, HAN

_NUMERALS = "一二三四五六七八九"
_HAN_NUMBER = rf"(?P<number>[{_NUMERALS}]?十[{_NUMERALS}]?|[{_NUMERALS}])"
_TITLE = r"(?P<title>[^\s。，,；;！!？?：:{}|【】*][^。，,；;！!？?：:{}|【】*]{0,23}?)"
# The title ends the line, or text follows it after a colon.
_END = r"\**\s*+(?:[:：]\**\s*+|\Z)"
_START = r"[^\S\n]{0,3}\*{0,2}"
_STYLES = {
    "hash": lazy(rf"{_START}(?P<mark>＃{{1,6}})\s*+{_TITLE}{_END}"),
    "part": lazy(
        rf"{_START}第\s?(?P<number>[{_NUMERALS}十]{{1,3}}|\d\d?)\s?(?P<mark>部分|章|节|節|篇)"
        rf"(?:[\s、：:.．]*+{_TITLE})?{_END}"
    ),
    "numeral": lazy(rf"{_START}{_HAN_NUMBER}[、.．]\s*+\**【?{_TITLE}】?{_END}"),
    "subnumeral": lazy(rf"{_START}[（(]{_HAN_NUMBER}[)）]、?\s*+\**{_TITLE}{_END}"),
    "digit": lazy(rf"{_START}(?P<number>\d\d?)(?P<mark>[、.．）)])(?!\d)\s*+\**【?{_TITLE}】?{_END}"),
    "bracket": lazy(rf"{_START}(?P<mark>[【〖])\s*+{_TITLE}[:：]?\s*+[】〗]\**[:：]?\s*+"),
    "square": lazy(rf"{_START}[\[［]{_TITLE}[\]］]\**[:：]?\s*+\Z"),
    "bold": lazy(rf"[^\S\n]{{0,3}}\*\*{_TITLE}(?:\*\*{_END}|[:：]\*\*\s*+)"),
    "symbol": lazy(rf"(?P<mark>[■◆▍▌]|={{2,9}}|-{{3,9}})\s*+{_TITLE}\s*+(?:[=-]{{2,9}})?[:：]?\s*+\Z"),
    "colon": lazy(rf"(?P<title>[{HAN}][{HAN}A-Za-z/ ]{{1,7}})[:：]\s*+\Z"),
}
# Nothing else is written like these, so one is enough, and a line that ends in a colon is below them.
_UNMISTAKABLE = ("hash", "part", "bracket")
_LIST_NUMBER = lazy(rf"{_START}[（(]?(?P<number>\d\d?|[{_NUMERALS}十]{{1,3}})[、.．）)]")
_LEAD_IN = lazy("如下|以下|下列|下面|例如|比如|譬如|包括|包含|^[请請]|[是为為有说說]$")
_NUMBER_PREFIX = lazy(rf"^[{_NUMERALS}十\d]{{1,3}}[、.．]\s*")
# The labels inside an example or a dialogue.
_SPEAKER = lazy(r"(?:用[户戶]|[客顾顧][户戶客服]|助[手理]|[买買卖賣]家|[问問答]|user|assistant|ai)\s?\d*")
_ASKED = lazy(r"(?:用[户戶])?(?:[输輸]入|[问問][题題]|提[问問])\s?\d*")
_ANSWERED = lazy(r"(?:[输輸]出|回[答复覆]|答案)\s?\d*")


class PlainHeading(NamedTuple):
    """``end`` is where the heading ends in its line, and ``is_inline`` says that text follows it there."""

    style: str
    mark: str
    number: int
    title: str
    end: int
    is_inline: bool


def plain_heading(line: str) -> PlainHeading | None:
    """What the line would be as a heading. Only the lines around it can tell whether it is one."""
    for style, pattern in _STYLES.items():
        if not (match := pattern.match(line)):
            continue
        parts = match.groupdict()
        title = _NUMBER_PREFIX.sub("", parts["title"] or match[0]).strip()
        has_words = re.search(rf"[^\W\d{_NUMERALS}十]" if style in _UNMISTAKABLE else f"[{HAN}]", title)
        if not has_words or (style == "colon" and _LEAD_IN.search(title)):
            return None
        number, is_inline = _number(parts.get("number") or "0"), bool(line[match.end() :].strip())
        return PlainHeading(style, parts.get("mark") or "", number, title, match.end(), is_inline)
    return None


def outermost_headings(lines: Sequence[str], before: int) -> dict[int, PlainHeading]:
    """The headings of the highest level, by line. The first must come ``before`` that line.

    ``lines`` has no blank ones. A line that can't be a heading, such as code, is any other text.
    """
    by_style: dict[tuple[str, str], dict[int, PlainHeading]] = defaultdict(dict)
    for at, line in enumerate(lines):
        if heading := plain_heading(line):
            by_style[heading.style, heading.mark][at] = heading
    levels = [found for each in by_style.values() if (found := _confirmed(each, lines))]
    levels = [each for each in levels if min(each) < before]
    if any(len(each) > 1 and _style_of(each) in _UNMISTAKABLE for each in levels):
        levels = [each for each in levels if _style_of(each) != "colon"]
    # A lone heading at the very top is the title of the whole text.
    lone = [
        each
        for each in levels
        if min(each) and _style_of(each) in _UNMISTAKABLE and not each[min(each)].is_inline
    ]
    return min([each for each in levels if len(each) > 1] or lone, key=min, default={})


def follows_in_list(lines: Sequence[str], line: str) -> bool:
    """Whether the line has the number after one that the lines have."""
    return any(number - 1 in _numbers_like(line, lines) for number in _numbers_like(line, [line]))


def _style_of(level: dict[int, PlainHeading]) -> str:
    return next(iter(level.values())).style


def _confirmed(found: dict[int, PlainHeading], lines: Sequence[str]) -> dict[int, PlainHeading]:
    """Of the lines of one style, those that are headings."""
    if _style_of(found) in ("numeral", "subnumeral", "digit"):
        return _numbered(found, lines)
    counts = Counter(each.title for each in found.values())
    kept: dict[int, PlainHeading] = {}
    in_examples, follows_question, content = False, False, -1
    for at, heading in found.items():
        title = heading.title.casefold()
        is_question = bool(_SPEAKER.fullmatch(title) or (in_examples and _ASKED.fullmatch(title)))
        is_label = is_question or bool(follows_question and in_examples and _ANSWERED.fullmatch(title))
        follows_question = is_question
        # Labelled lines right below a heading or a colon are its content, such as the parts of a reply.
        is_introduced = at and (_ends_in_colon(lines[at - 1]) or _is_bare(kept.get(at - 1)))
        if heading.is_inline and (is_introduced or content == at - 1 >= 0):
            content = at
        elif not is_label and (counts[heading.title] == 1 or EXAMPLES_TITLE.search(title)):
            kept[at], in_examples = heading, bool(EXAMPLES_TITLE.search(title))
    return kept


def _numbered(found: dict[int, PlainHeading], lines: Sequence[str]) -> dict[int, PlainHeading]:
    """Unlike a list's items, numbered headings are all short, and each has text of its own below it."""
    is_digit = _style_of(found) == "digit"
    kept: dict[int, PlainHeading] = {}
    number = 0
    for at, heading in found.items():
        # An author who deletes 三 may leave 四 as it is. A digit out of turn belongs to a list inside.
        if heading.number != number + 1 and (is_digit or not 0 < number < heading.number):
            continue
        if heading.is_inline:
            is_heading = not is_digit and len(heading.title) <= 8
        else:
            is_heading = _has_body(at, heading, lines) and not (is_digit and len(heading.title) > 10)
        if is_heading:
            kept[at], number = heading, heading.number
    if not kept:
        return {}
    first, last = min(kept), max(kept)
    is_introduced = first and _ends_in_colon(lines[first - 1])
    if is_introduced and (is_digit or kept[first].is_inline):
        return {}
    # A list goes on with an item that is no heading.
    later = _numbers_like(lines[last], lines[last + 1 :])
    return {} if next(iter(later), 0) == number + 1 else kept


def _has_body(at: int, heading: PlainHeading, lines: Sequence[str]) -> bool:
    if at + 1 == len(lines):
        return False
    if heading.style == "digit" and lines[at + 1].startswith((" ", "\t")):
        return False
    return list(_numbers_like(lines[at], [lines[at + 1]])) != [heading.number + 1]


def _numbers_like(model: str, lines: Iterable[str]) -> Iterable[int]:
    """The numbers of the lines that are numbered in the same way as ``model``."""

    def form(match: re.Match[str] | None) -> tuple[bool, str] | None:
        return match and (match["number"].isdigit(), match[0][-1])

    wanted = form(_LIST_NUMBER.match(model))
    return (_number(m["number"]) for line in lines if (m := _LIST_NUMBER.match(line)) and form(m) == wanted)


def _is_bare(heading: PlainHeading | None) -> bool:
    return bool(heading and not heading.is_inline)


def _ends_in_colon(line: str) -> bool:
    return line.rstrip("* \t\u3000").endswith((":", "："))


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    tens, mark, ones = text.rpartition("十")
    return (10 * (_NUMERALS.find(tens) + 1) if mark else 0) + (_NUMERALS.find(ones) + 1 if ones else 0)
