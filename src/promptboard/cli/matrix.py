"""``promptboard matrix``"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import EXIT_CODES, Shell
from promptboard.core.i18n import tr

if TYPE_CHECKING:
    from promptboard.evals.runner import RunOptions
    from promptboard.experiments.matrix import CellPlan
    from promptboard.experiments.matrix_results import Matrix


@with_shared_flags
def matrix(
    context: typer.Context,
    names: Annotated[
        list[str], typer.Argument(metavar="TARGET...", help="Prompts, prompt files or functions.")
    ],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The cases, unless the first target is a suite.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="Once for each model. By default, each prompt's own."),
    ] = None,
    all_outputs: Annotated[
        bool, typer.Option("--all-outputs", help="Ask every cell every case, even when it is beaten.")
    ] = False,
    gate_all: Annotated[
        bool, typer.Option("--gate-all", help="Pass only if every cell passes the gates. It asks them all.")
    ] = False,
    lock: Annotated[
        bool, typer.Option("--lock", help="Lock the cheapest of the best, if it passes the gates.")
    ] = False,
    recommended: flags.Recommended = False,
    seed: flags.Seed = 0,
    **given: Any,
) -> int:
    """Score every prompt on every model, and find the best and the cheapest."""
    from promptboard.capture.project import watch_files
    from promptboard.evals.evaluate import estimate_plan
    from promptboard.evals.suite import sharing_columns
    from promptboard.experiments.lock import check_lockable
    from promptboard.experiments.matrix import cells_of, run_matrix
    from promptboard.experiments.matrix_load import load_plans

    shell: Shell = context.obj
    given |= {"model": None, "recommended": recommended}
    if lock:
        watch_files()
    plans = sharing_columns(load_plans(targets.spec_from_flags(names[0], cases, given), names))
    cells = cells_of(plans, model or [None])
    for plan in plans.values():
        outputs.prepare(shell, plan, given)
        if lock:
            check_lockable(plan)
    options = flags.run_options(given)
    if given["dry_run"]:
        estimates = [estimate_plan(each.plan, options) for each in cells]
        note = "" if all_outputs or gate_all else tr("Cells that are beaten stop early, and take fewer.")
        return outputs.deliver_estimate(shell, estimates, note)
    metric = targets.deciding_metric(cells[0].plan, given)
    with shell.progress("matrix") as options["progress"]:
        result = run_matrix(cells, metric, seed, options, all_outputs=all_outputs, gate_all=gate_all)
    note, locked = _lock(result, cells, options, bool(model)) if lock else ("", False)
    code = outputs.deliver(shell, result, given, locked=locked)
    if note:
        shell.say(note)
    return code or (EXIT_CODES["inconclusive"] if lock and not locked else 0)


def _lock(result: Matrix, cells: list[CellPlan], options: RunOptions, swaps_models: bool) -> tuple[str, bool]:
    """Its replies are in the store, so this sends nothing."""
    from promptboard.experiments.lock import lock_plan, model_label, own_model
    from promptboard.experiments.matrix_choice import label_of
    from promptboard.lockfile.format import find_lock

    if result.verdict != "pass" or not result.cheapest:
        return tr("Nothing was locked, as no cell was chosen that passes."), False
    plan = cells[[each.name for each in result.cells].index(result.cheapest)].plan
    own = model_label(own_model(plan))
    if own not in (None, model_label(next(iter(plan.models), None))) or (
        swaps_models and not plan.target.prompt
    ):
        message = tr(
            "{cell} was chosen, but not locked, as the code may use another model. Set that model there, and "
            "run eval --lock.",
            cell=label_of(result.cheapest),
        )
        return message, False
    if lock_plan(plan, {"prices": options["prices"], "max_calls": 0}).verdict != "pass":
        return tr("Not locked, as it didn't pass again on its stored replies. Use eval --lock."), False
    path = os.path.relpath(find_lock())
    return tr("{cell} is locked in {path}. Commit it.", cell=label_of(result.cheapest), path=path), True
