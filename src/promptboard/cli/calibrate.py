"""``promptboard calibrate``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.shell import Shell


def calibrate(
    context: typer.Context,
    metric: Annotated[str, typer.Argument(metavar="METRIC", help="NAME, NAME=SETTING or file.py:function.")],
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A table with output, label and the metric's columns.")
    ],
    good: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The label of a good output. By default the highest.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="X", help="Test this threshold, and don't fit one.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="FILE:NAME", help="Read the outputs as this prompt's return type.")
    ] = None,
    sheet: flags.Sheet = None,
    columns: flags.Columns = None,
    encoding: flags.Encoding = None,
    judge: flags.Judge = None,
    by_meaning: flags.ByMeaning = False,
    concurrency: flags.Concurrency = None,
    fresh: flags.Fresh = False,
    max_calls: flags.MaxCalls = None,
    max_cost: flags.MaxCost = None,
    prices: flags.Prices = None,
    as_json: flags.Json = False,
) -> int:
    """Measure how well a metric or a judge agrees with your labels, and find its threshold."""
    from promptboard.advice.calibrate import calibrate

    shell: Shell = context.obj
    with shell.progress("calibrate") as progress:
        result = calibrate(
            metric,
            labels.absolute(),
            good=good,
            threshold=threshold,
            target=target,
            judge=judge,
            by_meaning=by_meaning,
            columns=flags.pairs(columns, "--column", "output=Answer"),
            sheet=sheet,
            encoding=encoding,
            concurrency=concurrency,
            fresh=fresh,
            max_calls=max_calls,
            max_cost=max_cost,
            prices=flags.prices_of(prices),
            progress=progress,
        )
    for warning in result.warnings:
        shell.warn(warning)
    outputs.show(shell, result)
    shell.data(result.to_json())
    return 3 if result.stopped or not result.figures else 0
