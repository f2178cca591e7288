"""``promptboard cases``"""

from __future__ import annotations

import re
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr
from promptboard.errors import UsageError

if TYPE_CHECKING:
    from promptboard.evals.runner import RunOptions
    from promptboard.evals.suite import Suite
    from promptboard.lockfile.suite_spec import SuiteSpec


def cases(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    sheet: flags.Sheet = None,
    columns: flags.Columns = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
    generate: Annotated[
        int | None, Option(metavar="N", help="Have a model draft N new cases, for you to review.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="The new .csv or .jsonl file for the drafts."),
    ] = None,
    writer: Annotated[
        str | None, Option(metavar="MODEL", help="The model that drafts. By default, the one under test.")
    ] = None,
    model: flags.Model = None,
    judge: flags.Judge = None,
    fresh: flags.Fresh = False,
    max_calls: flags.MaxCalls = None,
    max_cost: flags.MaxCost = None,
    prices: flags.Prices = None,
    as_json: flags.Json = False,
) -> int:
    """Check a file of cases: its mix, its near-duplicates, and the smallest change that it can detect.

    With --generate, draft cases for each section's rules, and say which sections no case tests.
    """
    from promptboard.advice.dataset import check_dataset
    from promptboard.evals.load import load_suite

    shell: Shell = context.obj
    given = {"sheet": sheet, "columns": columns, "encoding": encoding, "no_template": no_template}
    spec = targets.spec_from_flags(target, cases, given | {"judge": judge})
    if generate is not None:
        options: RunOptions = {"model": model, "fresh": fresh, "max_calls": max_calls, "max_cost": max_cost}
        return _generate(shell, spec, generate, output, writer, options | {"prices": flags.prices_of(prices)})
    if output or writer:
        raise UsageError(tr("--output and --writer are for drafting cases. Add --generate N."))
    _show(shell, check_dataset(load_suite(spec)))
    return 0


def _show(shell: Shell, result: Any) -> None:
    for warning in result.warnings:
        shell.warn(warning)
    outputs.show(shell, result, wrap=False)
    shell.data(result.to_json())


def _generate(
    shell: Shell, spec: SuiteSpec, wanted: int, output: Path | None, writer: str | None, options: RunOptions
) -> int:
    from promptboard.advice.generate import generate_cases
    from promptboard.evals.load import load_suite
    from promptboard.evals.locate import locate
    from promptboard.evals.suite import Suite
    from promptboard.reports.case_file import check_path, write_drafts
    from promptboard.reports.files import check_writable

    found = locate(spec.target, None, spec.encoding, spec.template is not False)
    has_cases = spec.cases or isinstance(found, Suite)
    suite = load_suite(spec) if has_cases else Suite(found, [], judge=spec.judge)
    check_path(path := output or _free_path(suite, spec), suite)
    if path.exists():
        raise UsageError(tr("{path} exists, and may hold reviewed cases. Name a new file.", path=path))
    check_writable(path)
    with shell.progress("cases") as options["progress"]:
        result = generate_cases(suite, wanted, writer, partial(write_drafts, path=path), options)
    _show(shell, result)
    return 0 if result.cases == wanted else 3


def _free_path(suite: Suite, spec: SuiteSpec) -> Path:
    from promptboard.evals.suite import target_of

    folder, stem = Path(spec.cases or "").parent, re.sub(r"[^\w-]", "-", target_of(suite).name)
    paths = (folder / f"{stem}-drafts{f'-{number}' if number > 1 else ''}.csv" for number in count(1))
    return next(each for each in paths if not each.exists())
