"""Write the lock from a run that passed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest, plain
from promptboard.errors import LockError, UsageError
from promptboard.evals.load import load_plan
from promptboard.evals.plan import Plan
from promptboard.evals.suite import Suite, plan_of
from promptboard.experiments.lock_notes import function_notes, unreviewed_note
from promptboard.lockfile.credentials import exposure_warning
from promptboard.lockfile.format import (
    VERSION,
    LockEntry,
    check_lock_writable,
    find_lock,
    read_lock,
    write_entry,
)
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.models.model import Model, default_chain
from promptboard.models.providers.connection import public_endpoint
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.revisions import REVISIONS
from promptboard.runtime.prompt import models_of

if TYPE_CHECKING:
    from promptboard.evals.results import Run, Trial
    from promptboard.evals.runner import RunOptions

DAYS_VALID = 30


def lock(suite: Suite | str, **options: Unpack[RunOptions]) -> Run:
    """Evaluate, and if the gates pass, record the prompt and its scores in ``promptboard.lock``."""
    return lock_plan(load_plan(SuiteSpec(suite)) if isinstance(suite, str) else plan_of(suite), options)


def check_lockable(plan: Plan) -> SuiteSpec:
    """Returns the spec that finds the plan again."""
    if not (spec := plan.find_spec()):
        raise UsageError(
            tr("The lock must be able to find this suite again. Give it a name at the top level of a module.")
        )
    if not plan.gates:
        raise LockError(
            tr("Only a run that passed a gate can be locked. Add one, such as --gate accuracy=0.9.")
        )
    return spec


def lock_plan(plan: Plan, options: RunOptions) -> Run:
    from promptboard.capture.project import watch_files
    from promptboard.evals.draws import Draw
    from promptboard.evals.evaluate import evaluate, runner_for
    from promptboard.evals.results import EarlierLock

    spec = check_lockable(plan)
    path = find_lock()
    spec = spec.rebase(Path.cwd(), path.parent)
    # A damaged lock is found before any money is spent.
    old = (entries := read_lock(path, required=False)).get(spec.target)
    check_lock_writable(path)
    plan, prompt, metrics = plan.with_model(options.get("model")), plan.target.spec, metric_digests(plan)
    if not plan.target.prompt:
        watch_files()
    with runner_for(plan, options) as runner:
        runner.call_log.is_locking = True
        run = run_sync(evaluate(plan, runner, Draw.evaluation(plan.repeat)))
    exposures = [exposure_warning(each.name, each.exposed) for each in entries.values() if each.exposed]
    run = replace(run, warnings=[*exposures, *run.warnings])
    if old:
        run = replace(run, previous=EarlierLock(old.passed, old.gates, old.scores))
    if run.verdict != "pass":
        return run
    recording = None
    if not plan.target.prompt:
        from promptboard.experiments.replay.record import record

        trials = [*run.trials, *run.example_trials]
        answered = {each.case.hash for each in trials if each.repeat == 1 and each.is_answered}
        seen = {case: runner.call_log.observations[case, 1] for case in sorted(answered)}
        recording = record(plan, seen, path.parent, one_thread=options.get("concurrency") == 1)
    tested = next(iter(plan.models), None)
    oldest = min((trial.replied for trial in run.trials if trial.replied), default=run.started.timestamp())
    entry = LockEntry(
        name=run.name,
        passed=run.started.date(),
        oldest_reply=(since := datetime.fromtimestamp(oldest, UTC).date()),
        due=since + timedelta(DAYS_VALID),
        fingerprint=run.fingerprint,
        model=tested.name if tested else "",
        base_url=public_endpoint(tested) if tested else None,
        own_model=model_label(own_model(plan)),
        scores={name: score.value and round(score.value, 4) for name, score in run.metrics.items()}
        | {each.name: each.score.value and round(each.score.value, 8) for each in run.gates if each.unit},
        gates=gates_of(plan),
        suite=spec,
        prompt=prompt,
        metrics=metrics,
        cases=_case_lines(run, list(plan.digests)),
        format=VERSION,
        recording=recording,
        revision=len(REVISIONS),
        examples=tuple(sorted({each.case.hash for each in run.example_trials})),
        unreviewed=sum(each.is_unreviewed for each in run.cases),
    )
    write_entry(path, entry)
    warnings = [*missing_score_warnings(entry, plan), *(_looser_gates(old, entry, plan) if old else ())]
    warnings += unreviewed_note(entry)
    if not plan.target.prompt:
        warnings += function_notes(entry)
    return replace(run, warnings=[*run.warnings, *warnings])


def _looser_gates(old: LockEntry, new: LockEntry, plan: Plan) -> Iterator[str]:
    for name, before in old.gates.items():
        metric = plan.aggregator(name.partition("@")[0])
        if (after := new.gates.get(name)) is None:
            yield tr("The lock's gate of {old:g} on {name} was dropped.", name=name, old=before)
        elif metric and metric.orient(after) < metric.orient(before):
            yield tr(
                "The gate on {name} was loosened from {old:g} to {new:g}.", name=name, old=before, new=after
            )


def gates_of(plan: Plan) -> dict[str, float]:
    return {gate.name: gate.threshold for gate in plan.gates}


def metric_digests(plan: Plan) -> dict[str, str]:
    """The metrics, in the order of a run's scores, and then all else that decides those scores."""
    digests = dict(plan.digests)
    for name, metric in plan.run_metrics.items():
        digests[name] = digest(metric.identity)
    for name, given in plan.stand_ins.given.items():
        digests[f"stand-in {name}"] = digest(identity_of(given) if callable(given) else plain(given))
    if plan.perturb:
        from promptboard.datasets.perturbations import perturb_to_json

        digests["perturbations"] = digest(perturb_to_json(plan.perturb))
    return digests


