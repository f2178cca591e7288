"""``promptboard eval``"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli import perturb as varying
from promptboard.cli.sending import Email, Webhook, sending
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.reports.formats import as_text, subject_of


@with_shared_flags
def evaluate(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    lock: Annotated[
        bool, typer.Option("--lock", help="If the gates pass, record it in promptboard.lock.")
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
    paraphraser: varying.Paraphraser = None,
    email: Email = None,
    webhook: Webhook = None,
    **given: Any,
) -> int:
    """Score a prompt, a prompt file or any function on cases."""
    from promptboard.evals.baseline import find_lock

    shell: Shell = context.obj
    with sending(shell, "eval", email, webhook) as send:
        settings = varying.settings_of(kinds, seed, synonyms, inputs, paraphraser)
        given |= {
            "csv": csv,
            "recommended": recommended,
            "perturb": settings if perturb or settings else None,
        }
        recipe = targets.completed(targets.recipe_of(target, cases, given), given)
        outputs.prepare(shell, suite := recipe.suite(), given)
        options = flags.run_options(given)
        if given["dry_run"]:
            return outputs.deliver_estimate(
                shell, [suite.estimate(**options)], "Second tries and judges come on top."
            )
        with shell.progress(suite._prepared.target.name) as options["progress"]:
            if lock:
                from promptboard.experiments.lock import run_and_lock

                run = run_and_lock(suite, recipe, options)
            else:
                run = suite.run(**options)
        code = outputs.deliver(shell, run, given, locked=lock and run.verdict == "pass")
        if send:
            page = Path(given["html"])
            send(
                subject_of(run), as_text(run), run._summary(), attachment=(page.name, page.read_text("utf-8"))
            )
    if lock:
        shell.say(
            f"Locked in {os.path.relpath(find_lock())}. Commit it."
            if run.verdict == "pass"
            else "Not locked, as it didn't pass."
        )
    return code
