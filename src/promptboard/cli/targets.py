"""What a command's target and flags stand for: a suite's spec, a prompt, a metric, arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.cli.flags import pairs
from promptboard.core.i18n import comma_list, tr
from promptboard.errors import UsageError

if TYPE_CHECKING:
    from promptboard.evals.plan import Plan
    from promptboard.flows.flow import Flow
    from promptboard.lockfile.suite_spec import SuiteSpec
    from promptboard.runtime.prompt import Prompt

_GATE_UNITS = {"latency": {"ms": 1000, "s": 1}, "cost": {"$": 1}}


def spec_from_flags(target: str, cases: Path | None, given: dict[str, Any]) -> SuiteSpec:
    from promptboard.lockfile.suite_spec import SuiteSpec

    gates = {
        name: _gate(name, value)
        for name, value in pairs(given.get("gates"), "--gate", "accuracy=0.9").items()
    }
    columns = pairs(given.get("columns"), "--column", "input=Question")
    others = {name: given.get(name) for name in ("sheet", "encoding", "judge", "repeat")}
    others |= {name: given.get(name) or None for name in ("recommended", "self_judge", "by_meaning")}
    others["perturb"] = given.get("perturb")
    others["template"] = False if given.get("no_template") else None
    return SuiteSpec(
        target, str(cases) if cases else None, list(given.get("metrics") or ()), gates, columns, **others
    )


def _gate(name: str, value: str) -> float:
    """A score may be written as 90%, a latency as 3s or 800ms, and a cost as $0.002."""
    units = _GATE_UNITS.get(name.strip("<> ").casefold(), {"%": 100})
    unit = next((each for each in units if value.endswith(each) or value.startswith(each)), "")
    try:
        return float(value.removeprefix(unit).removesuffix(unit)) / units.get(unit, 1)
    except ValueError:
        raise UsageError(tr('--gate {name}: "{value}" is not a number.', name=name, value=value)) from None


def with_lock_defaults(spec: SuiteSpec, given: dict[str, Any]) -> SuiteSpec:
    """A locked target that is given no cases gets the lock's cases, metrics, gates and model."""
    from promptboard.evals.locate import locate
    from promptboard.evals.suite import Suite
    from promptboard.experiments.lookup import find_locked, model_to_ask
    from promptboard.lockfile.format import find_lock, read_lock
    from promptboard.lockfile.suite_spec import is_prompt_file

    if spec.cases or not (path := find_lock()).exists():
        return spec
    brings_cases = not is_prompt_file(spec.target) and isinstance(locate(spec.target), Suite)
    if brings_cases and spec.rebase(Path.cwd(), path.parent).target not in read_lock(path, required=False):
        return spec
    entry, plan = find_locked(spec)
    given["model"] = model_to_ask(entry, plan, given["model"])
    return entry.suite.rebase(path.parent, Path.cwd()).merge(spec)


def with_lock_gates(spec: SuiteSpec, warn: Callable[[str], None]) -> SuiteSpec:
    """An experiment on a locked target's own cases answers for the lock's gates, unless others are given."""
    from promptboard.lockfile.format import find_lock, read_lock

    if spec.gates or not spec.cases or not (path := find_lock()).exists():
        return spec
    placed = spec.rebase(Path.cwd(), path.parent)
    if not (entry := read_lock(path, required=False).get(placed.target)):
        return spec
    if entry.suite.cases == placed.cases:
        return entry.suite.rebase(path.parent, Path.cwd()).merge(spec)
    warn(
        tr(
            "These are not the lock's cases, so its gates ({gates}) are not used. Add them with --gate.",
            gates=comma_list(entry.gates),
        )
    )
    return spec


def deciding_metric(plan: Plan, given: dict[str, Any]) -> str | None:
    """The name of the first ``--metric``."""
    from promptboard.evals.locate import locate
    from promptboard.evals.metrics.metric import Metric, RunMetric
    from promptboard.evals.named_metrics import own_aggregator
    from promptboard.lockfile.suite_spec import is_code

    first: str | None = next(iter(given["metrics"] or ()), None)
    if first is None or not is_code(first):
        return first
    found = locate(first)
    wanted = found if isinstance(found, Metric) else Metric(found)
    if isinstance(wanted, RunMetric):
        return own_aggregator(wanted).name
    return next(scorer.name for scorer in plan.scorers if scorer.metric == wanted)


def prompt_of(target: str, model: str | None, encoding: str | None, no_template: bool) -> Prompt[..., Any]:
    from promptboard.flows.flow import Flow

    if isinstance(found := served_of(target, model, encoding, no_template), Flow):
        raise UsageError(
            tr("{target} is a flow. Name one of its prompts, or use show or serve.", target=target)
        )
    return found


def served_of(
    target: str, model: str | None, encoding: str | None, no_template: bool
) -> Prompt[..., Any] | Flow:
    from promptboard.evals.locate import locate
    from promptboard.evals.suite import Suite, target_of
    from promptboard.flows.flow import Flow
    from promptboard.runtime.prompt import Prompt

    found = locate(target, None, encoding, not no_template)
    if isinstance(found, Flow):
        return found
    if isinstance(found, Suite):
        found = target_of(found).function
    if not isinstance(found, Prompt):
        raise UsageError(
            tr(
                "{target} is not a prompt. Put @pb.prompt on it, or name the prompt that it calls.",
                target=target,
            )
        )
    return found.replace(model=model) if model else found


def arguments_of(function: Callable[..., Any], values: list[str] | None) -> dict[str, Any]:
    """Values from the command line, read like a spreadsheet's cells."""
    from promptboard.prompts.contracts.spelling import AmbiguousError
    from promptboard.runtime.target import Target

    prompt = Target(function)
    inputs, named, loose = prompt.inputs, {}, []
    for item in values or ():
        name, equals, value = item.partition("=")
        if equals and name in inputs.names:
            named[name] = value
        else:
            loose.append(item)
    free = [name for name in inputs.names if name not in named]
    if len(loose) > len(free):
        raise UsageError(
            tr(
                'No parameter of {prompt}({names}) is left for "{loose}".',
                prompt=prompt.name,
                names=comma_list(inputs.names),
                loose=loose[-1],
            )
        )
    try:
        given = named | dict(zip(free, loose, strict=False))
        return {
            name: inputs.read(name, sys.stdin.read().strip() if text == "-" else text)
            for name, text in given.items()
        }
    except (ValueError, AmbiguousError) as error:
        raise UsageError(tr("{prompt}: {error}.", prompt=prompt.name, error=error)) from None
