"""``promptboard prune``"""

from __future__ import annotations

from typing import Annotated, Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell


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
    """Measure what each section buys, and propose the ones that can go. Nothing is edited."""
    from promptboard.experiments.prune import prune

    shell: Shell = context.obj
    suite = targets.completed(targets.recipe_of(target, cases, given), given).suite()
    outputs.prepare(shell, suite, given)
    options = flags.run_options(given)
    if given["dry_run"]:
        count = len(prompt.sections) if (prompt := suite._prepared.target.prompt) else 0
        runs = [suite.estimate(**options | {"fresh": True})] * (count + round(count**0.5) + 3)
        return outputs.deliver_estimate(shell, runs, "Sections that clearly help take fewer.")
    metric = targets.deciding_metric(suite, given)
    with shell.progress("prune") as options["progress"]:
        result = prune(suite, keep=keep or (), metric=metric, margin=margin, seed=seed, **options)
    return outputs.deliver(shell, result, given) or (3 if result.stopped or not result.measured else 0)
