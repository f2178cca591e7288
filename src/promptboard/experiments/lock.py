"""Write the lock from a run that passed, and find a prompt's entry again."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from promptboard.core.jsondata import digest, plain
from promptboard.datasets.perturbations import perturb_to_json
from promptboard.errors import LockError
from promptboard.evals.spec import SuiteSpec, recipe_of, reference
from promptboard.evals.suite import Suite
from promptboard.experiments.snapshot import snapshot_of
from promptboard.lockfile.format import LockEntry, find_lock, read_lock, write_entry
from promptboard.models.model import Model, ModelChoice, default_chain
from promptboard.models.providers.connection import public_endpoint
from promptboard.prompts.callbacks import identity_of
from promptboard.runtime.prompt import models_of, origin_of
from promptboard.runtime.scope import current_scope
from promptboard.runtime.target import Target

if TYPE_CHECKING:
    from promptboard.evals.results import Run, Trial
    from promptboard.evals.runner import RunOptions

DAYS_VALID = 30

Lockable = str | SuiteSpec | Suite | Callable[..., Any]


def lock(suite: Suite | str, **options: Unpack[RunOptions]) -> Run:
    """Evaluate, and if the gates pass, record the prompt and its scores in ``promptboard.lock``."""
    recipe = SuiteSpec(suite) if isinstance(suite, str) else recipe_of(suite)
    return run_and_lock(suite if isinstance(suite, Suite) else recipe.suite(), recipe, options)


def run_and_lock(suite: Suite, recipe: SuiteSpec, options: RunOptions) -> Run:
    if not suite._prepared.gates:
        raise LockError("Only a run that passed a gate can be locked. Add one, such as --gate accuracy=0.9.")
    path = find_lock()
    read_lock(path, required=False)  # A damaged lock is found before any money is spent.
    target, prompt, metrics = (
        suite._prepared.target,
        snapshot_of(suite._prepared.target),
        metric_digests(suite),
    )
    run = suite.run(**options)
    if run.verdict != "pass":
        return run
    tested = next(iter(suite._subject(options.get("model")).models), None)
    oldest = min((trial.replied for trial in run.trials if trial.replied), default=run.started.timestamp())
    entry = LockEntry(
        name=run.name,
        passed=run.started.date(),
        oldest_reply=(since := datetime.fromtimestamp(oldest, UTC).date()),
        due=since + timedelta(DAYS_VALID),
        fingerprint=run.fingerprint,
        model=tested.name if tested else "",
        base_url=public_endpoint(tested.base_url) if tested and tested.base_url else None,
        own_model=label(own_model(target)),
        scores={name: score.value and round(score.value, 4) for name, score in run.metrics.items()},
        gates=gates_of(suite),
        suite=recipe.moved(Path.cwd(), path.parent),
        prompt=prompt,
        metrics=metrics,
        cases=_case_lines(run, list(suite._prepared.digests)),
    )
    write_entry(path, entry)
    return replace(run, warnings=[*run.warnings, *Locked(entry, suite).warnings()])


@dataclass(frozen=True)
class Locked:
    """An entry, with its suite as it is today."""

    entry: LockEntry
    suite: Suite

    def model(self, asked: ModelChoice | None) -> ModelChoice | None:
        """The model to ask today: the prompt's own if that has changed, and else the tested one."""
        entry, own = self.entry, own_model(self.suite._prepared.target)
        if asked or current_scope().models or not entry.model:
            return asked
        if own and (label(own) != entry.own_model or label(own) == tested_label(entry)):
            return own
        return tested_model(entry)

    def warnings(self) -> list[str]:
        """A run can pass its gates with scores missing, as when it was stopped."""
        prepared, unscored = self.suite._prepared, set()
        for scorer in (each for each in prepared.scorers if each.name in self.entry.metrics):
            lacking = self.entry.cases.keys() - self.entry.scores_by_case(scorer.name).keys()
            unscored |= lacking & {case.hash for case in prepared.cases.cases if scorer.applies(case)}
        if not unscored:
            return []
        return [
            f"The lock has no score for {len(unscored)} of its {len(self.entry.cases)} cases, so audit and "
            "blame don't see a drop in those. Evaluate and lock again."
        ]


