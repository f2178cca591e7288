"""``keywords``: the share of the required entities that the output names."""

from __future__ import annotations

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.inflections import forms_in_tense
from promptboard.evals.metrics.by_meaning import score_keywords
from promptboard.evals.metrics.item_lists import Aliases, Items, aliases_of, find_item, list_metric
from promptboard.evals.metrics.metric import Metric


def keywords(required: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """The share of ``required``, and of the column ``keywords``, that appears. An item's aliases count."""
    return list_metric("keywords", required, aliases, _score, score_keywords)


def _score(wanted: list[str], text: str) -> tuple[float, str]:
    missing = [aliases_of(each)[0] for each in wanted if not find_item(each, text, forms_in_tense)]
    note = tr("missing: {items}", items=comma_list(missing)) if missing else ""
    return (len(wanted) - len(missing)) / len(wanted), note