def own_model(plan: Plan) -> Model | None:
    """The model that the target would use outside an evaluation."""
    own = models_of(plan.target.prompt) if plan.target.prompt else ()
    return next(iter(own or default_chain(required=False)), None)


def model_label(model: Model | None) -> str | None:
    if model is None:
        return None
    return f"{model.name} at {address}" if (address := public_endpoint(model)) else model.name


def missing_score_warnings(entry: LockEntry, plan: Plan) -> list[str]:
    """A run can pass its gates with scores missing, as when it was stopped."""
    unscored = set()
    for scorer in (each for each in plan.scorers if each.name in entry.metrics):
        lacking = entry.cases.keys() - entry.scores_by_case(scorer.name).keys() - set(entry.examples)
        unscored |= lacking & {case.hash for case in plan.cases if scorer.applies(case)}
    if not unscored:
        return []
    return [
        tr(
            "The lock has no score for {count} of its {total} cases, so audit and blame don't see a drop in "
            "those. Evaluate and lock again.",
            count=len(unscored),
            total=len(entry.cases),
        )
    ]


def _case_lines(run: Run, metrics: list[str]) -> dict[str, str]:
    by_case: dict[str, list[Trial]] = {}
    for trial in run.trials:
        by_case.setdefault(trial.case.hash, []).append(trial)
    for trial in run.example_trials:
        by_case.setdefault(trial.case.hash, []).append(replace(trial, scores={}))

    def cell(trials: list[Trial], metric: str) -> str:
        scores = [score for trial in trials if (score := trial.scores.get(metric)) is not None]
        return f"{sum(scores) / len(scores):.6g}" if scores else "-"

    lines = {case: [cell(by_case[case], name) for name in metrics] for case in sorted(by_case)}
    for case, trials in by_case.items():
        if (copies := len(trials) // run.repeat) > 1:
            lines[case].append(f"x{copies}")
    return {case: " ".join(cells) for case, cells in lines.items()}
