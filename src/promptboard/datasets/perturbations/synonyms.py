"""Synonyms, from the user's word list."""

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


def synonyms(text: EditableText, random: Random) -> str:
    """Every listed word is replaced where it is a whole word, each by one synonym throughout."""
    edits: list[Edit] = []
    chosen: dict[str, str] = {}
    for match in text.find(_pattern(tuple(text.synonyms))) if text.synonyms else ():
        word, (start, end) = match[0].lower(), match.span()
        if word not in text.synonyms:
            continue
        new = match_case(match[0], chosen.setdefault(word, random.choice(text.synonyms[word])))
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
