"""``promptboard init``"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from promptboard.cli.shell import Shell


def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    target: Annotated[
        str | None,
        typer.Option("--from", metavar="TARGET", help="Write an empty case sheet for this prompt."),
    ] = None,
) -> None:
    """Write a starter prompt and its cases. Nothing is overwritten."""
    from promptboard.evals.locate import locate
    from promptboard.evals.scaffold import write_sheet, write_starter

    shell: Shell = context.obj
    if target:
        sheet = write_sheet(locate(target), folder)
        shell.say(f"Wrote {sheet}. Fill in a row for each case, and then:")
        shell.say(f"  {shlex.join(['promptboard', 'eval', target, str(sheet)])}")
        return
    prompt, cases = write_starter(folder)
    spec = f"{prompt}:triage"
    shell.say(f"Wrote {prompt} and {cases}. Next:")
    for words in (["show", spec], ["run", spec, "Is my flight on time?"], ["eval", spec, str(cases)]):
        shell.say(f"  {shlex.join(['promptboard', *words])}")
    shell.say(
        "The starter uses the model local, which is small and only for trying things out. It needs the\n"
        '"local" extra, and downloads 0.7 GB once. For a real one, add --model openai:gpt-5-mini.'
    )
