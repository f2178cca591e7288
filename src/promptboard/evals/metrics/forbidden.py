"""``forbidden``: the output holds none of some phrases."""

from __future__ import annotations

from promptboard.evals.metrics.keywords import find
from promptboard.evals.metrics.listed import Aliases, Items, forms, list_metric
from promptboard.evals.metrics.metric import Metric


def forbidden(phrases: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """1 if nothing appears of ``phrases`` and of the column ``forbidden``."""
    return list_metric("forbidden", phrases, aliases, _judge)


def _judge(phrases: list[str], text: str) -> tuple[float, str]:
    found = [form for each in phrases for form in forms(each) if find(form, text)]
    return float(not found), f"found: {', '.join(found)}" if found else ""