def locked(target: Lockable, cases: str | os.PathLike[str] | None = None) -> Locked:
    """The entry for a target. What a recipe or ``cases`` gives overrides what the entry recorded."""
    path = find_lock()
    entries = read_lock(path)
    if isinstance(target, str | SuiteSpec):
        given = SuiteSpec(target) if isinstance(target, str) else target
    else:
        given = SuiteSpec(reference(target) or "")
    given = replace(given, cases=os.fspath(cases) if cases else given.cases)
    given = given.moved(Path.cwd(), path.parent) if given.target else given
    entry = entries.get(given.target) or _by_name(entries, target, path)
    if isinstance(target, Suite):
        return Locked(entry, replace(target, cases=Path(cases).absolute()) if cases else target)
    suite = replace(given, target=entry.suite.target).over(entry.suite).suite(path.parent)
    return Locked(entry, replace(suite, target=target) if callable(target) else suite)


def _by_name(entries: dict[str, LockEntry], target: Lockable, path: Path) -> LockEntry:
    """A prompt may have been locked through its suite, or by another spelling of its target."""
    from promptboard.evals.locate import locate

    found = (
        locate(target if isinstance(target, str) else target.target)
        if isinstance(target, str | SuiteSpec)
        else target
    )
    wanted = found._prepared.target if isinstance(found, Suite) else Target(found)
    name = wanted.name
    namesakes = [each for each in entries.values() if each.name == name]
    matches = [
        each for each in namesakes if _home(each.suite.suite(path.parent)._prepared.target) == _home(wanted)
    ]
    if len(matches) != 1:
        problem = (
            f"Several entries are for {name}; name one" if matches else f"The target {name} is not locked"
        )
        raise LockError(f"{problem}. {path} has: {', '.join(entries)}.")
    return matches[0]


def _home(target: Target) -> Path:
    code = getattr(target.function, "__code__", None)
    return Path(origin_of(target.prompt)[0] if target.prompt else code.co_filename if code else "").resolve()


def own_model(target: Target) -> Model | None:
    own = models_of(target.prompt) if target.prompt else ()
    return next(iter(own or default_chain(required=False)), None)


def label(model: Model | None) -> str | None:
    if model is None:
        return None
    return f"{model.name} at {public_endpoint(model.base_url)}" if model.base_url else model.name


def tested_label(entry: LockEntry) -> str:
    return f"{entry.model} at {entry.base_url}" if entry.base_url else entry.model


def tested_model(entry: LockEntry) -> Model:
    if "#" in (entry.base_url or ""):
        raise LockError(
            f"{entry.name} passed on {tested_label(entry)}. That address has a query, which the lock doesn't "
            "hold, as it may be secret. Give the prompt that model again, or lock it on its present one."
        )
    return Model(entry.model, base_url=entry.base_url)


def gates_of(suite: Suite) -> dict[str, float]:
    return {gate.name: gate.threshold for gate in suite._prepared.gates}


def metric_digests(suite: Suite) -> dict[str, str]:
    """The metrics, in the order of a run's scores, and then all else that decides those scores."""
    digests = suite._prepared.digests | {
        f"stand-in {name}": digest(identity_of(given) if callable(given) else plain(given))
        for name, given in suite.stand_ins.items()
    }
    perturb = suite._prepared.perturb
    return digests | ({"perturbations": digest(perturb_to_json(perturb))} if perturb else {})


def _case_lines(run: Run, metrics: list[str]) -> dict[str, str]:
    by_case: dict[str, list[Trial]] = {}
    for trial in run.trials:
        by_case.setdefault(trial.case.hash, []).append(trial)

    def cell(trials: list[Trial], metric: str) -> str:
        scores = [score for trial in trials if (score := trial.scores.get(metric)) is not None]
        return f"{sum(scores) / len(scores):.6g}" if scores else "-"

    lines = {case: [cell(by_case[case], name) for name in metrics] for case in sorted(by_case)}
    for case, trials in by_case.items():
        if (copies := len(trials) // run.repeat) > 1:
            lines[case].append(f"x{copies}")
    return {case: " ".join(cells) for case, cells in lines.items()}
