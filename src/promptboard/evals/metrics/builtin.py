"""The built-in metrics, and which of them a suite gets without asking."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from promptboard.errors import CasesError, DefinitionError
from promptboard.evals.cases import CaseSet
from promptboard.evals.metrics.accuracy import accuracy
from promptboard.evals.metrics.format import format
from promptboard.evals.metrics.metric import Metric, Scorer
from promptboard.evals.metrics.tools import tools
from promptboard.evals.target import Target

MetricChoice = str | Metric | Callable[..., Any]

BUILTIN = {"accuracy": Metric(accuracy), "format": Metric(format), "tools": Metric(tools)}


def scorers_for(target: Target, cases: CaseSet, chosen: Iterable[MetricChoice]) -> list[Scorer]:
    """The metrics that the columns and the contract call for, and then the chosen ones."""

    def fitted(choice: MetricChoice) -> Scorer:
        if isinstance(choice, str):
            if choice.lower() not in BUILTIN:
                raise DefinitionError(
                    f'No metric "{choice}". Use {", ".join(BUILTIN)}, or a function (file.py:name).'
                )
            choice = BUILTIN[choice.lower()]
        return Scorer(
            choice if isinstance(choice, Metric) else Metric(choice), target.inputs.names, cases.others
        )

    own = [fitted(choice) for choice in dict.fromkeys(chosen)]
    if twice := [name for name, count in Counter(each.name for each in own).items() if count > 1]:
        raise DefinitionError(f'Two metrics are named "{twice[0]}". Use pb.Metric(function, name=...).')
    names = ["accuracy"] if any(case.answers for case in cases.cases) else []
    if target.prompt and (not target.prompt._plan.output.is_text or target.prompt._plan.check):
        names.append("format")
    if any("tools" in case.columns for case in cases.cases):
        names.append("tools")
    scorers = list(({name: fitted(name) for name in names} | {each.name: each for each in own}).values())
    if not scorers:
        found = f" Columns that nothing uses: {', '.join(cases.others)}." if cases.others else ""
        raise CasesError(
            f'There is nothing to score: no case has a value under "expected".{found} '
            "Add that column, pass --column expected=NAME, or pass --metric."
        )
    for scorer in scorers:
        if not any(map(scorer.applies, cases.cases)):
            raise CasesError(
                f'Metric "{scorer.name}" applies to no case: the columns that it reads are empty or missing.'
            )
    return scorers
