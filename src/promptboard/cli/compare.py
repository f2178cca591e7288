"""``promptboard compare``"""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.errors import UsageError


@with_shared_flags
def compare(
    context: typer.Context,
    names: Annotated[
        list[str], typer.Argument(metavar="A [B] [CASES]", help="One or two targets, and the cases.")
    ],
    model: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="Once for both sides, or once for each."),
    ] = None,
    margin: flags.Margin = 0.05,
    seed: flags.Seed = 0,
    **given: Any,
) -> int:
    """Is B better than A? With one target: is it better than its locked version?

    For one prompt on two models, give --model twice.
    """
    from promptboard.datasets.readers import SUFFIXES
    from promptboard.experiments.compare import compare
    from promptboard.experiments.lock import locked

    shell: Shell = context.obj
    cases = (
        Path(names.pop()) if len(names) > 2 or (names[1:] and names[1].lower().endswith(SUFFIXES)) else None
    )
    if len(names) > 2 or len(models := model or []) > 2:
        raise UsageError("A comparison has two sides. Use: promptboard compare A B CASES")
    given["model"] = models[0] if len(models) == 1 else None
    recipe, pair = (
        targets.recipe_of(names[0], cases, given),
        (models[0], models[1]) if len(models) == 2 else None,
    )
    with_lock = len(names) == 1 and not pair
    if with_lock:
        found = locked(recipe)
        suites, estimated_on = [found.suite] * 2, [found.model(given["model"])] * 2
    else:
        recipe = targets.completed(recipe, given)
        suites = [dataclasses.replace(recipe, target=name).suite() for name in (recipe.target, names[-1])]
        estimated_on = list(pair or [given["model"]] * 2)
    outputs.prepare(shell, suites[1], given)
    options = flags.run_options(given)
    if given["dry_run"]:
        runs = [
            each.estimate(**options | {"model": on}) for each, on in zip(suites, estimated_on, strict=True)
        ]
        return outputs.deliver_estimate(shell, runs, "A clear difference takes far fewer.")
    sides = (recipe, None) if with_lock else (suites[0], suites[1] if len(names) == 2 else None)
    metric = targets.deciding_metric(suites[1], given)
    with shell.progress("compare") as options["progress"]:
        result = compare(*sides, models=pair, metric=metric, margin=margin, seed=seed, **options)
    return outputs.deliver(shell, result, given)
