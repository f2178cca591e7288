"""``promptboard optimize``"""

from __future__ import annotations

from typing import Annotated, Any

import typer
from typer import Option

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shared import with_shared_flags
from promptboard.cli.shell import Shell
from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.errors import UsageError


@with_shared_flags
def optimize(
    context: typer.Context,
    target: flags.Target,
    cases: flags.Cases = None,
    writer: Annotated[
        str | None, Option(metavar="MODEL", help="Have this model rewrite sections and add rules.")
    ] = None,
    section: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Change only this section. If it was edited since the lock, repair it."),
    ] = None,
    goal: Annotated[
        str,
        Option(metavar="score|tokens", help="A higher score, or the shortest prompt that is no worse."),
    ] = "score",
    write: Annotated[bool, Option("--write", help="Apply a proved result to the source.")] = False,
    keep: Annotated[list[str] | None, Option(metavar="SECTION", help="Never change this section.")] = None,
    max_growth: Annotated[
        int | None, Option(metavar="TOKENS", help="The most that the prompt may grow, examples included.")
    ] = None,
    margin: flags.Margin = 0.05,
    seed: Annotated[int, Option(metavar="N", help="Decides which cases are held out.")] = 0,
    **given: Any,
) -> int:
    """Find a better or a shorter prompt, prove it on cases that the search never saw, and show the diff.

    With --goal tokens and --model, it moves a locked prompt to that cheaper model.
    """
    from promptboard.capture.project import watch_files
    from promptboard.evals.load import load_plan
    from promptboard.experiments.lookup import entry_of
    from promptboard.experiments.optimize.command import run_search
    from promptboard.experiments.optimize.setup import SearchSettings, estimate_search, set_up

    shell: Shell = context.obj
    if write:
        watch_files()  # The module may read its prompts as it is imported.
    model = given["model"] = flags.one_model(given["model"])
    spec = targets.with_lock_gates(targets.spec_from_flags(target, cases, given), shell.warn)
    plan = load_plan(targets.with_lock_defaults(spec, given))
    chosen_goal: Any = goal
    settings = SearchSettings(
        goal=chosen_goal,
        writer=writer,
        sections=section or (),
        keep=keep or (),
        metric=targets.deciding_metric(plan, given),
        margin=margin,
        max_growth=max_growth,
        seed=seed,
        write=write,
    )
    setup, options = set_up(plan, entry_of(spec), settings, model), flags.run_options(given)
    outputs.prepare(shell, setup.plan, given)
    if given["dry_run"]:
        note = tr("That is an upper limit, and most searches take far fewer calls. Examples add tokens.")
        if (limit := given["max_calls"]) is not None and limit < setup.least_runs:
            shell.warn(
                tr("The limit is too low: a search needs at least {count} calls.", count=setup.least_runs)
            )
        return outputs.deliver_estimate(shell, [estimate_search(setup, options)], note)
    with shell.labelled_progress(tr("optimize: no gain yet")) as (update, relabel):
        # Trials are planned a batch at a time, so the bar runs to the most that there can be.
        most = min(setup.most_trials, given["max_calls"] or setup.most_trials)
        options["progress"] = lambda done, planned: update(done, max(planned, most))
        result, apply = run_search(
            setup,
            options,
            lambda gain, tokens: relabel(
                tr("Best so far: {gain:+.2f}, {tokens:+,} tokens", gain=gain, tokens=tokens)
            ),
        )
    refusal = ""
    try:
        result = apply()
    except UsageError as error:
        refusal = error_message(error)
    outputs.deliver(shell, result, given)
    if refusal:
        shell.fail(refusal)
    elif result.written:
        shell.say(
            tr(
                "Wrote {files}. Review the change, and then evaluate and lock it.",
                files=comma_list(result.written),
            )
        )
    elif result.changes and not write:
        shell.say(tr("To apply it, run the same command with --write. It uses the stored replies."))
    return 0 if result.is_complete else 3
