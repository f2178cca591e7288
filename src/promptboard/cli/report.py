"""``promptboard report``"""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.sending import Email, Webhook, sending
from promptboard.cli.shell import Shell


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
    from promptboard.reports import period as view
    from promptboard.reports.html import write_page

    shell: Shell = context.obj
    with sending(shell, "report", email, webhook) as send:
        found, path = period.report(since), html or outputs.report_path("report")
        write_page("period.html", path, **view.context_of(found))
        shell.say(f"{view.as_text(found)}\n\nReport: {path}")
        shell.data(found.to_json() | {"report": str(path)})
        if send:
            send(view.title(found), view.as_text(found), found.to_json(), path.read_text("utf-8"))
