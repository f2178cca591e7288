"""Where a command's result goes: the terminal, files and ``--json``."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.cli.shell import EXIT_CODES, Shell
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr, translate, translating
from promptboard.errors import UsageError
from promptboard.reports.blocks import Detail, NoticeBlock
from promptboard.reports.files import check_writable, write_guard
from promptboard.reports.formats import FORMAT_FLAGS, write_report
from promptboard.reports.renderers import terminal
from promptboard.reports.views import blocks_of

if TYPE_CHECKING:
    from promptboard.evals.plan import Estimate, Plan


@dataclasses.dataclass(frozen=True)
class DryRun:
    estimates: list[Estimate]
    note: str


def prepare(shell: Shell, plan: Plan, given: dict[str, Any]) -> None:
    """Show the warnings and check the output files, before any money is spent."""
    for warning in plan.warnings:
        shell.warn(warning)
    write_guard.get()()
    if not given["html"] and not given["dry_run"]:
        check_writable(report_path(plan.target.name))


def show(shell: Shell, result: object, wrap: bool = True) -> None:
    """Print a result, without the warnings that are on stderr already."""
    with translating(shell.language):
        warned = set(map(translate, shell.warned))
        blocks = [
            each
            for each in blocks_of(result, Detail(width=shell.console.width) if wrap else Detail())
            if not (isinstance(each, NoticeBlock) and each.text in warned)
        ]
        if wrap:
            terminal.print_blocks(blocks, shell.console)
        else:
            for line, color in terminal.lines_of(blocks):
                shell.say(line, color)


def deliver(shell: Shell, result: Any, given: dict[str, Any], **extra: Any) -> int:
    """Show a run or an experiment's result, write its reports, and return the exit code."""
    from promptboard.evals.results import Run, lazy_json

    show(shell, result)
    given["html"] = report = Path(given["html"] or report_path(result.name))
    write_report(result, "html", report)
    shell.say(tr("Report: {path}", path=report))
    if given.get("csv"):
        from promptboard.reports.sheet import write_csv

        write_csv(result, Path(given["csv"]))
    to_json = partial(lazy_json, result) if isinstance(result, Run) else result.to_json
    return conclude(shell, result, given, to_json, **extra, report=str(report))


def deliver_result(shell: Shell, result: Any, given: dict[str, Any]) -> int:
    if isinstance(result, DryRun):
        return deliver_estimate(shell, result.estimates, result.note)
    return deliver(shell, result, given)


def conclude(
    shell: Shell, result: Any, given: dict[str, Any], to_json: Callable[[], dict[str, Any]], **extra: Any
) -> int:
    """Write the formats that flags ask for and ``--json``, and return the exit code."""
    for name in FORMAT_FLAGS:
        if given[name]:
            write_report(result, name, Path(given[name]))
    if shell.as_json:
        shell.data(to_json() | extra, result)
    return EXIT_CODES.get(getattr(result, "verdict", ""), 0)


def deliver_estimate(shell: Shell, estimates: list[Estimate], note: str) -> int:
    """The sum of the runs that a command may make."""
    from promptboard.core.messages import Usage, total_cost
    from promptboard.reports.text import money

    cases, cost = estimates[0].cases, total_cost(each.cost for each in estimates)
    calls = usage = None
    if all(each.usage for each in estimates):
        calls = sum(each.calls or 0 for each in estimates)
        total = sum((each.usage or Usage() for each in estimates), Usage())
        usage = dataclasses.asdict(total)
        shell.say(
            tr(
                "{cases} cases: about {calls} calls, {usage.input_tokens:,} tokens in, "
                "{usage.output_tokens:,} out.",
                cases=cases,
                calls=calls,
                usage=total,
            )
        )
        shell.say(tr("Estimated cost: {cost}. {note}", cost=money(cost), note=note))
    else:
        shell.say(
            tr("{cases} cases. The calls that a function makes are unknown until it runs.", cases=cases)
        )
    estimated = {"estimated_calls": calls, "estimated_cost": cost, "estimated_usage": usage}
    shell.data({"dry_run": True, "cases": cases, "calls": 0, **estimated})
    return 0


def report_path(name: str) -> Path:
    from promptboard.core.paths import FOLDER
    from promptboard.store.database import own_folder

    stem = re.sub(r"[^\w-]", "-", name)[:60]
    try:
        folder = own_folder()
    except OSError as error:
        raise UsageError(
            tr(
                "The report can't be written in {folder}: {cause}. Name another place with --html.",
                folder=FOLDER,
                cause=describe_os_error(error),
            )
        ) from error
    return folder / "reports" / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}.html"
