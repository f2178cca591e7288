"""Synonyms: the built-in lists, and the user's own."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.core.jsondata import as_text
from promptboard.datasets.perturbations.editing import Edit, EditableText, match_case
from promptboard.datasets.readers import column_key, read_table
from promptboard.datasets.readers.table import LIST_SEPARATOR
from promptboard.errors import CasesError, PromptboardWarning, UsageError

MAX_WORDS = 10_000

# "=" holds both ways and ">" one way. A word with several senses is listed only inside a phrase that settles
# which is meant, and a Chinese noun only after a word that shows it is not the end of a name.
_RULES = """
i want to = i would like to; i need to = i have to; i'd like > I would like; can you = could you;
can i > could I; show me > let me see; tell me how > explain how; tell me why > explain why;
tell me if > let me know if; tell me when > let me know when; how do i = how can i;
is it possible to > can I; buy > purchase; buys > purchases; bought > purchased; begin > start;
begins > starts; choose > pick; need help > need assistance; figure out > work out; find out > learn;
get rid of > do away with; fix > repair; big > large; bigger = larger; biggest = largest; maybe = perhaps;
almost = nearly; quickly = rapidly; right now = at the moment; currently > at present; recently > lately;
usually = normally; each day = every day; each week = every week; each month = every month;
in total = altogether; a lot of = lots of; what kind of = what sort of; what type of > what kind of;
movie > film; movies > films; photo > picture; kids = children; mom > mother; dad > father;
my car > my vehicle; taxi = cab; gift > present; a fee > a charge; the fee > the charge; fees > charges;
a problem > a difficulty; the wrong > the incorrect; a mistake = an error; someone = somebody;
anyone = anybody; everyone = everybody; the store > the shop; vacation > holiday; cheap > low-priced;
every year = each year;
帮我 > 替我; 告诉我 > 跟我说; 我想去 > 我打算去; 打算 > 准备; 推荐 > 介绍; 价格 = 价钱; 周边 = 附近;
购买 > 买; 马上 = 立刻; 可以吗 = 行吗; 为什么 > 为何; 怎么办 > 咋办; 如何 > 怎样; 如果 = 假如; 但是 = 可是;
出租车 > 的士; 查一下 = 查询一下; 哪里 = 哪儿; 这里 = 这儿; 那里 = 那儿; 多长时间 = 多久;
什么时候 > 啥时候; 是什么 > 是啥; 一共 = 总共; 谢谢 = 多谢; 快递 > 包裹; 修改 = 更改; 个餐馆 = 个餐厅;
家餐馆 = 家餐厅; 的餐馆 = 的餐厅; 个酒店 = 个宾馆; 家酒店 = 家宾馆; 的酒店 = 的宾馆; 的电话 > 的联系电话
"""


def _built_in() -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for rule in _RULES.split(";"):
        one, sign, other = (part.strip() for part in re.split("([=>])", rule))
        for old, new in [(one, other), (other, one)] if sign == "=" else [(one, other)]:
            found[old.lower()] = (*found.get(old.lower(), ()), re.sub(r"\bi\b", "I", new))
    return found


_BUILT_IN = _built_in()


def synonyms(text: EditableText, random: Random) -> str:
    """Every listed word is replaced, each by one synonym throughout. The user's list comes first."""
    edits: list[Edit] = []
    taken: set[int] = set()
    for listed in filter(None, (text.synonyms, _BUILT_IN)):
        chosen: dict[str, str] = {}
        for match in text.find(_pattern(tuple(listed))):
            word, (start, end) = match[0].lower(), match.span()
            if word not in listed or not taken.isdisjoint(range(start, end)):
                continue
            new = match_case(match[0], chosen.setdefault(word, random.choice(listed[word])))
            taken.update(range(start, end))
            before = text.value[max(start - 4, 0) : start]
            if new.isascii() and (article := re.search(r"\b([Aa])n? $", before)):
                start -= len(article[0])
                new = f"{article[1]}n {new}" if new[0].lower() in "aeiou" else f"{article[1]} {new}"
            edits.append((start, end, new))
    return text.apply(edits)


@lru_cache(maxsize=8)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    def whole(word: str) -> str:
        before = "(?<![A-Za-z'’-])" if word[0].isascii() and word[0].isalnum() else ""
        after = "(?![A-Za-z'’-])" if word[-1].isascii() and word[-1].isalnum() else ""
        return before + re.escape(word) + after

    return re.compile("|".join(map(whole, sorted(words, key=len, reverse=True))), re.IGNORECASE)


def word_list(source: Path | Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The user's synonyms by word, in lower case and in order."""
    entries = _read(source) if isinstance(source, Path) else [("synonyms", *each) for each in source.items()]
    if len(entries) > MAX_WORDS:
        raise UsageError(
            tr("The word list has more than the limit of {limit:,} words. Shorten it.", limit=MAX_WORDS)
        )
    found: dict[str, set[str]] = {}
    for place, word, others in entries:
        if isinstance(others, str):
            others = [each for each in LIST_SEPARATOR.split(others) if each.strip()]
        if (
            not isinstance(others, list | tuple | set)
            or not others
            or not all(map(_is_word, [word, *others]))
        ):
            raise UsageError(
                tr(
                    '{place}: "{word}" needs a word and its synonyms, as in refund: "money back|repayment".',
                    place=place,
                    word=word,
                )
            )
        found.setdefault(word.strip().lower(), set()).update(each.strip() for each in others)
    return {word: tuple(sorted(found[word])) for word in sorted(found)}


def _is_word(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _read(path: Path) -> list[tuple[str, str, Sequence[str]]]:
    layout = tr('A word list is a table with the columns "word" and "synonyms".')
    try:
        table = read_table(path, known={"word", "synonyms"})
    except CasesError as error:
        raise UsageError(paragraph([str(error), layout])) from None
    titles = {column_key(column): column for column in table.columns}
    if not {"word", "synonyms"} <= titles.keys():
        raise UsageError(
            tr(
                "{file}: {layout} Columns found: {columns}.",
                file=path.name,
                layout=layout,
                columns=comma_list(table.columns),
            )
        )
    for note in table.notes:
        warnings.warn(note, PromptboardWarning, stacklevel=2)
    word, others = titles["word"], titles["synonyms"]
    return [
        (f"{path.name}, {row.place}", as_text(row.values.get(word) or ""), row.values.get(others, ""))
        for row in table.rows
    ]
