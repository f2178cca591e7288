"""``format``: the reply met the output contract at the first try."""

from __future__ import annotations

from typing import Any

from promptboard.evals.metrics.metric import Builtin, Metric, Outcome


def format() -> Metric:
    return Builtin(_score, name="format")


async def _score(output: Any, outcome: Outcome) -> tuple[bool, str]:
    return not outcome.rejections, f"asked again: {outcome.rejections[0]}" if outcome.rejections else ""
