"""``forbidden``: the output holds none of some phrases."""

from __future__ import annotations

from promptboard.core.i18n import comma_list, tr
from promptboard.evals.metrics.by_meaning import score_forbidden
from promptboard.evals.metrics.item_lists import Aliases, Items, aliases_of, find_item, list_metric
from promptboard.evals.metrics.metric import Metric


def forbidden(phrases: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """1 if none of ``phrases``, and none of those in the column ``forbidden``, appears."""
    return list_metric("forbidden", phrases, aliases, _score, score_forbidden)


def _score(phrases: list[str], text: str) -> tuple[float, str]:
    found = [form for each in phrases for form in aliases_of(each) if find_item(form, text, lenient=True)]
    return float(not found), tr("found: {phrases}", phrases=comma_list(found)) if found else ""
