"""``keywords``: the share of the required entities that the output names."""

from __future__ import annotations

from itertools import islice

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.patterns import match_starts
from promptboard.core.text.phrases import places
from promptboard.evals.metrics.item_lists import Aliases, Items, aliases_of, list_metric, pattern_in
from promptboard.evals.metrics.metric import Metric

# Each search for a pattern is linear, but there may be one for every character.
MAX_MATCHES = 200


def keywords(required: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """The share of ``required``, and of the column ``keywords``, that appears. An item's aliases count."""
    return list_metric("keywords", required, aliases, _score)


def find_item(item: str, text: str) -> list[int]:
    """Where the item, or an alias of it, starts in the text."""
    found: set[int] = set()
    for form in aliases_of(item):
        pattern = pattern_in(form)
        found.update(islice(match_starts(pattern, text), MAX_MATCHES) if pattern else places(form, text))
    return sorted(found)


def _score(wanted: list[str], text: str) -> tuple[float, str]:
    missing = [aliases_of(each)[0] for each in wanted if not find_item(each, text)]
    note = tr("missing: {items}", items=comma_list(missing)) if missing else ""
    return (len(wanted) - len(missing)) / len(wanted), note
