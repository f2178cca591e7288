"""``tools``: the calls that a case asks for were made, and those it rules out were not."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import groupby, product
from typing import Any

from promptboard.core.i18n import comma_list, semicolon_list, tr
from promptboard.core.jsondata import as_json, as_text
from promptboard.datasets.case import Case
from promptboard.datasets.readers import column_key
from promptboard.evals.metrics.equality import ABSENT, field_of, same
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell
from promptboard.evals.metrics.tool_cells import ANY_TOOL, Demand, demands
from promptboard.prompts.contracts.spelling import read_bool, read_number
from promptboard.runtime.steps import TrialStep, called_tools

# The most pairings of demands with calls that are tried for one trial.
_MAX_TRIES = 100_000
_ANY_VALUE = "*"
# How alike two names must be for one to be taken for a misspelling of the other.
_ALIKE = 0.85


def tools() -> Metric:
    """1 if the calls were those that the column ``tools`` asks for."""
    return Builtin(_score, name="tools", asks=_demands_of)


def _demands_of(case: Case) -> list[Demand]:
    return [] if (value := cell(case, "tools")) is None else demands(value)


async def _score(output: Any, tools: Any, outcome: TrialOutput) -> tuple[bool | None, str]:
    if not outcome.has_all_steps:
        return None, tr("the function may have called tools in a way that promptboard can't follow")
    calls, asked = called_tools(outcome.steps), demands(tools)
    wanted = [each for each in asked if not each.never]
    wrong = [
        tr("{tool} was called", tool=comma_list(dict.fromkeys(_written(each, demand) for each in found)))
        for demand in asked
        if demand.never and (found := [each for each in calls if _fits(demand, each)])
    ]
    missing = [_why_missing(each, calls) for each in wanted if not any(_fits(each, call) for call in calls)]
    wrong += missing or _wrong_order_or_extra(wanted, calls)
    if not wrong and (doubts := list(_doubts(asked, calls, outcome.parameters))):
        return None, doubts[0]
    return not wrong, semicolon_list(wrong)


def _doubts(
    asked: Sequence[Demand], calls: Sequence[TrialStep], parameters: Mapping[str, Collection[str]]
) -> Iterator[str]:
    """A name or a value that no call could have makes "never" pass whatever was called."""
    offered = {name.casefold() for name in parameters}
    for demand, call in product((each for each in asked if each.never), calls):
        if demand.name == call.name.casefold():
            for path, value in demand.arguments.items():
                if not _is_comparable(path, as_text(value), call, parameters.get(call.name, ())):
                    values = {"name": path, "value": as_text(value), "call": call_text(call)}
                    yield tr("{name}={value} can't be compared with {call}", **values)
        elif demand.name not in offered and get_close_matches(demand.name, [call.name.casefold()], 1, _ALIKE):
            yield tr("there is no tool {name}, and {call} was called", name=demand.name, call=call.name)


def _is_comparable(path: str, value: str, call: TrialStep, parameters: Collection[str]) -> bool:
    actual, (first, _, rest) = _argument(call.arguments, path), path.partition(".")
    if actual is ABSENT:
        is_known = not parameters or column_key(first) in map(column_key, parameters)
        return is_known and not (rest and isinstance(_argument(call.arguments, first), str | int | float))
    if not isinstance(actual, int | float) or value.casefold() in ("null", "none", _ANY_VALUE):
        return True
    return (read_bool(value) if isinstance(actual, bool) else read_number(value)) is not None


def _fits(demand: Demand, call: TrialStep) -> bool:
    if demand.name == ANY_TOOL:
        # A forced call that got no result is the form of a typed answer.
        return not call.forced or call.result is not None
    given = ((value, _argument(call.arguments, name)) for name, value in demand.arguments.items())
    return demand.name == call.name.casefold() and all(
        actual is not ABSENT if value == _ANY_VALUE else same(value, actual, {}, {})
        for value, actual in given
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
    if (used := next(_pairings(strict, fitting, calls, (), iter(range(_MAX_TRIES))), None)) is None:
        rounds = (" + ".join(map(call_text, each)) for _, each in groupby(calls, lambda call: call.round))
        return [tr("the calls were {calls}", calls=" -> ".join(rounds))]
    # A second refund, or one of another order, does harm although the right one was made too.
    limited = {e.name for e in wanted if e.arguments} - {e.name for e in wanted if not e.arguments}
    return [
        tr("{call} was called too", call=call_text(call))
        for at, call in enumerate(calls)
        if at not in used and call.name.casefold() in limited and not call.harmless
        if not (call.failed and any(_fits(each, call) for each in wanted))
    ]


def _pairings(
    wanted: Sequence[Demand],
    fitting: Sequence[Sequence[int]],
    calls: Sequence[TrialStep],
    used: tuple[int, ...],
    tries: Iterator[int],
) -> Iterator[tuple[int, ...]]:
    """A call for each demand. One that ``follows`` must wait for the result of the one before it."""
    if (index := len(used)) == len(wanted):
        yield used
        return
    free = [at for at in fitting[index] if at not in used]
    if wanted[index].follows:
        early = {at for at in free if calls[at].round <= calls[used[-1]].round}
        # Such a call is fine only if an earlier demand asks for its like.
        if early.difference(*fitting[:index]):
            return
        free = [at for at in free if at not in early]
    for at, _ in zip(free, tries, strict=False):
        yield from _pairings(wanted, fitting, calls, (*used, at), tries)


def _written(call: TrialStep, demand: Demand) -> str:
    return call_text(call) if demand.arguments else call.name


def call_text(call: TrialStep) -> str:
    if not isinstance(call.arguments, Mapping):
        return f"{call.name}({as_text(call.arguments)})"
    return f"{call.name}({', '.join(f'{name}={as_json(each)}' for name, each in call.arguments.items())})"
