"""``promptboard blame``"""

from __future__ import annotations

import dataclasses
from typing import Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell


@with_shared_flags
def blame(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    seed: flags.Seed = 0,
    **given: Any,
) -> int:
    """Say what made a prompt worse since it was locked: a section, a setting, code or the model."""
    from promptboard.experiments.blame import blame
    from promptboard.experiments.lock import locked

    shell: Shell = context.obj
    found = locked(recipe := targets.recipe_of(target, cases, given))
    outputs.prepare(shell, found.suite, given)
    options = flags.run_options(given)
    if given["dry_run"]:
        afresh = options | {"fresh": True, "model": found.model(given["model"])}
        run = dataclasses.replace(found.suite, repeat=1).estimate(**afresh)
        return outputs.deliver_estimate(shell, [run] * 3, "Many cases, or no drop, take fewer.")
    with shell.progress("blame") as options["progress"]:
        result = blame(recipe, metric=targets.deciding_metric(found.suite, given), seed=seed, **options)
    return outputs.deliver(shell, result, given)
