"""``promptboard eval``"""

from __future__ import annotations

import dataclasses
import os
import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from promptboard.cli import flags
from promptboard.cli.shell import EXIT_CODES, Shell
from promptboard.errors import UsageError

if TYPE_CHECKING:
    from promptboard.evals.runner import RunOptions
    from promptboard.evals.suite import Estimate


def evaluate(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    sheet: flags.Sheet = None,
    columns: flags.Columns = None,
    encoding: flags.Encoding = None,
    metrics: flags.Metrics = None,
    judge: flags.Judge = None,
    repeat: flags.Repeat = None,
    gates: flags.Gates = None,
    model: flags.Model = None,
    concurrency: flags.Concurrency = None,
    fresh: flags.Fresh = False,
    dry_run: flags.DryRun = False,
    max_calls: flags.MaxCalls = None,
    max_cost: flags.MaxCost = None,
    as_json: flags.Json = False,
    html: flags.Html = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each trial here.")] = None,
) -> int:
    """Score a prompt, a prompt file or any function on cases."""
    from promptboard.evals.locate import locate
    from promptboard.reports.html import write_html
    from promptboard.reports.sheet import write_csv
    from promptboard.reports.terminal import print_run

    shell: Shell = context.obj
    suite = flags.suite_of(locate(target), cases, context.params)
    for warning in suite.prepared.warnings:
        shell.warn(warning)
    for path in filter(None, (html, csv)):
        if path.is_dir() or (path.exists() and isinstance(suite.cases, Path) and path.samefile(suite.cases)):
            raise UsageError(
                f"{path} is {'a folder' if path.is_dir() else 'the file of cases'}. Name another file."
            )
    if dry_run:
        return print_estimate(shell, suite.estimate(**run_options(context.params)))
    with shell.progress(suite.prepared.target.name) as progress:
        run = suite.run(**run_options(context.params) | {"progress": progress})
    print_run(
        dataclasses.replace(run, warnings=[w for w in run.warnings if w not in shell.warned]), shell.console
    )
    write_html(run, report := html or report_path(run.name))
    shell.say(f"Report: {report}")
    if csv:
        write_csv(run, csv)
        shell.say(f"Trials: {csv}")
    if as_json:
        shell.data(run.to_json() | {"report": str(report)})
    return EXIT_CODES.get(run.verdict, 0)


def run_options(given: dict[str, Any]) -> RunOptions:
    return {
        "model": given["model"],
        "concurrency": given["concurrency"],
        "fresh": given["fresh"],
        "max_calls": given["max_calls"],
        "max_cost": given["max_cost"],
    }


def report_path(name: str) -> Path:
    from promptboard.store.database import own_folder

    stem = re.sub(r"[^\w-]", "-", name)[:60]
    return own_folder() / "reports" / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}.html"


def print_estimate(shell: Shell, estimate: Estimate) -> int:
    from promptboard.reports.text import money

    if estimate.usage is None:
        shell.say(f"{estimate.cases} cases. The calls that a function makes are unknown until it runs.")
    else:
        tokens = f"{estimate.usage.input_tokens:,} tokens in and {estimate.usage.output_tokens:,} out"
        shell.say(f"{estimate.cases} cases: about {estimate.calls} calls, {tokens}.")
        shell.say(f"Estimated cost: {money(estimate.cost)}. Second tries and judges come on top.")
    usage = dataclasses.asdict(estimate.usage) if estimate.usage else None
    estimated = {"estimated_calls": estimate.calls, "estimated_cost": estimate.cost, "estimated_usage": usage}
    shell.data({"dry_run": True, "cases": estimate.cases, "calls": 0, **estimated})
    return 0
