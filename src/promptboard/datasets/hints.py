"""Guesses at what a column was meant to be. They are only ever suggested to the user."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN
from promptboard.datasets.readers import Table, column_key
from promptboard.datasets.titles import readings
from promptboard.prompts.contracts.schema import Schema, choices, options
from promptboard.prompts.contracts.spelling import fold_text

_INPUT_TITLE = lazy(
    r"(?:\w+_)?(?:input|question|query|message|request|utterance|text|prompt|sentence|review|content)s?"
)
_OTHER_TITLE = lazy(
    r"(?:\w+_)?(?:id|uuid|no|number|index|key|date|time|answer|ideal|label|output|response|reply|notes?"
    r"|correct|status|keywords|steps|forbidden|reference|rubric)"
)
_WORDS = lazy(rf"(?<!\w)[^\W\d_]{{2,}}+(?![\w-]*+(?<=\d))|[{HAN}]")
# The columns that switch a metric on, and that a classifier's data set may use for its labels.
_MAY_HOLD_LABELS = ("sentiment", "reference", "source", "keywords", "steps")


def likeliest_input(table: Table, columns: Iterable[str]) -> str | None:
    """The column that is named like an input, or else the one with clearly the most words."""
    words = {}
    for column in columns:
        is_id = any(each.role == "id" for each in readings(column))
        if not is_id and not _OTHER_TITLE.fullmatch(column_key(column)):
            cells = (as_text(row.values.get(column) or "")[:500] for row in table.rows[:20])
            words[column] = sum(len(_WORDS.findall(cell)) for cell in cells)
    named = [each for each in words if _INPUT_TITLE.fullmatch(column_key(each))]
    ranked = sorted(named or filter(words.__getitem__, words), key=words.__getitem__, reverse=True)
    if named or len(ranked) == 1 or (ranked and words[ranked[0]] > 1.5 * words[ranked[1]]):
        return ranked[0]
    return None


def answers_hint(name: str, table: Table, others: Mapping[str, str], output: Schema) -> str:
    """For a file with no expected values, in which a metric's column seems to hold them."""
    allowed = {fold_text(as_text(e)) for member in options(output, output) for e in choices(member) or ()}
    found = [key for key in _MAY_HOLD_LABELS if key in others]
    for key in found:
        title = others[key]
        cells = {
            fold_text(as_text(e)) for row in table.rows if (e := row.values.get(title)) not in (None, "")
        }
        is_tone = found == ["sentiment"] and all(re.fullmatch(r"-?\w+(?: \w+)?", each) for each in cells)
        if cells and (is_tone or cells <= allowed):
            return tr(
                '{file}: the column "{title}" switches on a metric of its own, and the output is not '
                "compared with it. If it holds the right answers, pass --column expected={title}.",
                file=name,
                title=title,
            )
    return ""
