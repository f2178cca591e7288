"""``promptboard import``"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from promptboard.cli import flags
from promptboard.cli.shell import EXIT_CODES, Shell
from promptboard.core.i18n import comma_list, tr


def import_suite(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A promptfooconfig.yaml or .json.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write. Nothing is overwritten.")],
    as_json: flags.Json = False,
) -> int:
    """Write a promptfoo suite as prompts and cases, and list what can't be carried over."""
    from promptboard.importers.promptfoo import convert

    shell: Shell = context.obj
    suite = convert.import_suite(config, folder)
    for name in suite.files:
        shell.say(tr("Wrote {path}", path=folder / name))
    for note in suite.log.notes:
        shell.say(tr("Note: {note}", note=note))
    if suite.log.not_needed:
        shell.say(tr("Not needed: {names}.", names=comma_list(suite.log.not_needed)))
    if suite.whole:
        shell.say(tr("The whole suite was imported. Cases: {count:,}.", count=suite.cases), "green")
    else:
        shell.say(tr("Left out:"), "yellow")
        for line in suite.log.lines(3):
            shell.say("  " + line)
    if suite.command:
        shell.say(tr("Run it with:"))
        shell.say(f"  {shlex.join(suite.command)}")
    else:
        shell.say(tr("Nothing is left to run."))
    shell.data(suite.to_json())
    return 0 if suite.whole else EXIT_CODES["inconclusive"]
