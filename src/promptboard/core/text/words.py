"""Words and sentences."""

from __future__ import annotations

import re
import unicodedata

from promptboard.core.text.regexes import lazy

HAN = "\u3400-\u4dbf\u4e00-\u9fff"

_WORD = lazy(rf"([{HAN}]+)|[^\W_{HAN}]+(?:['’][a-z]+)?")
_ABBREVIATIONS = ["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "vs", "No", "Inc", r"e\.g", r"i\.e", "[A-HJ-Z]"]
_END = lazy(
    r"[。！？\n]+[”’」）]*|(?:[!?]|"
    + "".join(rf"(?<!\b{each})" for each in _ABBREVIATIONS)
    + rf"(?<!^\d)(?<!^\d\d)\.)[\"”’)]{{0,2}}(?=\s|[{HAN}]|$)",
    re.MULTILINE,
)
_CLAUSE_END = lazy(r"(?<=[，;；—])(?!—)|(?<=,)(?!\d)")
_NUMBERING = lazy(r"^(?:\d{1,2}(?:[.)] |[、）]|\.(?=\D))|[-*•] )")

EXAMPLES_TITLE = lazy(r"example|few.?shot|示例|例子|样例|范例|举例", re.IGNORECASE)
STOPWORDS = frozenset(
    """a an the and or but if so as of to in on at by for with from into about is are was were be been being
    am do does did have has had will would shall should can could may might i me my we us our you your he him
    his she her it its they them their this that these those there here what which who when where how
    please""".split()  # noqa: SIM905
)


def normal(text: str) -> str:
    """Without letter case, width and compatibility forms."""
    return unicodedata.normalize("NFKC", text).casefold()


def is_chinese(text: str) -> bool:
    """Whether it has more Chinese characters than English words."""
    return not text.isascii() and len(re.findall(f"[{HAN}]", text)) > len(re.findall("[A-Za-z]+", text))


def words(text: str) -> list[str]:
    """Its words in normal form. Chinese has no spaces, so it gives each pair of neighbouring characters."""
    found: list[str] = []
    for match in _WORD.finditer(normal(text)):
        run = match[1]
        found += [run[at : at + 2] for at in range(max(len(run) - 1, 1))] if run else [match[0]]
    return found


def sentences(text: str) -> list[str]:
    """Its sentences and lines, as written. One with no letter or digit is left out."""
    ends = [0, *(match.end() for match in _END.finditer(text)), len(text)]
    pieces = (text[start:end].strip() for start, end in zip(ends, ends[1:], strict=False))  # noqa: RUF007
    return [piece for piece in pieces if _WORD.search(piece)]


def without_numbering(item: str) -> str:
    """An item of a list, without its number or bullet."""
    return _NUMBERING.sub("", item)


def clauses(sentence: str) -> list[str]:
    """Its parts between commas, semicolons and dashes, each with its mark."""
    return [each for each in _CLAUSE_END.split(sentence) if each]
