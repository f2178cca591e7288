"""``promptboard cases``"""

from __future__ import annotations

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shell import Shell


def cases(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    sheet: flags.Sheet = None,
    columns: flags.Columns = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
    as_json: flags.Json = False,
) -> None:
    """Check a file of cases: its mix, its near-duplicates, and the smallest change that it can detect."""
    from promptboard.advice.dataset import check_dataset
    from promptboard.evals.load import load_suite

    shell: Shell = context.obj
    given = {"sheet": sheet, "columns": columns, "encoding": encoding, "no_template": no_template}
    dataset = check_dataset(load_suite(targets.spec_from_flags(target, cases, given)))
    for warning in dataset.warnings:
        shell.warn(warning)
    outputs.show(shell, dataset, wrap=False)
    shell.data(dataset.to_json())
