"""What changed since the lock, and how to run the target with only some of those changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.evals.plan import Plan
from promptboard.experiments.bisection import Applied
from promptboard.experiments.lookup import restore_prompt, verify_locked
from promptboard.lockfile.format import LockEntry
from promptboard.prompts.spec import Change


@dataclass(frozen=True)
class Suspects:
    """``changes`` can be undone, and ``code`` can't. ``restore`` gives the plan with only some of them."""

    plan: Plan
    changes: Sequence[Change]
    code: Sequence[Change]
    restore: Callable[[list[Change]], Plan]
    # A replay showed what the function sends and returns.
    is_replayed: bool = False
    # It is a function, and nothing shows whether it sends what it did.
    is_blind: bool = False
    edited_files: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def everything(self) -> Applied:
        return frozenset(range(len(self.changes)))

    def plan_with(self, applied: Applied) -> Plan:
        if applied == self.everything:
            return self.plan
        return self.restore([*self.code, *(self.changes[position] for position in applied)])


def suspects_of(entry: LockEntry, plan: Plan) -> Suspects:
    if plan.target.prompt:
        changes = _prompt_changes(entry, plan)
        return _sorted(plan, changes, lambda applied: plan.with_prompt(restore_prompt(entry, plan, applied)))
    source = [replace(each, kind="code") for each in entry.prompt.diff(plan.target.spec)]
    if not (found := verify_locked(entry, plan)):
        reason = tr(
            "The lock holds nothing of what {name} sends that can be restored, so no section can be named.",
            name=entry.name,
        )
        return replace(_sorted(plan, source, lambda applied: plan), warnings=[reason], is_blind=True)
    # What could not be replayed may have changed too.
    changes = [*found.changes, *(source if found.unverified and not found.changes else ())]
    suspects = _sorted(plan, changes, lambda applied: replace(plan, edits=found.restored(applied)))
    return replace(
        suspects, is_replayed=not found.unverified, edited_files=found.edited_files, warnings=found.unverified
    )


def _sorted(plan: Plan, changes: Sequence[Change], restore: Callable[[list[Change]], Plan]) -> Suspects:
    # The biggest edits are the likeliest suspects.
    undoable = sorted((e for e in changes if e.kind != "code"), key=lambda each: -len("".join(each.diff)))
    return Suspects(plan, undoable, [each for each in changes if each.kind == "code"], restore)


def _prompt_changes(entry: LockEntry, plan: Plan) -> list[Change]:
    """A section's change counts as one of code if it can't be undone.

    An old section may name a parameter that is gone, and an old example may not fit today's types.
    """
    spec = plan.target.spec
    changes = entry.prompt.diff(spec)

    def can_undo(change: Change) -> bool:
        try:
            restore_prompt(entry, plan, [each for each in changes if each != change])
        except DefinitionError:
            return False
        return True

    if entry.prompt.code == spec.code:
        return changes
    return [
        replace(each, kind="code") if each.kind == "section" and not can_undo(each) else each
        for each in changes
    ]
