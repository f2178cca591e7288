"""The built-in metrics, and which of them a suite gets without asking."""

from __future__ import annotations

import importlib
import inspect
import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from promptboard.core.i18n import as_clause, comma_list, error_message, marked, paragraph, tr
from promptboard.datasets.case import Case
from promptboard.datasets.columns import MetricsInUse
from promptboard.datasets.loader import CaseSet
from promptboard.errors import CasesError, DefinitionError
from promptboard.evals.metrics.check_names import COLUMN, check_columns, plain_check
from promptboard.evals.metrics.metric import Builtin, Metric, Scorer, judged_by_meaning
from promptboard.lockfile.suite_spec import metric_file
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.contracts.signatures import signature_of
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.target import Target

MetricChoice = str | Metric | Callable[..., Any]
C = TypeVar("C")


class DriftLimits(NamedTuple):
    """Falls since the lock: the least that an audit reports, one that a run warns of, and the usual gate."""

    audit: float
    warning: float
    gate: float


class Traits(NamedTuple):
    """``column`` switches the metric on, and ``gate`` is its recommended one.

    A metric has ``drift`` if its level means little, and only a fall from an earlier score does.
    """

    column: str = ""
    abbreviation: str = ""
    gate: float | None = None
    drift: DriftLimits | None = None


# The function of each name, in the module of that name, makes the metric.
BUILTIN = {
    "accuracy": Traits(),
    "format": Traits("format.", "fcr", 0.95),
    "tools": Traits("tools"),
    "keywords": Traits("keywords", "kcr", 0.9),
    "steps": Traits("steps", "lnr", 0.85),
    "similarity": Traits("reference", "sdi", drift=DriftLimits(audit=0.05, warning=0.15, gate=0.25)),
    "hallucination": Traits("source", "hfr", 0.05),
    "forbidden": Traits("forbidden"),
    "rubric": Traits("rubric"),
    "sentiment": Traits("sentiment"),
    "distinctness": Traits("competitors"),
    "call_to_action": Traits("call_to_action"),
    "authenticity": Traits(),
    "checks": Traits(),
}
# These have an aggregator and no scorer.
AGGREGATED = {"stability": Traits(), "robustness": Traits("", "ars", 0.7), "sensitivity": Traits()}

_FULL_NAMES = {row.abbreviation: name for name, row in (BUILTIN | AGGREGATED).items() if row.abbreviation}


def full_name(name: str, own: Iterable[str] = ()) -> str:
    """The name that an abbreviation stands for, unless it is the name of one of the user's ``own``."""
    name = name.strip().casefold()
    if name not in own and plain_check(name) and (named := f"{COLUMN}_{plain_check(name)}") in own:
        return named
    return name if name in own else _FULL_NAMES.get(name, name)


def traits_of(name: str) -> Traits:
    return BUILTIN.get(name) or AGGREGATED.get(name) or Traits()


def factory_of(name: str) -> Callable[..., Metric]:
    found: Callable[..., Metric] = getattr(importlib.import_module(f"{__package__}.{name}"), name)
    return found


def metric_of(choice: MetricChoice) -> Metric:
    """A built-in one is named as ``NAME`` or ``NAME=SETTING``."""
    if not isinstance(choice, str):
        if str(getattr(choice, "__module__", "")).startswith(f"{__package__}.") and inspect.isfunction(
            choice
        ):
            return choice()  # type: ignore[no-any-return]
        return choice if isinstance(choice, Metric) else Metric(choice)
    written, _, setting = (part.strip() for part in choice.partition("="))
    if (name := full_name(written).replace("-", "_")) in AGGREGATED:
        flag = "--repeat N" if name == "stability" else "--perturb"
        raise DefinitionError(tr("{name} comes with {flag}.", name=name, flag=flag))
    if name not in BUILTIN:
        raise DefinitionError(
            tr(
                'No metric "{written}". Use {names}, or a function (file.py:name).',
                written=written,
                names=comma_list(BUILTIN),
            )
        )
    if setting and not inspect.signature(factory_of(name)).parameters:
        raise DefinitionError(
            tr('The metric {name} takes no setting, so leave out "={setting}".', name=name, setting=setting)
        )
    return factory_of(name)(*filter(None, [setting]))


def with_file(choice: C, folder: Path) -> C | str:
    """A choice that means the same from any working folder."""
    return f"{str(choice).partition('=')[0]}={path}" if (path := metric_file(choice, folder)) else choice


def metrics_in_use(chosen: Iterable[MetricChoice]) -> MetricsInUse:
    """What the user's own metrics read, which is known before the cases are."""
    chosen, parameters, sources = list(chosen), list[inspect.Parameter](), []
    for each in chosen:
        function = each.function if isinstance(each, Metric) else each
        if callable(function) and not str(getattr(function, "__module__", "")).startswith(f"{__package__}."):
            with suppress(TypeError, ValueError):
                parameters += signature_of(function).parameters.values()
                sources.append(identity_of(function))
    reads_any = any(each.name == "case" or each.kind is each.VAR_KEYWORD for each in parameters)
    return MetricsInUse({each.name for each in parameters}, "\n".join(sources), reads_any, bool(chosen))


