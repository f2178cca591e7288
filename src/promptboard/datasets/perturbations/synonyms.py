"""Synonyms, from the user's word list."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

from promptboard.core.i18n import comma_list, error_message, paragraph, tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import tag_at
from promptboard.datasets.perturbations.editing import Edit, EditableText, match_case
from promptboard.datasets.readers import column_key, read_table
from promptboard.datasets.readers.table import LIST_SEPARATOR, describe_place
from promptboard.errors import CasesError, PromptboardWarning, UsageError

MAX_WORDS = 10_000


def synonyms(text: EditableText, random: Random) -> str:
    """Only one listed word is replaced, so that it can be named if the answer breaks."""
    found = swaps(text)
    return random.choice(found[random.choice(sorted(found))]) if found else text.value


def swaps(text: EditableText) -> dict[str, list[str]]:
    """By each listed word that it has, the text with each of the word's synonyms in its place throughout."""
    if not text.synonyms:
        return {}
    pattern, entries = _index(tuple(text.synonyms))
    places: dict[str, list[re.Match[str]]] = {}
    for match in pattern.finditer(text.simplified):
        if match[0].lower() in entries and text.can_reword(*match.span()) and _is_whole(text, *match.span()):
            places.setdefault(match[0].lower(), []).append(match)
    found = {}
    for word, matches in places.items():
        others = (
            other if entry in text.value.lower() else simplified(other)
            for entry in entries[word]
            for other in text.synonyms[entry]
        )
        found[word] = [text.apply(_swap(each, other) for each in matches) for other in others]
    return found


def _is_whole(text: EditableText, start: int, end: int) -> bool:
    """The dictionary has a verb with its object as one word, and 发票 is still whole in 开发票."""
    if not text.cuts_a_word(start, end) or (start, end) in text.possible_words:
        return True
    if end - start < 2 or not start or text.cuts_a_word(start - 1, end):
        return False
    return tag_at(text.simplified[start - 1], 0) == "v" and tag_at(text.simplified[start:end], 0) == "n"


def _swap(match: re.Match[str], synonym: str) -> Edit:
    (start, end), new = match.span(), match_case(match[0], synonym)
    if new.isascii() and (article := re.search(r"\b([Aa])n? $", match.string[max(start - 4, 0) : start])):
        start -= len(article[0])
        new = f"{article[1]}n {new}" if new[0].lower() in "aeiou" else f"{article[1]} {new}"
    return start, end, new


@lru_cache(maxsize=8)
def _index(words: tuple[str, ...]) -> tuple[re.Pattern[str], Mapping[str, Sequence[str]]]:
    """What finds the words in simplified characters, and the entries for each."""

    def whole(word: str) -> str:
        before = "(?<![A-Za-z'’-])" if word[0].isascii() and word[0].isalnum() else ""
        after = "(?![A-Za-z'’-])" if word[-1].isascii() and word[-1].isalnum() else ""
        return before + re.escape(word) + after

    entries: dict[str, list[str]] = {}
    for word in words:
        entries.setdefault(simplified(word), []).append(word)
    return re.compile("|".join(map(whole, sorted(entries, key=len, reverse=True))), re.IGNORECASE), entries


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
        raise UsageError(paragraph([error_message(error), layout])) from None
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
        (
            tr("{name}, {place}", name=path.name, place=describe_place(row.place)),
            as_text(row.values.get(word) or ""),
            row.values.get(others, ""),
        )
        for row in table.rows
    ]
