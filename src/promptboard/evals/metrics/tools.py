"""``tools``: the calls that a case asks for were made, and those it rules out were not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import as_json, as_text
from promptboard.datasets.case import Case
from promptboard.evals.metrics.equality import field_of, same
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell
from promptboard.evals.metrics.tool_cells import ANY_TOOL, Demand, demands
from promptboard.runtime.steps import TrialStep, called_tools

# The most pairings of demands with calls that are tried for one trial.
_MAX_TRIES = 100_000


def tools() -> Metric:
    """1 if the calls were those that the column ``tools`` asks for."""
    return Builtin(_score, name="tools", asks=_demands_of)


def _demands_of(case: Case) -> list[Demand]:
    return [] if (value := cell(case, "tools")) is None else demands(value)


async def _score(output: Any, tools: Any, outcome: TrialOutput) -> tuple[bool, str]:
    calls, asked = called_tools(outcome.steps), demands(tools)
    wanted = [each for each in asked if not each.never]
    wrong = [
        tr("{tool} was called", tool=comma_list(dict.fromkeys(_written(each, demand) for each in found)))
        for demand in asked
        if demand.never and (found := [each for each in calls if _fits(demand, each)])
    ]
    missing = [_why_missing(each, calls) for each in wanted if not any(_fits(each, call) for call in calls)]
    wrong += missing or _wrong_order_or_extra(wanted, calls)
    return not wrong, "; ".join(wrong)


def _fits(demand: Demand, call: TrialStep) -> bool:
    return demand.name in (ANY_TOOL, call.name.casefold()) and all(
        same(value, _argument(call.arguments, name), {}, {}) for name, value in demand.arguments.items()
    )


def _argument(arguments: Any, path: str) -> Any:
    if isinstance(arguments, Mapping) and path in arguments:
        return arguments[path]
    for name in path.split("."):
        arguments = field_of(arguments, name)
    return arguments


def _why_missing(demand: Demand, calls: Sequence[TrialStep]) -> str:
    if not (others := [each for each in calls if each.name.casefold() == demand.name]):
        return tr("{tool} was not called", tool=demand.name)
    wanted = comma_list(f"{name}={as_text(value)}" for name, value in demand.arguments.items())
    return tr("{call} was called, not with {wanted}", call=call_text(others[-1]), wanted=wanted)


def _wrong_order_or_extra(wanted: Sequence[Demand], calls: Sequence[TrialStep]) -> list[str]:
    """Each demand has some call that fits. It also needs one of its own, in its place in the order."""
    # A tool's bare name, twice, asks for nothing more unless it stands in an order.
    chained = {at for at, each in enumerate(wanted) if each.follows}
    strict = [e for at, e in enumerate(wanted) if e.arguments or at in chained or at + 1 in chained]
    fitting = [[at for at, call in enumerate(calls) if _fits(each, call)] for each in strict]
    if (used := next(_pairings(strict, fitting, (), iter(range(_MAX_TRIES))), None)) is None:
        return [tr("the calls were {calls}, in that order", calls=comma_list(map(call_text, calls)))]
    # A second refund, or one of another order, does harm although the right one was made too.
    limited = {e.name for e in wanted if e.arguments} - {e.name for e in wanted if not e.arguments}
    return [
        tr("{call} was called too", call=call_text(call))
        for at, call in enumerate(calls)
        if at not in used and call.name.casefold() in limited and not call.harmless and not call.failed
    ]


def _pairings(
    wanted: Sequence[Demand], fitting: Sequence[Sequence[int]], used: tuple[int, ...], tries: Iterator[int]
) -> Iterator[tuple[int, ...]]:
    """A call for each demand. One that ``follows`` is not made at all before the one that it follows."""
    if (index := len(used)) == len(wanted):
        yield used
        return
    free = [at for at in fitting[index] if at not in used]
    if wanted[index].follows and free and free[0] < used[-1]:
        return
    for at, _ in zip(free, tries, strict=False):
        yield from _pairings(wanted, fitting, (*used, at), tries)


def _written(call: TrialStep, demand: Demand) -> str:
    return call_text(call) if demand.arguments else call.name


def call_text(call: TrialStep) -> str:
    if not isinstance(call.arguments, Mapping):
        return f"{call.name}({as_text(call.arguments)})"
    return f"{call.name}({', '.join(f'{name}={as_json(each)}' for name, each in call.arguments.items())})"
