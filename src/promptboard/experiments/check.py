"""Find whether every locked prompt is still the one that passed. It needs no model, key or store."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

from promptboard.core.i18n import comma_list, tr
from promptboard.errors import ConfigError, StoreError, UsageError
from promptboard.evals.load import load_plan
from promptboard.evals.locate import ImportFailure
from promptboard.evals.plan import Plan
from promptboard.experiments.change_messages import describe_change_since, describe_revision, describe_since
from promptboard.experiments.check_results import Check, CheckedPrompt, worst_verdict
from promptboard.experiments.lock import gates_of, metric_digests, model_label, own_model
from promptboard.experiments.lock_notes import defaults_note, scoring_note, source_only_note, unreviewed_note
from promptboard.experiments.old_entries import in_todays_terms, newly_read_metrics, revisions_of_metrics
from promptboard.lockfile.credentials import exposure_warning
from promptboard.lockfile.format import LockEntry, find_lock, read_lock
from promptboard.prompts.spec import changed_keys
from promptboard.runtime.prompt import compiled_of


def check(
    folder: str | os.PathLike[str] | None = None, *, today: date | None = None, all_cases: bool = False
) -> Check:
    """Check the lock in ``folder`` or above it, by default from the working folder.

    A locked function is run on a few cases, or with ``all_cases`` on all of them.
    """
    path = find_lock(Path(folder) if folder else None)
    today, entries = today or datetime.now(UTC).date(), read_lock(path).values()
    with _stand_in_keys(entries, path.parent):
        prompts = [_check_entry(entry, path.parent, today, all_cases) for entry in entries]
    return Check(worst_verdict(each.verdict for each in prompts), prompts)


def _stand_in_keys(entries: Iterable[LockEntry], root: Path) -> AbstractContextManager[None]:
    """For all the entries at once, since a prompt's module may also make a function's client."""
    if not (recordings := [each.recording for each in entries if each.recording]):
        return nullcontext()
    from promptboard.capture.project import with_variables

    return with_variables({name: value for e in recordings for name, value in e.environment.items()}, root)


def _check_entry(entry: LockEntry, root: Path, today: date, all_cases: bool) -> CheckedPrompt:
    result = CheckedPrompt(entry.name, entry.suite.target, entry.passed, entry.due, [], [], [])
    recording = entry.recording
    try:
        if recording and not recording.problem:
            from promptboard.experiments.replay.check import check_by_replay

            result, plan = check_by_replay(result, entry, root, all_cases)
            entry = in_todays_terms(entry, plan)
        else:
            entry = in_todays_terms(entry, plan := load_plan(entry.suite, root))
            result = _check_definition(result, entry, plan)
        # A function that only sends through an SDK has no use for PROMPTBOARD_MODEL.
        if not recording or "" in recording.models:
            result = _check_model(result, entry, plan)
        problems = dict.fromkeys([*result.problems, *_suite_problems(entry, plan)])
        result = replace(result, problems=list(problems))
        if new := newly_read_metrics(entry, plan):
            untested = tr(
                "its cases' Chinese titles and groups now also give {metrics}, which it was not tested on: "
                "evaluate it with --lock",
                metrics=comma_list(new),
            )
            result = replace(result, warnings=[*result.warnings, untested])
    except UsageError as error:
        if recording and error.__cause__:
            reason = tr("It could not be run, so nothing that it sends was verified. {error}", error=error)
            result = replace(result, method="replay", unverified=[reason])
        elif isinstance(error, ImportFailure | ConfigError | StoreError):
            # A missing key or server says nothing about the prompt.
            result = replace(result, unverified=[tr("It could not be verified. {error}", error=error)])
        else:
            reason = tr("it no longer loads as it did on {date}: {error}", date=entry.passed, error=error)
            result = replace(result, problems=[reason])
    result = replace(result, warnings=[*result.warnings, *unreviewed_note(entry)])
    if entry.exposed:
        result = replace(result, warnings=[exposure_warning(entry.name, entry.exposed), *result.warnings])
    if today > entry.due:
        overdue = tr("its check is overdue since {date}: evaluate it with --fresh --lock", date=entry.due)
        result = replace(result, warnings=[overdue, *result.warnings])
    return result


def _check_definition(result: CheckedPrompt, entry: LockEntry, plan: Plan) -> CheckedPrompt:
    changes = entry.prompt.diff(plan.target.spec)
    result = replace(
        result, changes=changes, problems=[describe_change_since(e, entry.passed) for e in changes]
    )
    if plan.target.prompt:
        return replace(
            result, warnings=[*defaults_note(entry, compiled_of(plan.target.prompt)), *scoring_note(entry)]
        )
    if entry.recording:
        reason = tr("Only its source was verified, not what it sends. {why}", why=entry.recording.problem)
        return replace(result, method="source", unverified=[reason])
    return replace(result, method="source", warnings=[source_only_note(entry), *scoring_note(entry)])


def _check_model(result: CheckedPrompt, entry: LockEntry, plan: Plan) -> CheckedPrompt:
    own, tested = model_label(own_model(plan)), entry.model_label
    if own and own not in (tested, entry.own_model):
        problem = tr(
            "the model changed from {old} to {new} since it passed on {date}",
            old=tested or entry.own_model or tr("none"),
            new=own,
            date=entry.passed,
        )
        return replace(result, problems=[*result.problems, problem])
    if own and tested and own != tested:
        warning = tr("it passed on {tested}, but its own model is {own}", tested=tested, own=own)
        return replace(result, warnings=[*result.warnings, warning])
    return result


def _suite_problems(entry: LockEntry, plan: Plan) -> Iterator[str]:
    now, then = Counter(case.hash for case in plan.cases), entry.case_counts()
    if now != then:
        yield tr(
            "the cases changed ({new} new or edited, {gone} gone or edited) since it passed on {date}",
            new=(now - then).total(),
            gone=(then - now).total(),
            date=entry.passed,
        )
    new = newly_read_metrics(entry, plan)
    metrics = {name: each for name, each in metric_digests(plan).items() if name not in new}
    # Only a recommended gate can be on one of those, and it comes with its metric.
    gates = {
        name: each for name, each in gates_of(plan).items() if name not in new or not entry.suite.recommended
    }
    for kind, before, after in (
        ("metric", entry.metrics, metrics),
        ("gate", entry.gates, gates),
    ):
        for name in changed_keys(before, after):
            how = "added" if name not in before else "removed" if name not in after else "changed"
            yield describe_since(kind, how, name, entry.passed)
    if changed_keys(entry.metrics, metrics):
        yield from (describe_revision(each, entry.passed) for each in revisions_of_metrics(entry, plan))
