"""The flags that commands share, and what they are turned into."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from promptboard.errors import UsageError

if TYPE_CHECKING:
    from promptboard.evals.recipe import Recipe
    from promptboard.evals.runner import RunOptions
    from promptboard.evals.suite import Suite
    from promptboard.flows.flow import Flow
    from promptboard.runtime.prompt import Prompt

Target = Annotated[
    str, Argument(metavar="TARGET", help="file.py:name, package.module:name, or a .md or .txt file.")
]
Cases = Annotated[
    Path | None, Argument(metavar="[CASES]", help="A CSV, TSV, XLSX, JSON, JSONL or YAML file.")
]
Values = Annotated[
    list[str] | None,
    Argument(
        metavar="[NAME=VALUE]...", help="The arguments, by name or in order. A value of - is read from stdin."
    ),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME=COLUMN", help="Read NAME from a column with another title."),
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, such as gbk or cp1252.")]
NoTemplate = Annotated[bool, Option("--no-template", help="Send a prompt file's braces as they are.")]
Metrics = Annotated[
    list[str] | None,
    Option("--metric", metavar="METRIC", help="Add a metric: NAME, NAME=SETTING or file.py:function."),
]
Judge = Annotated[str | None, Option(metavar="MODEL", help="The model for the prompts that metrics call.")]
SelfJudge = Annotated[bool, Option("--self-judge", help="Let the tested model, or its family, be the judge.")]
Recommended = Annotated[bool, Option("--recommended", help="Give each metric its recommended gate.")]
Repeat = Annotated[int | None, Option(metavar="N", help="Ask each case N times.")]
Gates = Annotated[
    list[str] | None,
    Option(
        "--gate", metavar="METRIC[@TAG]=X", help="The least score that passes, or the most if less is better."
    ),
]
Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="Use this model, and not the prompt's own.")
]
Concurrency = Annotated[int | None, Option(metavar="N", help="Calls at once. By default 8, and 1 for local.")]
Fresh = Annotated[bool, Option("--fresh", help="Use no stored replies.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the calls and their cost, and send nothing.")]
MaxCalls = Annotated[int | None, Option(metavar="N", help="Stop after N calls.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop before this is spent.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout, and all else on stderr.")]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Write the report here, and not in .promptboard/reports.")
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML here.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", help="Write a summary for a pull request here.")]
Margin = Annotated[float, Option(metavar="X", help="A difference in score that is too small to matter.")]
Seed = Annotated[int, Option(metavar="N", help="Decides the order of the cases.")]


def pairs(items: list[str] | None, flag: str, example: str) -> dict[str, str]:
    found = {}
    for item in items or ():
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise UsageError(f'{flag} takes a name and a value, as in {flag} {example}, not "{item}".')
        found[name] = value
    return found


def recipe_of(target: str, cases: Path | None, given: dict[str, Any]) -> Recipe:
    from promptboard.evals.recipe import Recipe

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
    return Recipe(
        target, str(cases) if cases else None, list(given.get("metrics") or ()), gates, columns, **others
    )


def completed(recipe: Recipe, given: dict[str, Any]) -> Recipe:
    """A locked target that is given no cases gets the lock's cases, metrics, gates and model."""
    from promptboard.analysis.lock import locked
    from promptboard.analysis.lockfile import find_lock, read_lock
    from promptboard.evals.locate import PROMPT_FILES, locate
    from promptboard.evals.suite import Suite

    if recipe.cases or not (path := find_lock()).exists():
        return recipe
    brings_cases = not recipe.target.lower().endswith(PROMPT_FILES) and isinstance(
        locate(recipe.target), Suite
    )
    if brings_cases and recipe.moved(Path.cwd(), path.parent).target not in read_lock(path, required=False):
        return recipe
    found = locked(recipe)
    given["model"] = found.model(given["model"])
    base = found.entry.suite.moved(path.parent, Path.cwd())
    return dataclasses.replace(recipe, target=base.target).over(base)


def run_options(given: dict[str, Any]) -> RunOptions:
    options: Any = {name: given[name] for name in ("model", "concurrency", "fresh", "max_calls", "max_cost")}
    return cast("RunOptions", options)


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
    return next(scorer.name for scorer in suite.prepared.scorers if scorer.metric == wanted)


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
    from promptboard.runtime.define import load
    from promptboard.runtime.prompt import Prompt

    found = locate(target, None, encoding, not no_template)
    if isinstance(found, Flow):
        return found
    if isinstance(found, Suite):
        found = found.target if callable(found.target) else load(found.target)
    if not isinstance(found, Prompt):
        raise UsageError(f"{target} is not a prompt. Put @pb.prompt on it, or name the prompt that it calls.")
    return found.replace(model=model) if model else found


def arguments_of(prompt: Prompt[..., Any], values: list[str] | None) -> dict[str, Any]:
    """Values from the command line, read like a spreadsheet's cells."""
    from promptboard.contracts.spelling import AmbiguousError

    inputs, named, loose = prompt._plan.inputs, {}, []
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
