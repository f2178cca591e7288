"""``promptboard blame``"""

from __future__ import annotations

import dataclasses
from typing import Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr


@with_shared_flags
def blame(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    seed: flags.Seed = 0,
    **given: Any,
) -> int:
    """Say what made a prompt worse since it was locked: a section, a setting, code or the model."""
    from promptboard.evals.evaluate import estimate_plan
    from promptboard.experiments.blame import blame_plan
    from promptboard.experiments.lookup import find_locked, model_to_ask

    shell: Shell = context.obj
    entry, plan = find_locked(targets.spec_from_flags(target, cases, given))
    outputs.prepare(shell, plan, given)
    options = flags.run_options(given)
    if given["dry_run"]:
        afresh = options | {"fresh": True, "model": model_to_ask(entry, plan, given["model"])}
        run = estimate_plan(dataclasses.replace(plan, repeat=1), afresh)
        return outputs.deliver_estimate(shell, [run] * 3, tr("Many cases, or no drop, take fewer."))
    with shell.progress("blame") as options["progress"]:
        result = blame_plan(entry, plan, targets.deciding_metric(plan, given), seed, options)
    return outputs.deliver(shell, result, given)
