"""``promptboard lint``"""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shell import Shell

Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="ID", help="Switch a rule off, or with ID@SECTION in one section."),
]


def lint(
    context: typer.Context,
    target: flags.Target,
    ignore: Ignore = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
    as_json: flags.Json = False,
) -> None:
    """Advise on a prompt's structure. It calls no model, and its findings never fail the command."""
    from promptboard.advice.lint import lint

    shell: Shell = context.obj
    ignored = [each for given in ignore or () for each in given.split(",")]
    result = lint(targets.prompt_of(target, None, encoding, no_template), ignore=ignored)
    shell.data(result.to_json())
    outputs.show(shell, result, wrap=False)
