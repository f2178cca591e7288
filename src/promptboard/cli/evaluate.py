"""``promptboard eval``"""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from promptboard.cli import flags, outputs, stale, targets
from promptboard.cli import perturb as varying
from promptboard.cli.sending import Email, Webhook, sending
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.reports.formats import as_text, subject_of

if TYPE_CHECKING:
    from promptboard.evals.results import Run


@with_shared_flags
def evaluate(
    context: typer.Context,
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="TARGET", help="file.py:name, package.module:name, or a prompt file such as prompt.md."
        ),
    ] = None,
    cases: flags.Cases = None,
    lock: Annotated[
        bool, typer.Option("--lock", help="If the gates pass, record it in promptboard.lock.")
    ] = False,
    only_stale: Annotated[
        bool, typer.Option("--stale", help="In the place of a target: every locked prompt that has changed.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Send through the provider's batch API: half the price, in hours.")
    ] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each trial here.")] = None,
    recommended: flags.Recommended = False,
    perturb: Annotated[
        bool, typer.Option("--perturb", help="Also ask reworded variants of each case.")
    ] = False,
    kinds: varying.Kinds = None,
    seed: varying.Seed = None,
    synonyms: varying.Synonyms = None,
    inputs: varying.Inputs = None,
    writer: varying.Writer = None,
    paraphraser: varying.Paraphraser = None,
    email: Email = None,
    webhook: Webhook = None,
    **given: Any,
) -> int:
    """Score a prompt, a prompt file or any function on cases."""
    from promptboard.evals.results import summary_of
    from promptboard.lockfile.format import find_lock

    shell: Shell = context.obj
    given["model"] = flags.one_model(given["model"])
    settings = varying.settings_of(kinds, seed, synonyms, inputs, writer, paraphraser)
    given |= {"csv": csv, "recommended": recommended, "perturb": settings if perturb or settings else None}
    given["batch"] = batch
    if only_stale == (target is not None):
        raise UsageError(tr("Name a target, or pass --stale for every locked prompt that has changed."))
    if target is None:
        if csv or email or webhook:
            raise UsageError(tr("--csv, --email and --webhook are for one run. Name its target."))
        return stale.for_each(
            shell, "lock" if lock else "eval", given, lambda each, own: _run(shell, each, None, lock, own)
        )
    with sending(shell, "eval", email, webhook) as send:
        if isinstance(run := _run(shell, target, cases, lock, given), outputs.DryRun):
            return outputs.deliver_result(shell, run, given)
        sheet = _write_sheet(shell, run, given["cases_folder"])
        code = outputs.deliver(
            shell, run, given, locked=lock and run.verdict == "pass", **({"sheet": sheet} if sheet else {})
        )
        if sheet:
            shell.say(
                tr(
                    'To label them, open {sheet}. Write yes or no under "correct", or the right answer under '
                    '"expected". Then run: {command}',
                    sheet=sheet,
                    command=shlex.join(["promptboard", "eval", target, sheet, *_model_flag(given)]),
                )
            )
        if send:
            page = Path(given["html"])
            send(
                subject_of(run),
                as_text(run),
                summary_of(run),
                attachment=(page.name, page.read_text("utf-8")),
            )
    if lock:
        shell.say(
            tr("Locked in {path}. Commit it.", path=os.path.relpath(find_lock()))
            if run.verdict == "pass"
            else tr("Not locked, as it didn't pass.")
        )
    return code


def _model_flag(given: dict[str, Any]) -> list[str]:
    return ["--model", given["model"]] if given["model"] else []


def _write_sheet(shell: Shell, run: Run, folder: Path) -> str:
    """Returns the path of the sheet to label, if the run needs one."""
    from promptboard.reports.label_sheet import add_label_sheet

    if not run.unlabelled or not any(each.is_answered for each in run.trials):
        return ""
    try:
        return os.path.relpath(add_label_sheet(run, folder))
    except OSError as error:
        shell.warn(
            tr(
                "The sheet to label can't be written in {folder}: {cause}.",
                folder=folder,
                cause=describe_os_error(error),
            )
        )
        return ""


def _run(
    shell: Shell, target: str, cases: Path | None, lock: bool, given: dict[str, Any]
) -> Run | outputs.DryRun:
    from promptboard.capture.project import watch_files
    from promptboard.core.concurrency import run_sync
    from promptboard.evals.evaluate import estimate_plan, run_plan
    from promptboard.evals.load import load_plan
    from promptboard.experiments.lock import lock_plan

    if lock:
        watch_files()  # The module may read its prompts as it is imported.
    spec = targets.with_lock_defaults(targets.spec_from_flags(target, cases, given), given)
    plan = load_plan(spec, may_be_unlabelled=not lock)
    given["cases_folder"] = plan.source.path.parent if plan.source and plan.source.path else Path()
    outputs.prepare(shell, plan, given)
    options = flags.run_options(given)
    options["batch"] = given["batch"]
    if given["dry_run"]:
        return outputs.DryRun([estimate_plan(plan, options)], tr("Second tries and judges come on top."))
    with shell.progress(plan.target.name) as options["progress"]:
        return lock_plan(plan, options) if lock else run_sync(run_plan(plan, options))
