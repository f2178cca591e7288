"""``promptboard audit``"""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.sending import Email, Webhook, sending
from promptboard.cli.shell import EXIT_CODES, Shell
from promptboard.core.i18n import tr
from promptboard.reports.formats import as_text, subject_of

Locked = Annotated[
    str | None, typer.Argument(metavar="[TARGET]", help="A locked target, or its name. By default all.")
]
Judge = Annotated[
    str | None, typer.Option(metavar="MODEL", help="On drift, ask this model whether the examples hold.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Changes nothing: an audit always asks afresh.")]


def audit(
    context: typer.Context,
    target: Locked = None,
    judge: Judge = None,
    self_judge: flags.SelfJudge = False,
    model: flags.Models = None,
    concurrency: flags.Concurrency = None,
    fresh: Fresh = False,
    dry_run: flags.DryRun = False,
    max_calls: flags.MaxCalls = None,
    max_cost: flags.MaxCost = None,
    prices: flags.Prices = None,
    as_json: flags.Json = False,
    email: Email = None,
    webhook: Webhook = None,
) -> int:
    """Ask the locked cases afresh, and say whether a score has drifted. Made for cron."""
    from promptboard.monitoring.auditing import audit, estimates

    shell: Shell = context.obj
    options = flags.run_options(context.params | {"model": flags.one_model(model)})
    if dry_run:
        first, *rest = estimates(target, options)
        first = replace(first, cases=first.cases + sum(each.cases for each in rest))
        note = tr("A suspicious score takes up to six times that, and drift adds a sweep.")
        return outputs.deliver_estimate(shell, [first, *rest], note)
    with sending(shell, "audit", email, webhook) as send:
        with shell.progress("audit") as options["progress"]:
            result = audit(target, judge=judge, self_judge=self_judge, **options)
        outputs.show(shell, result)
        shell.data(result.to_json())
        if send:
            send(subject_of(result), as_text(result), result.to_json())
    return 1 if result.failed else EXIT_CODES.get(result.verdict, 0)
