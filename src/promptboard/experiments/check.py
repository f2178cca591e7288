"""Find whether every locked prompt is still the one that passed. It needs no model, key or store."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.evals.load import load_plan
from promptboard.evals.plan import Plan
from promptboard.experiments.change_messages import describe_change_since, describe_since
from promptboard.experiments.check_results import Check, CheckedPrompt
from promptboard.experiments.lock import gates_of, metric_digests, model_label, own_model
from promptboard.lockfile.format import LockEntry, find_lock, read_lock
from promptboard.prompts.spec import Change, changed_keys


def check(folder: str | os.PathLike[str] | None = None, *, today: date | None = None) -> Check:
    """Check the lock in ``folder`` or above it, by default from the working folder."""
    path = find_lock(Path(folder) if folder else None)
    today = today or datetime.now(UTC).date()
    prompts = [_check_entry(entry, path.parent, today) for entry in read_lock(path).values()]
    return Check("fail" if any(each.problems for each in prompts) else "pass", prompts)


def _check_entry(entry: LockEntry, root: Path, today: date) -> CheckedPrompt:
    warnings = []
    if today > entry.due:
        warnings.append(
            tr("its check is overdue since {date}: evaluate it with --fresh --lock", date=entry.due)
        )
    changes: list[Change] = []
    try:
        plan = load_plan(entry.suite, root)
        changes = entry.prompt.diff(plan.target.spec)
        problems = [describe_change_since(each, entry.passed) for each in changes]
        own, tested = model_label(own_model(plan)), entry.model_label
        if own and own not in (tested, entry.own_model):
            problems.append(
                tr(
                    "the model changed from {old} to {new} since it passed on {date}",
                    old=tested or entry.own_model or tr("none"),
                    new=own,
                    date=entry.passed,
                )
            )
        elif own and tested and own != tested:
            warnings.append(tr("it passed on {tested}, but its own model is {own}", tested=tested, own=own))
        problems += _suite_problems(entry, plan)
    except UsageError as error:
        problems = [tr("it no longer loads as it did on {date}: {error}", date=entry.passed, error=error)]
    return CheckedPrompt(entry.name, entry.suite.target, entry.passed, entry.due, problems, warnings, changes)


def _suite_problems(entry: LockEntry, plan: Plan) -> Iterator[str]:
    now, then = Counter(case.hash for case in plan.cases), entry.case_counts()
    if now != then:
        yield tr(
            "the cases changed ({new} new or edited, {gone} gone or edited) since it passed on {date}",
            new=(now - then).total(),
            gone=(then - now).total(),
            date=entry.passed,
        )
    for kind, before, after in (
        ("metric", entry.metrics, metric_digests(plan)),
        ("gate", entry.gates, gates_of(plan)),
    ):
        for name in changed_keys(before, after):
            how = "added" if name not in before else "removed" if name not in after else "changed"
            yield describe_since(kind, how, name, entry.passed)
