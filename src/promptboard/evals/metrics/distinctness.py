"""``distinctness``: how far the output's wording is from the nearest competitor's."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from promptboard.core.files import read_text
from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.scripts import simplified
from promptboard.core.text.words import STOPWORDS, words
from promptboard.datasets.case import Case
from promptboard.datasets.readers import SUFFIXES, column_key, read_table
from promptboard.errors import DefinitionError
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell, items

_COLUMNS = ("competitors", "text")


def distinctness(competitors: str | os.PathLike[str] | Sequence[str] = ()) -> Metric:
    """1 minus the TF-IDF cosine to the nearest text here, in this file, or in the column ``competitors``."""
    names_file = isinstance(competitors, os.PathLike) or (
        isinstance(competitors, str) and competitors.lower().endswith((*SUFFIXES, ".txt", ".md"))
    )
    shared = _read(Path(str(competitors))) if names_file else items(competitors)
    counted = [_terms(each) for each in shared]

    def asks(case: Case) -> list[str]:
        return shared + items(cell(case, "competitors"))

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[float, str]:
        if not (own := _terms(outcome.text)):
            return 0.0, tr("it has no words")
        texts = asks(case)
        cosines = _cosines(own, counted + [_terms(each) for each in texts[len(shared) :]])
        nearest = max(cosines)
        note = tr("nearest: {text}", text=texts[cosines.index(nearest)][:80]) if nearest else ""
        return max(round(1 - nearest, 9), 0.0), note

    return Builtin(score, name="distinctness", asks=asks, columns=("competitors",), settings=shared or None)


def _read(path: Path) -> list[str]:
    if path.suffix.lower() not in SUFFIXES:
        if not (texts := items(read_text(path, "competitors").splitlines())):
            raise DefinitionError(
                tr("The competitor file {path} is empty. Write one text on each line.", path=path)
            )
        return texts
    table = read_table(path, known=_COLUMNS)
    column = next((each for each in table.columns if column_key(each) in _COLUMNS), None)
    if not (texts := items([row.values.get(column or "") for row in table.rows])):
        raise DefinitionError(
            tr(
                '{file} has no texts in a column "competitors" or "text". Columns found: {columns}.',
                file=path.name,
                columns=comma_list(table.columns),
            )
        )
    return texts


def _terms(text: str) -> Counter[str]:
    found = words(simplified(text))
    return Counter([each for each in found if each not in STOPWORDS] or found)


def _cosines(own: Counter[str], others: list[Counter[str]]) -> list[float]:
    """With smoothed IDF over these texts alone, so that a score doesn't depend on the other cases."""
    frequency = Counter(term for each in (own, *others) for term in each)
    weights = {term: 1 + math.log((len(others) + 2) / (count + 1)) for term, count in frequency.items()}

    def unit(terms: Counter[str]) -> dict[str, float]:
        size = math.hypot(*(count * weights[term] for term, count in terms.items()))
        return {term: count * weights[term] / size for term, count in terms.items()}

    mine = unit(own)
    return [sum(mine.get(term, 0) * weight for term, weight in unit(each).items()) for each in others]
