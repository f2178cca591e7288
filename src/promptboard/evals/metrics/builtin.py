"""The built-in metrics, and which of them a suite gets without asking."""

from __future__ import annotations

import importlib
import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from promptboard.datasets.loader import CaseSet
from promptboard.errors import CasesError, DefinitionError
from promptboard.evals.metrics.metric import Builtin, Metric, Scorer
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.target import Target

MetricChoice = str | Metric | Callable[..., Any]
C = TypeVar("C")


class Row(NamedTuple):
    """``column`` switches the metric on, and ``gate`` is its recommended one."""

    column: str = ""
    abbreviation: str = ""
    gate: float | None = None


# The function of each name, in the module of that name, makes the metric.
BUILTIN = {
    "accuracy": Row(),
    "format": Row("format.", "fcr", 0.95),
    "tools": Row("tools"),
    "keywords": Row("keywords", "kcr", 0.9),
    "steps": Row("steps", "lnr", 0.85),
    "similarity": Row("reference", "sdi"),
    "hallucination": Row("source", "hfr", 0.05),
    "forbidden": Row("forbidden"),
    "rubric": Row("rubric"),
    "sentiment": Row("sentiment"),
    "distinctness": Row("competitors"),
    "call_to_action": Row("call_to_action"),
    "authenticity": Row(),
}
# These are found across the trials of a case.
ACROSS = {"stability": Row(), "robustness": Row("", "ars", 0.7), "sensitivity": Row()}

_FULL_NAMES = {row.abbreviation: name for name, row in (BUILTIN | ACROSS).items() if row.abbreviation}


def full_name(name: str, own: Iterable[str] = ()) -> str:
    """The name that an abbreviation stands for, unless it is the name of one of the user's ``own``."""
    name = name.strip().casefold()
    return name if name in own else _FULL_NAMES.get(name, name)


def recommended_gate(name: str) -> float | None:
    return (BUILTIN.get(name) or ACROSS.get(name) or Row()).gate


def maker(name: str) -> Callable[..., Metric]:
    found: Callable[..., Metric] = getattr(importlib.import_module(f"{__package__}.{name}"), name)
    return found


def is_code(choice: str) -> bool:
    """Does it name a function, as ``file.py:name`` does, and not a built-in metric?"""
    return ":" in choice.partition("=")[0]


def metric_of(choice: MetricChoice) -> Metric:
    """A built-in one is named as ``NAME`` or ``NAME=SETTING``."""
    if not isinstance(choice, str):
        if str(getattr(choice, "__module__", "")).startswith(f"{__package__}.") and inspect.isfunction(
            choice
        ):
            return choice()  # type: ignore[no-any-return]
        return choice if isinstance(choice, Metric) else Metric(choice)
    written, _, setting = (part.strip() for part in choice.partition("="))
    if (name := full_name(written).replace("-", "_")) in ACROSS:
        raise DefinitionError(f"{name} comes with {'--repeat N' if name == 'stability' else '--perturb'}.")
    if name not in BUILTIN:
        raise DefinitionError(
            f'No metric "{written}". Use {", ".join(BUILTIN)}, or a function (file.py:name).'
        )
    if setting and not inspect.signature(maker(name)).parameters:
        raise DefinitionError(f'The metric {name} takes no setting, so leave out "={setting}".')
    return maker(name)(*filter(None, [setting]))


def file_in(choice: object, folder: Path) -> Path | None:
    """The file that the setting of ``NAME=SETTING`` names."""
    setting = choice.partition("=")[2].strip() if isinstance(choice, str) else ""
    return (folder / setting).absolute() if "." in setting and os.path.isfile(folder / setting) else None  # noqa: PTH113


def with_file(choice: C, folder: Path) -> C | str:
    """A choice that means the same from any working folder."""
    return f"{str(choice).partition('=')[0]}={path}" if (path := file_in(choice, folder)) else choice


def scorers_for(target: Target, cases: CaseSet, chosen: Iterable[MetricChoice]) -> list[Scorer]:
    """The metrics that the columns and the contract call for, and then the chosen ones."""

    plan = target.prompt and compiled_of(target.prompt)
    typed = bool(plan and (plan.check or not plan.output.is_text))

    def fitted(choice: MetricChoice) -> Scorer:
        metric = metric_of(choice)
        if typed and isinstance(metric, Builtin) and metric.name == "format":
            # A case that demands nothing more is still held to the return type.
            asks = metric.asks
            metric = replace(metric, asks=lambda case: asks(case) or True)
        return Scorer(metric, target.inputs.names, cases.others)

    # A bare name points at the metric of that name, if one is set up: compare --metric keywords.
    chosen = list(dict.fromkeys(chosen))
    made = {each: fitted(each) for each in chosen if not isinstance(each, str) or "=" in each}
    known = {each.name.casefold() for each in made.values()}
    own = [
        made.get(each) or fitted(each)
        for each in chosen
        if each in made or full_name(str(each), known) not in known
    ]
    if twice := [name for name, count in Counter(each.name for each in own).items() if count > 1]:
        raise DefinitionError(f'Two metrics are named "{twice[0]}". Use pb.Metric(function, name=...).')
    wanted = {"accuracy": any(case.answers for case in cases.cases), "format": typed}
    filled = {"".join(column.partition(".")[:2]) for case in cases.cases for column in case.columns}
    # A column that one of the user's own metrics reads is theirs.
    filled -= {name for each in own if each.builtin is not each.metric for name in each.names}
    names = [name for name, row in BUILTIN.items() if wanted.get(name) or row.column in filled]
    by_name = {each.name: each for each in own}
    if taken := by_name.keys() & ACROSS.keys():
        raise DefinitionError(f'The name "{min(taken)}" is taken. Use pb.Metric(function, name=...).')
    scorers = list(({name: by_name.get(name) or fitted(name) for name in names} | by_name).values())
    for scorer in scorers:
        _check_cells(scorer, cases)
    return scorers


def _check_cells(scorer: Scorer, cases: CaseSet) -> None:
    applies = False
    for case in cases.cases:
        try:
            applies |= scorer.applies(case)
        except ValueError as error:
            raise CasesError(f"{case.id}, {scorer.name}: {str(error).rstrip('.')}.") from None
    if not applies:
        columns = f" ({', '.join(scorer.builtin.columns)})" if scorer.builtin.columns else ""
        raise CasesError(
            f'Metric "{scorer.name}" applies to no case: the columns that it reads{columns} are empty or '
            "missing."
        )
