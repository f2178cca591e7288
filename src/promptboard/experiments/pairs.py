"""The two sides of a comparison: two targets, two models, or the locked version and today's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from promptboard.core.i18n import as_clause, comma_list, tr
from promptboard.errors import DefinitionError, LockError
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.suite import Suite, plan_of
from promptboard.experiments.change_messages import describe_change
from promptboard.experiments.deciding import (
    check_same_cases,
)
from promptboard.experiments.lock import model_label
from promptboard.experiments.lookup import (
    locked_model,
    model_to_ask,
    restore_prompt,
    verify_locked,
)
from promptboard.lockfile.format import LockEntry
from promptboard.models.model import ModelChoice
from promptboard.prompts.revisions import revision_of


@dataclass(frozen=True)
class PlanPair:
    """Each is on its model. A may be the ``locked`` version.

    With ``has_own_scores``, the locked scores came from this very A, on this model.
    """

    a: Plan
    b: Plan
    locked: LockEntry | None = None
    warnings: Sequence[str] = ()
    labels: tuple[str, str] | None = None
    has_own_scores: bool = False

    @property
    def sides(self) -> list[tuple[Plan, Draw]]:
        """The lock's own replies passed its gate, so its version gets new ones."""
        first = Draw.retest(self.a.repeat) if self.locked else Draw.evaluation(self.a.repeat)
        return [(self.a, first), (self.b, Draw.evaluation(self.b.repeat))]


def pair_of(
    suite: Suite, b: Callable[..., Any] | str | Suite | None, models: Sequence[ModelChoice | None]
) -> PlanPair:
    first = plan_of(suite)
    second = first if b is None else plan_of(replace(suite, target=b.target if isinstance(b, Suite) else b))
    check_same_cases([first, second])
    return PlanPair(first.with_model(models[0]), second.with_model(models[1]))


def pair_with_lock(entry: LockEntry, plan: Plan, model: ModelChoice | None) -> PlanPair:
    if not plan.target.prompt:
        return _function_with_lock(entry, plan, model)
    code = [change for change in entry.prompt.diff(plan.target.spec) if change.kind == "code"]
    # Both sides would send today's request, and look the same however much harm it does.
    if revised := [describe_change(each) for each in code if revision_of(each.name)]:
        raise LockError(
            tr(
                "The request of the locked version of {target} can't be rebuilt: {changes}. Use blame, or "
                "evaluate and lock it again.",
                target=plan.target.name,
                changes=comma_list(revised),
            )
        )
    try:
        old = plan.with_prompt(restore_prompt(entry, plan, code))
    except DefinitionError as error:
        raise LockError(
            tr(
                "The locked version doesn't fit today's parameters or types, so it can't be rebuilt "
                "({error}) Use blame, or compare with a copy of the old code.",
                error=error,
            )
        ) from None
    warnings = [
        tr(
            "Both sides run on today's code, as the lock can't undo this: {change}.",
            change=describe_change(each),
        )
        for each in code
    ]
    old = old.with_model(model or locked_model(entry, plan))
    return PlanPair(
        old,
        plan.with_model(model_to_ask(entry, plan, model)),
        locked=entry,
        warnings=warnings,
        has_own_scores=not code and _is_on_tested_model(entry, old),
    )


def _function_with_lock(entry: LockEntry, plan: Plan, model: ModelChoice | None) -> PlanPair:
    if not (found := verify_locked(entry, plan)):
        raise LockError(
            tr(
                "{target} is a function, and the lock can't restore code. Name both versions.",
                target=plan.target.name,
            )
        )
    # Both sides would run on such a change, and look the same however much harm it does.
    if stuck := [
        *found.unverified,
        *(describe_change(each) for each in found.changes if each.kind == "code"),
    ]:
        raise LockError(
            tr(
                "The locked version of {target} can't be rebuilt: {changes}. Use blame, or compare with a "
                "copy of the old code.",
                target=plan.target.name,
                changes=comma_list(map(as_clause, stuck)),
            )
        )
    today = plan.with_model(model_to_ask(entry, plan, model))
    old = replace(today, edits=found.restored())
    return PlanPair(old, today, locked=entry, has_own_scores=_is_on_tested_model(entry, old))


def _is_on_tested_model(entry: LockEntry, plan: Plan) -> bool:
    """A function with no model in its plan asks its own, which its restored requests name."""
    return all(model_label(each) == entry.model_label for each in plan.models)
