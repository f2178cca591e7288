"""``promptboard health``"""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.sending import Email, Webhook, sending
from promptboard.cli.shell import Shell
from promptboard.reports.formats import as_text, subject_of


def health(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A prompt's name. By default, all of them.")] = None,
    freeze: Annotated[
        bool, typer.Option("--freeze", help="Freeze each red prompt that has a fallback.")
    ] = False,
    as_json: flags.Json = False,
    email: Email = None,
    webhook: Webhook = None,
) -> int:
    """Rate each prompt in production red, yellow or green, compared with its history. It calls no model."""
    from promptboard.monitoring.health import health

    shell: Shell = context.obj
    with sending(shell, "health", email, webhook) as send:
        result = health(name, freeze=freeze)
        outputs.show(shell, result)
        shell.data(result.to_json())
        if send:
            send(subject_of(result), as_text(result, 100), result.to_json())
    statuses = {each.status for each in result.prompts.values()}
    return 1 if "red" in statuses else 3 if statuses <= {"unknown"} else 0
