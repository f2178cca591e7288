"""``promptboard blame``"""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from promptboard.cli import flags, outputs, stale, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr

if TYPE_CHECKING:
    from promptboard.experiments.results import Blame


@with_shared_flags
def blame(
    context: typer.Context,
    target: Annotated[
        str | None,
        typer.Argument(metavar="[TARGET]", help="A locked target. By default, all that have changed."),
    ] = None,
    cases: flags.Cases = None,
    seed: flags.Seed = 0,
    **given: Any,
) -> int:
    """Say what made a prompt worse since it was locked: a section, a setting, code or the model."""
    shell: Shell = context.obj
    given["model"] = flags.one_model(given["model"])
    if target is None:
        return stale.for_each(shell, "blame", given, lambda each, own: _blame(shell, each, None, seed, own))
    result = _blame(shell, target, cases, seed, given)
    return outputs.deliver_result(shell, result, given)


def _blame(
    shell: Shell, target: str, cases: Path | None, seed: int, given: dict[str, Any]
) -> Blame | outputs.DryRun:
    from promptboard.evals.evaluate import estimate_plan
    from promptboard.experiments.blame import blame_plan
    from promptboard.experiments.lookup import find_locked, model_to_ask

    entry, plan = find_locked(targets.spec_from_flags(target, cases, given))
    outputs.prepare(shell, plan, given)
    options = flags.run_options(given)
    if given["dry_run"]:
        afresh = options | {"fresh": True, "model": model_to_ask(entry, plan, given["model"])}
        run = estimate_plan(dataclasses.replace(plan, repeat=1), afresh)
        return outputs.DryRun([run] * 3, tr("Many cases, or no drop, take fewer."))
    with shell.progress("blame") as options["progress"]:
        return blame_plan(entry, plan, targets.deciding_metric(plan, given), seed, options)
