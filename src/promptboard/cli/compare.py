"""``promptboard compare``"""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr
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
    from promptboard.evals.evaluate import estimate_plan
    from promptboard.evals.load import load_suite
    from promptboard.evals.locate import is_case_file
    from promptboard.experiments.compare import compare_plans
    from promptboard.experiments.lookup import find_locked
    from promptboard.experiments.pairs import pair_of, pair_with_lock

    shell: Shell = context.obj
    cases = Path(names.pop()) if len(names) > 2 or (names[1:] and is_case_file(Path(names[1]))) else None
    if len(names) > 2 or len(models := model or []) > 2:
        raise UsageError(tr("A comparison has two sides. Use: promptboard compare A B CASES"))
    given["model"] = models[0] if len(models) == 1 else None
    spec = targets.spec_from_flags(names[0], cases, given)
    if len(names) == 1 and len(models) < 2:
        pair = pair_with_lock(*find_locked(spec), given["model"])
    else:
        spec = targets.with_lock_defaults(targets.with_lock_gates(spec, shell.warn), given)
        other = load_suite(dataclasses.replace(spec, target=names[1])) if names[1:] else None
        pair = pair_of(load_suite(spec), other, models if len(models) == 2 else [given["model"]] * 2)
    outputs.prepare(shell, pair.b, given)
    options = flags.run_options(given)
    if given["dry_run"]:
        runs = [estimate_plan(plan, options, draw) for plan, draw in pair.sides]
        return outputs.deliver_estimate(shell, runs, tr("A clear difference takes far fewer."))
    with shell.progress("compare") as options["progress"]:
        result = compare_plans(pair, targets.deciding_metric(pair.b, given), margin, seed, options)
    return outputs.deliver(shell, result, given)
