"""Which metrics an experiment answers for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.errors import CasesError, UsageError
from promptboard.evals.aggregators import Aggregator, RunAggregator
from promptboard.evals.metrics.builtin import full_name
from promptboard.evals.named_metrics import is_named_metric
from promptboard.evals.plan import Plan
from promptboard.evals.suite import Suite

_FORMAT = "format"


def deciding_metrics(plan: Plan, name: str | None, gates: Iterable[str]) -> list[Aggregator]:
    """The one that is named, else all that are gated, else the first. A well-formed answer may be wrong,
    so ``format`` comes last, and decides alone only when it is asked for.
    """
    scored = [each.name for each in plan.scorers]
    by_name = {
        e.name.casefold(): e for e in plan.aggregators if e.name in (*scored, *plan.gated_across_trials)
    }
    if name and not named_run_metric(plan, name):
        if (key := full_name(name.partition("=")[0], by_name)) not in by_name:
            raise UsageError(
                tr('No metric "{name}" here. The metrics are: {names}.', name=name, names=comma_list(by_name))
            )
        return [by_name[key]]
    aggregators = filter(None, (plan.aggregator(gate.partition("@")[0]) for gate in gates))
    gated = [key for each in aggregators if (key := each.source.casefold()) in by_name]
    others = [key for key, each in by_name.items() if key != _FORMAT and not each.advisory]
    keys = [each for each in gated if each != _FORMAT] or others[:1]
    if _FORMAT in gated or not keys:
        _check_labels(plan, is_gated=bool(gated), has_others=bool(keys))
        keys += [_FORMAT] if _FORMAT in by_name else list(by_name)[:1]
    return [by_name[key] for key in dict.fromkeys(keys)]


def check_same_cases(plans: Sequence[Plan]) -> None:
    """Arms are paired by position, and one target may read rows as conversations where another doesn't."""
    first, *others = plans
    for other in others:
        if len(first.cases) != len(other.cases):
            raise CasesError(
                tr(
                    "{a} and {b} read different cases from this file ({first} and {second}), so they can't "
                    "be paired. If it holds conversations, both must take earlier turns.",
                    a=first.target.name,
                    b=other.target.name,
                    first=len(first.cases),
                    second=len(other.cases),
                )
            )


def with_metric(suite: Suite, name: str | None) -> Suite:
    """A field, a class, cost and latency are measured only if they are named."""
    return replace(suite, metrics=[*suite.metrics, name]) if name and is_named_metric(name) else suite


def named_run_metric(plan: Plan, name: str | None) -> RunAggregator | None:
    wanted = (name or "").strip().casefold()
    return next((each for key, each in plan.run_metrics.items() if key.casefold() == wanted), None)


def deciding_run_metrics(plan: Plan, name: str | None) -> list[RunAggregator]:
    """The one that is named, or with no name all that are gated."""
    if name:
        return list(filter(None, [named_run_metric(plan, name)]))
    return [each for key, each in plan.run_metrics.items() if any(e.metric == key for e in plan.gates)]


def _check_labels(plan: Plan, *, is_gated: bool, has_others: bool) -> None:
    read = {name for scorer in plan.scorers for name in scorer.names}
    columns = dict.fromkeys(name for case in plan.cases for name in case.columns)
    unused = [name for name in columns if name not in read and not name.startswith(f"{_FORMAT}.")]
    is_meant = is_gated or any(name.startswith(f"{_FORMAT}.") for name in columns)
    only_format = not has_others and any(each.name == _FORMAT for each in plan.scorers)
    if plan.scorers and not (only_format and (unused or not is_meant)):
        return
    sentences = [
        tr('No case has a value under "expected", so nothing shows whether an answer is right.'),
        tr("Columns that nothing uses: {columns}.", columns=comma_list(unused)) if unused else "",
        tr("Pass --column expected=NAME, or --metric format to judge the format alone."),
    ]
    raise CasesError(paragraph(sentences))


def untested_gate_warnings(plan: Plan, gates: Iterable[str], metrics: Sequence[Aggregator]) -> list[str]:
    warnings = []
    for name in (each for each in gates if all(each != metric.name for metric in metrics)):
        if "@" in name or name in plan.run_metrics:
            warnings.append(
                tr(
                    "The gate on {name} was not tested, as this compares means over all the cases. Run eval.",
                    name=name,
                )
            )
        elif not (gated := plan.aggregator(name)) or all(gated.source != each.name for each in metrics):
            names = comma_list(each.name for each in metrics)
            warnings.append(
                tr("The gate on {name} was not tested: only {names} decided.", name=name, names=names)
            )
    return warnings
