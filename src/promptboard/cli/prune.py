"""``promptboard prune``"""

from __future__ import annotations

from typing import Annotated, Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr


@with_shared_flags
def prune(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="SECTION", help="Never propose this section.")
    ] = None,
    margin: flags.Margin = 0.05,
    seed: flags.Seed = 0,
    **given: Any,
) -> int:
    """Measure each section's effect on the score, and propose the ones that can go. Nothing is edited."""
    from promptboard.evals.evaluate import estimate_plan
    from promptboard.evals.load import load_plan
    from promptboard.experiments.prune import prune_plan

    shell: Shell = context.obj
    given["model"] = flags.one_model(given["model"])
    spec = targets.with_lock_gates(targets.spec_from_flags(target, cases, given), shell.warn)
    plan = load_plan(targets.with_lock_defaults(spec, given))
    outputs.prepare(shell, plan, given)
    options = flags.run_options(given)
    if given["dry_run"]:
        count = len(prompt.sections) if (prompt := plan.target.prompt) else 0
        runs = [estimate_plan(plan, options | {"fresh": True})] * (count + round(count**0.5) + 3)
        return outputs.deliver_estimate(shell, runs, tr("Sections that clearly help take fewer."))
    metric = targets.deciding_metric(plan, given)
    with shell.progress("prune") as options["progress"]:
        result = prune_plan(plan, keep or (), metric, margin, seed, options)
    return outputs.deliver(shell, result, given) or (3 if result.stopped or not result.measured else 0)
