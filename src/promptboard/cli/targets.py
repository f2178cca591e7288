"""What a command's target and flags stand for: a recipe, a prompt, a metric, arguments."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.cli.flags import pairs
from promptboard.errors import UsageError
from promptboard.runtime.prompt import compiled_of

if TYPE_CHECKING:
    from promptboard.evals.spec import SuiteSpec
    from promptboard.evals.suite import Suite
    from promptboard.flows.flow import Flow
    from promptboard.runtime.prompt import Prompt


def recipe_of(target: str, cases: Path | None, given: dict[str, Any]) -> SuiteSpec:
    from promptboard.evals.spec import SuiteSpec

    gates = {}
    for name, value in pairs(given.get("gates"), "--gate", "accuracy=0.9").items():
        try:
            gates[name] = float(value[:-1]) / 100 if value.endswith("%") else float(value)
        except ValueError:
            raise UsageError(f'--gate {name}: "{value}" is not a number from 0 to 1.') from None
    columns = pairs(given.get("columns"), "--column", "input=Question")
    others = {name: given.get(name) for name in ("sheet", "encoding", "judge", "repeat")}
    others |= {name: given.get(name) or None for name in ("recommended", "self_judge")}
    others["perturb"] = given.get("perturb")
    others["template"] = False if given.get("no_template") else None
    return SuiteSpec(
        target, str(cases) if cases else None, list(given.get("metrics") or ()), gates, columns, **others
    )


def completed(recipe: SuiteSpec, given: dict[str, Any]) -> SuiteSpec:
    """A locked target that is given no cases gets the lock's cases, metrics, gates and model."""
    from promptboard.evals.baseline import find_lock
    from promptboard.evals.locate import PROMPT_FILES, locate
    from promptboard.evals.suite import Suite

    if recipe.cases or not (path := find_lock()).exists():
        return recipe
    from promptboard.experiments.lock import locked
    from promptboard.lockfile.format import read_lock

    brings_cases = not recipe.target.lower().endswith(PROMPT_FILES) and isinstance(
        locate(recipe.target), Suite
    )
    if brings_cases and recipe.moved(Path.cwd(), path.parent).target not in read_lock(path, required=False):
        return recipe
    found = locked(recipe)
    given["model"] = found.model(given["model"])
    base = found.entry.suite.moved(path.parent, Path.cwd())
    return dataclasses.replace(recipe, target=base.target).over(base)


def deciding_metric(suite: Suite, given: dict[str, Any]) -> str | None:
    """The name of the first ``--metric``."""
    from promptboard.evals.locate import locate
    from promptboard.evals.metrics.builtin import is_code
    from promptboard.evals.metrics.metric import Metric

    first: str | None = next(iter(given["metrics"] or ()), None)
    if first is None or not is_code(first):
        return first
    found = locate(first)
    wanted = found if isinstance(found, Metric) else Metric(found)
    return next(scorer.name for scorer in suite._prepared.scorers if scorer.metric == wanted)


def prompt_of(target: str, model: str | None, encoding: str | None, no_template: bool) -> Prompt[..., Any]:
    from promptboard.flows.flow import Flow

    if isinstance(found := served_of(target, model, encoding, no_template), Flow):
        raise UsageError(f"{target} is a flow. Name one of its prompts, or use show or serve.")
    return found


def served_of(
    target: str, model: str | None, encoding: str | None, no_template: bool
) -> Prompt[..., Any] | Flow:
    from promptboard.evals.locate import locate
    from promptboard.evals.suite import Suite
    from promptboard.flows.flow import Flow
    from promptboard.runtime.prompt import Prompt

    found = locate(target, None, encoding, not no_template)
    if isinstance(found, Flow):
        return found
    if isinstance(found, Suite):
        found = found._function()
    if not isinstance(found, Prompt):
        raise UsageError(f"{target} is not a prompt. Put @pb.prompt on it, or name the prompt that it calls.")
    return found.replace(model=model) if model else found


def arguments_of(prompt: Prompt[..., Any], values: list[str] | None) -> dict[str, Any]:
    """Values from the command line, read like a spreadsheet's cells."""
    from promptboard.prompts.contracts.spelling import AmbiguousError

    inputs, named, loose = compiled_of(prompt).inputs, {}, []
    for item in values or ():
        name, equals, value = item.partition("=")
        if equals and name in inputs.names:
            named[name] = value
        else:
            loose.append(item)
    free = [name for name in inputs.names if name not in named]
    if len(loose) > len(free):
        raise UsageError(
            f'No parameter of {prompt.name}({", ".join(inputs.names)}) is left for "{loose[-1]}".'
        )
    try:
        given = named | dict(zip(free, loose, strict=False))
        return {
            name: inputs.read(name, sys.stdin.read().strip() if text == "-" else text)
            for name, text in given.items()
        }
    except (ValueError, AmbiguousError) as error:
        raise UsageError(f"{prompt.name}: {error}.") from None