def _with_shared_checks(chosen: list[MetricChoice]) -> list[MetricChoice]:
    """Choices such as ``contains=TEXT`` become one ``checks=[...]``, in which each has its own name."""
    texts = [each for each in chosen if isinstance(each, str)]
    parts = {each: [part.strip() for part in each.partition("=")] for each in texts}
    # A bare name points at the metric of that name, if there is one.
    taken = {plain_check(name) for name, _, value in parts.values() if value}
    taken |= {
        getattr(each, "name", "") or getattr(getattr(each, "function", each), "__name__", "")
        for each in chosen
    }
    entries: list[Any] = []
    used: list[MetricChoice] = []
    for choice, (name, _, value) in parts.items():
        if kind := plain_check(name):
            used.append(choice)
            if value or kind not in taken:
                is_any_json = not value and kind.removeprefix("not_") in ("json", "contains_json")
                entries.append({kind: True if is_any_json else value, "name": kind})
    if entries:
        from promptboard.evals.metrics.checks.parse import entries_of
        from promptboard.evals.metrics.item_lists import as_definition_error

        for choice, (name, _, value) in parts.items():
            if name == COLUMN and value:
                used.append(choice)
                with as_definition_error(COLUMN):
                    entries += entries_of(value)
    others = [each for each in chosen if each not in used]
    return [*others, f"{COLUMN}={json.dumps(entries)}"] if entries else others


def scorers_for(
    target: Target, cases: CaseSet, chosen: Iterable[MetricChoice], by_meaning: bool = False
) -> list[Scorer]:
    """The metrics that the columns and the contract call for, and then the chosen ones."""

    compiled = target.prompt and compiled_of(target.prompt)
    typed = bool(compiled and (compiled.check or not compiled.output.is_text))

    def make_scorer(choice: MetricChoice) -> Scorer:
        metric = judged_by_meaning(metric_of(choice)) if by_meaning else metric_of(choice)
        if typed and isinstance(metric, Builtin) and metric.name == "format":
            # A case that demands nothing more is still held to the return type.
            asks = metric.asks
            metric = replace(metric, asks=lambda case: asks(case) or True)
        return Scorer(metric, target.inputs.names, cases.others)

    chosen = _with_shared_checks(list(dict.fromkeys(chosen)))
    # A bare name points at the metric of that name, if one is set up: compare --metric keywords.
    made = {each: make_scorer(each) for each in chosen if not isinstance(each, str) or "=" in each}
    known = {each.name.casefold() for each in made.values()}
    own = [
        made.get(each) or make_scorer(each)
        for each in chosen
        if each in made or full_name(str(each), known) not in known
    ]
    if twice := [name for name, count in Counter(each.name for each in own).items() if count > 1]:
        raise DefinitionError(
            tr('Two metrics are named "{twice}". Use pb.Metric(function, name=...).', twice=twice[0])
        )
    wanted = {"accuracy": any(case.answers or case.is_rejected for case in cases.cases), "format": typed}
    in_use = metrics_in_use(chosen)
    theirs = [each for each in cases.others if in_use.reads(each)]
    wanted["checks"] = any(
        each in case.columns for each in check_columns(cases, theirs) for case in cases.cases
    )
    filled = {"".join(column.partition(".")[:2]) for case in cases.cases for column in case.columns}
    # A column that one of the user's own metrics reads is theirs.
    filled -= {name for each in own if each.builtin is not each.metric for name in each.names}
    names = [name for name, row in BUILTIN.items() if wanted.get(name) or row.column in filled]
    by_name = {each.name: each for each in own}
    if taken := by_name.keys() & AGGREGATED.keys():
        raise DefinitionError(
            tr('The name "{taken}" is taken. Use pb.Metric(function, name=...).', taken=min(taken))
        )
    scorers = list(({name: by_name.get(name) or make_scorer(name) for name in names} | by_name).values())
    for position, scorer in reversed(list(enumerate(scorers))):
        if bind := scorer.builtin.for_cases:
            scorers[position : position + 1] = map(make_scorer, bind(cases, theirs))
    return [each for each in scorers if _is_usable(each, cases, is_chosen=each.name in by_name)]


def _is_usable(scorer: Scorer, cases: CaseSet, *, is_chosen: bool) -> bool:
    """In a file that works without its Chinese titles, a column such as 语气 may be the team's own notes.

    If any of its cells can be read, it is meant for the metric, and a bad cell is an error.
    """
    try:
        _check_cells(scorer, cases)
    except CasesError as error:
        if cases.hint and not is_chosen and not cases.titles:
            raise CasesError(paragraph([error_message(error), cases.hint])) from None
        read = [key for key in scorer.names if any(key in case.columns for case in cases.cases)]
        if is_chosen or cases.needs_titles or not read or not cases.titles.keys() >= set(read):
            raise
        if any(_applies(scorer, case) for case in cases.cases):
            raise
        title = cases.titles[read[0]]
        cases.warnings.append(tr('The column "{title}" is not scored. {error}', title=title, error=error))
        return False
    return True


def _applies(scorer: Scorer, case: Case) -> bool:
    with suppress(ValueError):
        return scorer.applies(case)
    return False


def _check_cells(scorer: Scorer, cases: CaseSet) -> None:
    applies = False
    for case in cases.cases:
        try:
            applies |= scorer.applies(case)
        except ValueError as error:
            raise CasesError(
                tr(
                    "{case}, {scorer}: {error}.",
                    case=case.id,
                    scorer=scorer.name,
                    error=as_clause(error),
                )
            ) from None
    if not applies:
        message = marked(
            'Metric "{name}" applies to no case: the columns that it reads are empty or missing.'
        )
        if columns := comma_list(scorer.builtin.columns):
            message = marked(
                'Metric "{name}" applies to no case: the columns that it reads ({columns}) are empty or '
                "missing."
            )
        raise CasesError(tr(message, name=scorer.name, columns=columns))
