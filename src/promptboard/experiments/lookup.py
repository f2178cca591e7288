"""Find a target's entry in the lock, and the prompt and the model that the entry stands for."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from promptboard.core.credentials import MASK
from promptboard.core.i18n import comma_list, tr
from promptboard.errors import LockError, UsageError
from promptboard.evals.load import load_suite
from promptboard.evals.locate import locate
from promptboard.evals.naming import target_name
from promptboard.evals.plan import Plan
from promptboard.evals.suite import Suite, as_target, plan_of, target_of
from promptboard.experiments.lock import model_label, own_model
from promptboard.experiments.old_entries import in_todays_terms
from promptboard.experiments.replay.caches import cache_error
from promptboard.experiments.replay.verify import Verification, Verifier
from promptboard.lockfile.format import LockEntry, find_lock, read_lock
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.models.model import Model, ModelChoice
from promptboard.prompts.restore import restore
from promptboard.prompts.spec import Change
from promptboard.runtime.prompt import Prompt, compiled_of, origin_of, with_definition
from promptboard.runtime.scope import current_scope
from promptboard.runtime.target import Target

Lockable = str | SuiteSpec | Suite | Callable[..., Any]
Cases = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


def find_locked(target: Lockable, cases: str | os.PathLike[str] | None = None) -> tuple[LockEntry, Plan]:
    """The entry, and its plan as it is today. What a spec or ``cases`` gives overrides the entry."""
    entry, suite = find_locked_suite(target, cases)
    plan = plan_of(suite)
    return in_todays_terms(entry, plan), plan


def entry_of(target: Lockable) -> LockEntry | None:
    """For a command that works without a lock too. A damaged lock is still an error."""
    if not read_lock(find_lock(), required=False):
        return None
    try:
        return find_locked_suite(target)[0]
    except UsageError:
        return None


def find_suite(target: Lockable, cases: Cases | None) -> Suite:
    """A target that comes with no cases gets those of its entry."""
    found = locate(target) if isinstance(target, str) else target
    found = load_suite(found) if isinstance(found, SuiteSpec) else found
    if isinstance(found, Suite):
        return found if cases is None else replace(found, cases=cases)
    return find_locked_suite(target)[1] if cases is None else Suite(found, cases)


def model_to_ask(entry: LockEntry, plan: Plan, given: ModelChoice | None) -> ModelChoice | None:
    """Unless one is given: the prompt's own model if that has changed, and else the tested one."""
    if given or current_scope().models or not entry.model:
        return given
    if (recording := entry.recording) and "" not in recording.models:
        verifier = _verifier(entry, plan)
        known = (*recording.models, entry.model, entry.model.partition(":")[2])
        return None if verifier and verifier.own_models().difference(known) else _tested_model(entry)
    own = own_model(plan)
    if own and (model_label(own) != entry.own_model or model_label(own) == entry.model_label):
        return own
    return _tested_model(entry)


def verify_locked(entry: LockEntry, plan: Plan) -> Verification | None:
    """A replay of all the cases of a function, if its entry has one that an experiment can build on."""
    found = verifier.verify(thorough=True) if (verifier := _verifier(entry, plan)) else None
    if found and found.has_cache:
        raise cache_error(plan)
    return found


def _verifier(entry: LockEntry, plan: Plan) -> Verifier | None:
    # Replayed replies would get into a function's own cache, and answer for the model afterwards.
    if plan.target.prompt or not (recording := entry.recording) or recording.problem or recording.has_cache:
        return None
    return Verifier(recording, entry.model, plan, find_lock().parent, revision=entry.revision)


def locked_model(entry: LockEntry, plan: Plan) -> ModelChoice | None:
    """The tested model. If that is the prompt's own, it comes with its keys and limits."""
    today = model_to_ask(entry, plan, None)
    if not isinstance(today, Model) or model_label(today) == entry.model_label:
        return today
    return _tested_model(entry)


def restore_prompt(entry: LockEntry, plan: Plan, applied: Collection[Change]) -> Prompt[..., Any]:
    """The locked prompt with some of the changes that were made since, on today's code."""
    prompt = plan.target.prompt
    assert prompt
    definition = restore(compiled_of(prompt).definition, entry.prompt, plan.target.spec, applied)
    return with_definition(prompt, definition)


def _tested_model(entry: LockEntry) -> Model:
    if any(mark in (entry.base_url or "") for mark in ("#", MASK)):
        raise LockError(
            tr(
                "{prompt} passed on {model_label}. That model has a query, headers or a key, which the lock "
                "doesn't hold. Give the prompt that model again, or lock it on its present one.",
                prompt=entry.name,
                model_label=entry.model_label,
            )
        )
    return Model(entry.model, base_url=entry.base_url)


def find_locked_suite(
    target: Lockable, cases: str | os.PathLike[str] | None = None
) -> tuple[LockEntry, Suite]:
    path = find_lock()
    entries = read_lock(path)
    if isinstance(target, SuiteSpec):
        spec = target
    else:
        spec = SuiteSpec(target if isinstance(target, str) else target_name(target) or "")
    spec = replace(spec, cases=os.fspath(cases)) if cases else spec
    spec = spec.rebase(Path.cwd(), path.parent)
    entry = entries.get(spec.target) or _entry_by_name(entries, target, path)
    if isinstance(target, Suite):
        return entry, replace(target, cases=Path(cases).absolute()) if cases else target
    suite = load_suite(entry.suite.merge(spec), path.parent)
    return entry, replace(suite, target=target) if callable(target) else suite


def _entry_by_name(entries: dict[str, LockEntry], target: Lockable, path: Path) -> LockEntry:
    """A prompt may have been locked through its suite, or by another spelling of its target."""
    found: Any = target.target if isinstance(target, SuiteSpec) else target
    found = locate(found) if isinstance(found, str) else found
    wanted = target_of(found) if isinstance(found, Suite) else as_target(found)
    matches = [
        each
        for each in entries.values()
        if each.name == wanted.name
        and _file_of(target_of(load_suite(each.suite, path.parent))) == _file_of(wanted)
    ]
    if not matches:
        raise LockError(
            tr(
                "The target {wanted} is not locked. {path} has: {names}.",
                wanted=wanted.name,
                path=path,
                names=comma_list(entries),
            )
        )
    if len(matches) > 1:
        raise LockError(
            tr(
                "Several entries are for {wanted}; name one. {path} has: {names}.",
                wanted=wanted.name,
                path=path,
                names=comma_list(entries),
            )
        )
    return matches[0]


def _file_of(target: Target) -> Path:
    code = getattr(target.function, "__code__", None)
    return Path(origin_of(target.prompt)[0] if target.prompt else code.co_filename if code else "").resolve()
