"""``promptboard init``"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from promptboard.cli.shell import Shell
from promptboard.core.i18n import comma_list, tr

_FIRST_MESSAGES = {"en": "Is my flight on time?", "zh": "我的航班准点吗？"}


def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    target: Annotated[
        str | None,
        typer.Option("--from", metavar="TARGET", help="Write an empty case sheet for this prompt."),
    ] = None,
    language: Annotated[
        Literal["en", "zh"], typer.Option("--lang", help="The language of the starter and its cases.")
    ] = "en",
) -> None:
    """Write a starter prompt and its cases. Nothing is overwritten."""
    from promptboard.evals.locate import locate
    from promptboard.evals.scaffold import write_sheet, write_starter
    from promptboard.models.providers.registry import PROVIDERS

    shell: Shell = context.obj
    if target:
        sheet = write_sheet(locate(target), folder)
        shell.say(tr("Wrote {file}. Fill in a row for each case, and then:", file=sheet))
        shell.say(f"  {shlex.join(['promptboard', 'eval', target, str(sheet)])}")
        return
    prompt, cases = write_starter(folder, language)
    spec = f"{prompt}:triage"
    shell.say(tr("Wrote {prompt} and {cases}. Next:", prompt=prompt, cases=cases))
    for words in (["show", spec], ["run", spec, _FIRST_MESSAGES[language]], ["eval", spec, str(cases)]):
        shell.say(f"  {shlex.join(['promptboard', *words])}")
    shell.say(
        tr(
            'The starter uses local:granite-350m, a small model for trying things out. It needs the "local"\n'
            "extra, and downloads 0.7 GB once. For a hosted model, add --model PROVIDER:NAME, where PROVIDER "
            "is\none of: {providers}.",
            providers=comma_list(PROVIDERS),
        )
    )
