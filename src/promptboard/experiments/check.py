"""Is every locked prompt still the one that passed? No model, key or store is needed to tell."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from promptboard.errors import UsageError
from promptboard.evals.suite import Suite
from promptboard.experiments.changes import Change, Check, CheckedPrompt
from promptboard.experiments.lock import gates_of, label, metric_digests, own_model, tested_label
from promptboard.experiments.snapshot import changes_between, snapshot_of
from promptboard.lockfile.format import LockEntry, find_lock, read_lock


def check(folder: str | os.PathLike[str] | None = None, *, today: date | None = None) -> Check:
    """Check the lock in ``folder`` or above it, by default from the working folder."""
    path = find_lock(Path(folder) if folder else None)
    today = today or datetime.now(UTC).date()
    prompts = [_checked(entry, path.parent, today) for entry in read_lock(path).values()]
    return Check("fail" if any(each.problems for each in prompts) else "pass", prompts)


def described(change: Change) -> str:
    if change.kind == "code" and change.how == "changed":
        return f"the {change.name} changed"
    verb = "changed" if change.how in ("edited", "changed") else f"was {change.how}"
    return f"{'setting' if change.kind == 'setting' else 'section'} `{change.name}` {verb}"


def _checked(entry: LockEntry, root: Path, today: date) -> CheckedPrompt:
    warnings = []
    if today > entry.due:
        warnings.append(f"its check is overdue since {entry.due}: evaluate it with --fresh --lock")
    changes: list[Change] = []
    try:
        suite = entry.suite.suite(root)
        changes = changes_between(entry.prompt, snapshot_of(suite._prepared.target))
        found = [*map(described, changes), *_other_changes(entry, suite, warnings)]
        problems = [f"{each} since it passed on {entry.passed}" for each in found]
    except UsageError as error:
        problems = [f"it no longer loads as it did on {entry.passed}: {error}"]
    return CheckedPrompt(entry.name, entry.suite.target, entry.passed, entry.due, problems, warnings, changes)


def _other_changes(entry: LockEntry, suite: Suite, warnings: list[str]) -> Iterator[str]:
    own, tested = label(own_model(suite._prepared.target)), tested_label(entry)
    if own and own not in (tested, entry.own_model):
        yield f"the model changed from {tested or entry.own_model or 'none'} to {own}"
    elif own and tested and own != tested:
        warnings.append(f"it passed on {tested}, but its own model is {own}")
    now, then = Counter(case.hash for case in suite._prepared.cases.cases), entry.case_counts()
    if now != then:
        new, gone = (now - then).total(), (then - now).total()
        yield f"the cases changed ({new} new or edited, {gone} gone or edited)"
    for kind, before, after in (
        ("metric", entry.metrics, metric_digests(suite)),
        ("gate", entry.gates, gates_of(suite)),
    ):
        for name in dict.fromkeys([*before, *after]):
            if before.get(name) != after.get(name):
                verb = (
                    "was added" if name not in before else "was removed" if name not in after else "changed"
                )
                yield f"{kind} `{name}` {verb}"
