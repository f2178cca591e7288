"""``accuracy``: the output is what was expected."""

from __future__ import annotations

import re
from typing import Any

from promptboard.core.i18n import comma_list, marked, tr
from promptboard.datasets.case import REJECTED, WHOLE, Case
from promptboard.datasets.readers import column_key
from promptboard.errors import DefinitionError
from promptboard.evals.metrics.fields import FieldComparer
from promptboard.evals.metrics.metric import Builtin, Metric, Scorer, TrialOutput
from promptboard.runtime.target import Target

NO_ANSWER = marked('an output was marked as wrong, and the right answer is missing under "expected"')


def accuracy(lists: str = "ordered") -> Metric:
    """1 if every expected value matches.

    With ``"unordered"``, a list's items may come in any order, and a list that is partly right earns part of
    the score. ``"unordered:tags,order.items"`` does that for those lists alone.
    """
    unordered = _unordered(lists)

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[float | None, str]:
        comparer = FieldComparer(outcome.contract.schema if outcome.contract else {}, unordered)
        if case.is_rejected:
            if comparer.match({WHOLE: case.columns[REJECTED]}, outcome.data).score == 1:
                return 0, tr("this output was marked as wrong")
            return None, tr(NO_ANSWER)
        found = comparer.match(case.answers, outcome.data)
        wrong = [path for path, each in found.fields.items() if each < 1]
        return found.score, tr("wrong: {fields}", fields=comma_list(wrong)) if wrong else ""

    return Builtin(
        score,
        name="accuracy",
        asks=lambda case: case.answers or case.is_rejected,
        settings={"unordered": unordered} if unordered else None,
    )


def comparer_of(scorer: Scorer, target: Target) -> FieldComparer:
    """The comparison that this ``accuracy`` makes."""
    unordered = (scorer.builtin.settings or {}).get("unordered", False)
    return FieldComparer(target.output.schema if target.output else {}, unordered)


def field_accuracy(name: str, path: str, comparer: FieldComparer) -> Metric:
    """One field's score, over the cases that expect it."""

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[float | None, str]:
        if case.is_rejected:
            return None, tr(NO_ANSWER)
        return comparer.match(case.answers, outcome.data).fields[path], ""

    def asks(case: Case) -> bool:
        return case.is_rejected or path in comparer.match(case.answers).fields

    return Builtin(score, name=name, asks=asks, settings=comparer.unordered or None)


def _unordered(setting: str) -> bool | tuple[str, ...]:
    kind, _, names = (each.strip() for each in str(setting).replace("：", ":").partition(":"))
    if kind.casefold() == "unordered":
        return tuple(column_key(each) for each in re.split("[,，|、]", names) if each.strip()) or True
    if kind.casefold() != "ordered" or names:
        raise DefinitionError(
            tr(
                'accuracy takes "unordered" or "unordered:FIELD,FIELD", not "{setting}". '
                "For a lowest passing score, use --gate.",
                setting=setting,
            )
        )
    return False
