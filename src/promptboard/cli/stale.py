"""Run ``eval`` or ``blame`` on every locked prompt that has changed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from promptboard.cli import outputs
from promptboard.cli.shell import Shell
from promptboard.core.i18n import error_message
from promptboard.errors import UsageError


def for_each(
    shell: Shell,
    command: Literal["eval", "lock", "blame"],
    given: dict[str, Any],
    run: Callable[[str, dict[str, Any]], Any],
) -> int:
    """``run`` gets a target and its own copy of the flags. The limits on calls and cost hold for the sum."""
    from promptboard.experiments.check_process import check_in_new_process
    from promptboard.experiments.stale import StaleResult, StaleResults
    from promptboard.lockfile.format import find_lock, read_lock

    path, here = find_lock(), Path.cwd()
    entries, results, dry_runs = read_lock(path), [], []
    left = {name: given[name] for name in ("max_calls", "max_cost")}
    # A replay's replies must not stay in a function's cache, or its placeholder key in a client.
    if (checked := check_in_new_process()).failure:
        raise UsageError(checked.failure)
    for target in (each["target"] for each in checked.prompts if each["problems"] or each["unverified"]):
        recording = entries[target].recording
        folder = path.parent / recording.folder if recording else here
        own = given | left
        if recording and recording.one_thread:
            own["concurrency"] = own["concurrency"] or 1
        try:
            # A function may open files by paths from the folder that it was locked in.
            with chdir(folder if folder.is_dir() else here):
                result = run(entries[target].suite.rebase(path.parent, Path.cwd()).target, own)
        except UsageError as error:
            results.append(StaleResult(target, None, error_message(error)))
            continue
        if isinstance(result, outputs.DryRun):
            dry_runs.append(result)
            continue
        results.append(StaleResult(target, result))
        spent = {"max_calls": result.calls, "max_cost": result.cost or 0}
        left = {name: limit and max(0, limit - spent[name]) for name, limit in left.items()}
    if dry_runs:
        first, *rest = (each for dry_run in dry_runs for each in dry_run.estimates)
        first = replace(first, cases=sum(each.estimates[0].cases for each in dry_runs))
        return outputs.deliver_estimate(shell, [first, *rest], dry_runs[0].note)
    code = outputs.deliver(shell, StaleResults(command, results), given)
    return 2 if code != 1 and any(each.error for each in results) else code
