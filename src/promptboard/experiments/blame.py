"""Find what made a prompt worse since it was locked."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from promptboard.core.i18n import and_list, comma_list, marked, paragraph, tr
from promptboard.errors import DefinitionError, LockError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner, RunOptions
from promptboard.experiments.arms import ScoreArm
from promptboard.experiments.bisection import MODEL_ALPHA, NONE, Applied, Bisection, PromptVersions
from promptboard.experiments.change_messages import describe_change
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    MAX_MISSING,
    Experiment,
    choose_metric,
    clusters_of,
    untested_gate_warnings,
)
from promptboard.experiments.lock import missing_score_warnings
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import Lockable, find_locked, model_to_ask, restore_prompt
from promptboard.experiments.results import Blame, Culprit, effect_of
from promptboard.lockfile.format import LockEntry
from promptboard.prompts.spec import Change
from promptboard.runtime.prompt import compiled_of
from promptboard.stats.paired import Differences

# By a change's ``how``. Only a setting is "changed".
_COSTS = {
    "edited": marked("Section `{name}` (edited) costs {loss:.2f} of {metric}."),
    "added": marked("Section `{name}` (added) costs {loss:.2f} of {metric}."),
    "removed": marked("Section `{name}` (removed) costs {loss:.2f} of {metric}."),
    "moved": marked("Section `{name}` (moved) costs {loss:.2f} of {metric}."),
    "changed": marked("Setting `{name}` (changed) costs {loss:.2f} of {metric}."),
}


def blame(
    target: Lockable,
    cases: str | os.PathLike[str] | None = None,
    *,
    metric: str | None = None,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Blame:
    """Name the sections, the setting, the code or the model behind a drop. Every reply is asked afresh.

    It looks at ``metric``, or else at each gated one until it finds a drop.
    """
    return blame_plan(*find_locked(target, cases), metric, seed, options)


def blame_plan(entry: LockEntry, plan: Plan, metric: str | None, seed: int, options: RunOptions) -> Blame:
    plan = plan.with_model(model_to_ask(entry, plan, options.get("model")))
    changes = _changes(entry, plan)
    code = [each for each in changes if each.kind == "code"]
    # The biggest edits are the likeliest suspects.
    suspects = sorted(
        (each for each in changes if each.kind != "code"), key=lambda each: -len("".join(each.diff))
    )
    everything = frozenset(range(len(suspects)))

    def plan_for(applied: Applied) -> Plan:
        if applied == everything:
            return plan
        return plan.with_prompt(restore_prompt(entry, plan, code + [suspects[i] for i in applied]))

    metrics = _metrics(entry, plan, metric)
    with Runner(options) as runner:
        versions, looks = PromptVersions(runner, plan_for), []
        for each in metrics:
            search = _bisection(entry, plan, each, seed, runner, versions)
            drop, fallen = search.against_lock(versions.shared(everything))
            looks.append((search, drop, fallen))
            if drop.below(0):
                break
        search, drop, fallen = min(looks, key=lambda look: (not look[1].below(0), look[1].mean))
        attributions, recovered = search.culprits(everything, fallen) if drop.below(0) else ([], True)
        drift = None
        if not recovered:
            drift, _ = search.against_lock(before := versions.redraw(NONE), MODEL_ALPHA)
            if rest := everything.difference(*(each.changes for each in attributions)):
                attributions += search.broad_culprits(rest, before, drifted=drift.below(0))
        name = search.experiment.metric.name
        if plan.digests[name] != entry.metrics[name]:
            code = [*code, Change(f"metric {name}", "code", "changed")]
        culprits = [
            Culprit(
                [suspects[i] for i in sorted(each.changes)],
                effect_of(each.effect),
                search.experiment.flips(each.before, each.after, -1),
            )
            for each in sorted(attributions, key=lambda each: each.effect.mean)
        ]
        causes = [change for culprit in culprits for change in culprit.changes]
        reasons = [_culprit_reason(culprit, name) for culprit in culprits]
        model = ", ".join(sorted(runner.models))
        warnings = [*plan.warnings, *missing_score_warnings(entry, plan)]
        warnings += untested_gate_warnings(plan, entry.gates)
        common = common_fields(runner, [look[0].experiment for look in looks], warnings)
        if drift and drift.below(0):
            causes += code
            reasons += _drift_reasons(entry, plan, code, model, -drift.mean)
        sections = [each.name for each in causes if each.kind == "section"]
        verdict: Any = "sections" if sections else "other" if causes or not model else "model"
        if not reasons:
            verdict, reason = _verdict_without_cause(entry, drop, common["errors"], search.experiment)
            reasons = [reason]
        known = sum(case.hash in entry.cases for case in plan.cases)
        result = Blame(
            name=plan.target.name,
            metric=name,
            verdict=verdict,
            reason=paragraph(reasons),
            sections=sections,
            other=[each.name for each in causes if each.kind != "section"],
            model=model,
            locked=entry.passed,
            drop=effect_of(drop),
            drift=effect_of(drift) if drift else None,
            culprits=culprits,
            changes=[*suspects, *code],
            cases=known,
            left_out=len(plan.cases) - known,
            **common,
        )
        write_result(runner.database, result, plan.target.fingerprint)
    return result


def _changes(entry: LockEntry, plan: Plan) -> list[Change]:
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

    if not plan.target.prompt:
        return [replace(each, kind="code") for each in changes]
    if entry.prompt.code == spec.code:
        return changes
    return [
        replace(each, kind="code") if each.kind == "section" and not can_undo(each) else each
        for each in changes
    ]


def _metrics(entry: LockEntry, plan: Plan, name: str | None) -> list[Aggregator]:
    scored = [scorer.name for scorer in plan.scorers]
    aggregators = filter(None, (plan.aggregator(gate.partition("@")[0]) for gate in entry.gates))
    gated = [each.source for each in aggregators if each.source in scored]
    metrics = [choose_metric(plan, each) for each in ([name] if name else dict.fromkeys(gated or scored[:1]))]
    if not metrics or metrics[0].name not in entry.metrics:
        locked = comma_list(entry.metrics)
        if name:
            raise LockError(
                tr("The lock has no scores of {name}, only of {locked}.", name=name, locked=locked)
            )
        raise LockError(
            tr("The lock has no scores of this suite's metrics, only of {locked}.", locked=locked)
        )
    return metrics


def _bisection(
    entry: LockEntry, plan: Plan, metric: Aggregator, seed: int, runner: Runner, versions: PromptVersions
) -> Bisection:
    scores = entry.scores_by_case(metric.name)
    cases = [(at, case) for at, case in enumerate(plan.cases) if case.hash in scores and metric.applies(case)]
    if not cases:
        raise LockError(tr("None of these cases is in the lock, so there is nothing to compare them with."))
    locked = ScoreArm({metric.name: {at: [scores[case.hash]] for at, case in cases}})
    return Bisection(Experiment(metric, clusters_of(cases, seed), runner), locked, versions)


def _culprit_reason(culprit: Culprit, metric: str) -> str:
    first, loss = culprit.changes[0], -culprit.effect.value
    if len(culprit.changes) == 1:
        return tr(_COSTS[first.how], name=first.name, loss=loss, metric=metric)
    names = and_list(f"`{each.name}`" for each in culprit.changes)
    return tr(
        "The changes to {names} together cost {loss:.2f} of {metric}.", names=names, loss=loss, metric=metric
    )


def _drift_reasons(
    entry: LockEntry, plan: Plan, code: Sequence[Change], model: str, loss: float
) -> Iterator[str]:
    yield tr("The locked prompt, asked afresh, is down {loss:.2f} too.", loss=loss)
    if code:
        changes = comma_list(map(describe_change, code))
        yield tr("It runs on code that the lock can't restore: {changes}.", changes=changes)
    elif not model:
        yield tr("It calls no model, so something else that it uses has changed.")
    else:
        if entry.model in ("", model):
            yield tr("{model} answers worse than it did on {date}.", model=model, date=entry.oldest_reply)
        else:
            yield tr("The model changed from {old} to {new}.", old=entry.model, new=model)
        if not plan.target.prompt or compiled_of(plan.target.prompt).has_functions:
            yield tr("If its functions read files or other data, those may have changed instead.")


def _verdict_without_cause(
    entry: LockEntry, drop: Differences, missing: int, experiment: Experiment
) -> tuple[str, str]:
    answered = experiment.cases_behind(drop)
    if experiment.stopped or missing > MAX_MISSING * answered:
        return "inconclusive", tr("Too many cases went unanswered to tell.")
    if drop.mean <= -DEFAULT_MARGIN and drop.below(0):
        return "inconclusive", tr(
            "The score is down {loss:.2f}, but fresh replies confirm no cause.", loss=-drop.mean
        )
    if drop.mean <= -DEFAULT_MARGIN:
        return "inconclusive", tr(
            "The score is down {loss:.2f}, which {count} cases can't tell from chance.",
            loss=-drop.mean,
            count=drop.count,
        )
    if missing and (drop.mean * answered - missing) / (answered + missing) <= -DEFAULT_MARGIN:
        return "inconclusive", tr("The cases that went unanswered could hide a drop.")
    return "none", tr("No drop is shown since it passed on {date}.", date=entry.passed)
