"""``state``: a flow is in the expected state after a turn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import as_text
from promptboard.datasets.case import Case
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput


def state_metric(states: Sequence[str]) -> Metric:
    def expected(case: Case) -> str:
        written = as_text(case.columns.get("state", "")).strip()
        alike = (each for each in states if each.casefold() == written.casefold())
        return written if written in states else next(alike, written)

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool, str]:
        if outcome.state == expected(case):
            return True, ""
        values = {"state": outcome.state, "expected": expected(case), "states": comma_list(states)}
        if expected(case) not in states:
            return False, tr('the state is "{state}", and "{expected}" is not among {states}', **values)
        return False, tr('the state is "{state}", not "{expected}"', **values)

    return Builtin(score, name="state", asks=expected, columns=("state",))
