"""``promptboard report``"""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.sending import Email, Webhook, sending
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr
from promptboard.reports.formats import render, subject_of, write_report


def report(
    context: typer.Context,
    since: Annotated[
        str, typer.Option(metavar="TIME", help="A length such as 24h, 7d or 4w, or a date.")
    ] = "7d",
    html: flags.Html = None,
    email: Email = None,
    webhook: Webhook = None,
    as_json: flags.Json = False,
) -> None:
    """Write one page for non-programmers that compares a period in production with the one before."""
    from promptboard.monitoring import period

    shell: Shell = context.obj
    with sending(shell, "report", email, webhook) as send:
        result, path = period.report(since), html or outputs.report_path("report")
        write_report(result, "email", path)
        outputs.show(shell, result, wrap=False)
        shell.say("\n" + tr("Report: {path}", path=path))
        shell.data(result.to_json() | {"report": str(path)})
        if send:
            send(subject_of(result), render(result, "terminal"), result.to_json(), path.read_text("utf-8"))
