"""``keywords``: the share of the required entities that the output names."""

from __future__ import annotations

from itertools import islice

from promptboard.core.text.patterns import starts
from promptboard.core.text.phrases import places
from promptboard.evals.metrics.listed import Aliases, Items, forms, list_metric, pattern_in
from promptboard.evals.metrics.metric import Metric

# Each search for a pattern is linear, but there may be one for every character.
MAX_MATCHES = 200


def keywords(required: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """The share present of ``required`` and of the column ``keywords``. Any of an item's aliases will do."""
    return list_metric("keywords", required, aliases, _judge)


def find(keyword_item: str, text: str) -> list[int]:
    """Where the item, or an alias of it, starts in the text."""
    found: set[int] = set()
    for form in forms(keyword_item):
        pattern = pattern_in(form)
        found.update(islice(starts(pattern, text), MAX_MATCHES) if pattern else places(form, text))
    return sorted(found)


def _judge(wanted: list[str], text: str) -> tuple[float, str]:
    missing = [forms(each)[0] for each in wanted if not find(each, text)]
    return (len(wanted) - len(missing)) / len(wanted), f"missing: {', '.join(missing)}" if missing else ""
