"""Run several prompts on several models, and find which to choose."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Unpack

from promptboard.core.i18n import comma_list, cut_message, tr
from promptboard.core.jsondata import plain
from promptboard.errors import UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.results import Run
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite, plan_of, sharing_columns
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.deciding import check_same_cases, deciding_metrics, named_run_metric, with_metric
from promptboard.experiments.experiment import Experiment
from promptboard.experiments.log import common_fields, write_matrix
from promptboard.experiments.lookup import Cases, find_suite
from promptboard.experiments.matrix_choice import cheapest_of, label_of, verdict_of, verdict_of_all
from promptboard.experiments.matrix_results import CaseOutputs, CellOutput, CellStatus, Matrix, MatrixCell
from promptboard.experiments.race import Race
from promptboard.models.model import ModelChoice
from promptboard.runtime.scope import current_scope

MAX_CELLS = 100


class CellPlan(NamedTuple):
    """``target`` is what the user calls it."""

    target: str
    plan: Plan


def matrix(
    targets: Sequence[Callable[..., Any] | str | Suite],
    cases: Cases | None = None,
    *,
    models: Sequence[ModelChoice] = (),
    metric: str | None = None,
    all_outputs: bool = False,
    gate_all: bool = False,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Matrix:
    """Every target on every model, or without ``models`` on its own.

    If the first target is a suite, its cases, metrics and gates serve them all. A cell that is shown to be
    worse is asked no further, unless ``all_outputs`` is set. With ``gate_all``, every cell must pass
    the gates.
    """
    if not isinstance(targets, list | tuple) or not targets or not isinstance(models, list | tuple):
        raise UsageError(tr('A matrix takes lists, as in pb.matrix([a, b], cases, models=["local"]).'))
    first = with_metric(find_suite(targets[0], cases), metric)
    others = [each.target if isinstance(each, Suite) else each for each in targets[1:]]
    plans = [plan_of(first), *(plan_of(replace(first, target=each)) for each in others)]
    named: dict[str, Plan] = {}
    for number, (given, plan) in enumerate(zip(targets, plans, strict=True), 1):
        name = given if isinstance(given, str) else plan.target.name
        named[f"{name} #{number}" if name in named else name] = plan
    cells = cells_of(sharing_columns(named), models or [options.get("model")])
    return run_matrix(cells, metric, seed, options, all_outputs=all_outputs, gate_all=gate_all)


def cells_of(plans: Mapping[str, Plan], models: Sequence[ModelChoice | None]) -> list[CellPlan]:
    models = [each for at, each in enumerate(models) if each not in models[:at]]
    if not 2 <= len(plans) * len(models) <= MAX_CELLS:
        raise UsageError(
            tr(
                "A matrix has from 2 to {limit} cells, and this has {count}. Name several targets, or give "
                "--model several times.",
                limit=MAX_CELLS,
                count=len(plans) * len(models),
            )
        )
    check_same_cases(list(plans.values()))
    # Every prompt must get the same variants.
    aims = next(iter(plans.values())).aims
    return [
        CellPlan(name, replace(plan, aims=aims).with_model(model))
        for name, plan in plans.items()
        for model in models
    ]


def run_matrix(
    cells: Sequence[CellPlan],
    metric: str | None,
    seed: int,
    options: RunOptions,
    *,
    all_outputs: bool,
    gate_all: bool,
) -> Matrix:
    plan, all_outputs = cells[0].plan, all_outputs or gate_all
    if gate_all and not plan.gates:
        raise UsageError(tr("--gate-all needs a gate. Add one, such as --gate accuracy=0.9."))
    deciding = _deciding_metric([each.plan for each in cells], metric)
    with Runner(options) as runner:
        arms = [PlanArm(runner, each.plan, Draw.evaluation(plan.repeat)) for each in cells]
        race, best = None, list[PlanArm]()
        if deciding:
            experiment = Experiment.of_plan(plan, deciding, seed, runner)
            race = Race(experiment, arms, not all_outputs, plan.run_metrics.get(deciding.name))
            best = _best_within_gates(race)
        for arm in arms if all_outputs or not race else ():
            arm.all_trials()
        for each in cells:
            runner.call_log.check_asked(each.plan, each.plan.models and not current_scope().models)

        runs = [arm.run() for arm in arms]
        found = [_cell(*each, race, best) for each in zip(cells, arms, runs, strict=True)]
        chosen, name = [found[arms.index(arm)] for arm in best], deciding.name if deciding else ""
        cheapest = cheapest_of(chosen, saw_all_calls=runner.call_log.is_complete)
        verdict, reason = verdict_of(found, chosen, cheapest, name, stopped=bool(runner.meter.stopped))
        if gate_all and (missed := verdict_of_all(found)):
            verdict, reason = missed
        warnings = [warning for each in cells for warning in each.plan.warnings]
        warnings += [
            tr(
                "{cell} got no answer in {count} of its trials: {reason}",
                cell=label_of(cell),
                count=cell.errors,
                reason=cut_message(error, 300),
            )
            for cell, run in zip(found, runs, strict=True)
            if (error := next((each.error for each in run.trials if each.status == "error"), ""))
        ]
        result = Matrix(
            name=comma_list(dict.fromkeys(each.plan.target.name for each in cells)),
            metric=name,
            reason=reason,
            id=os.urandom(8).hex(),
            started=datetime.fromtimestamp(runner.started, UTC),
            verdict=verdict,
            has_gates=bool(plan.gates),
            lower_is_better=bool(deciding and deciding.lower_is_better),
            cases=len(plan.cases),
            cells=found,
            best=[each.name for each in chosen],
            cheapest=cheapest and cheapest.name,
            outputs=_side_by_side(arms, deciding.source if deciding else ""),
            **common_fields(runner, [race.experiment] if race else [], warnings),
        )
        write_matrix(runner.database, result, plan.target.name)
    return result


def _deciding_metric(plans: Sequence[Plan], name: str | None) -> Aggregator | None:
    """The first plan chooses, and the others must have it too."""
    if metric := named_run_metric(plans[0], name):
        return metric
    if all(each.is_unlabelled for each in plans):
        return None
    if plans[0].run_metrics and all(each.name == "format" for each in plans[0].scorers) and not name:
        return next(iter(plans[0].run_metrics.values()))
    deciding = deciding_metrics(plans[0], name, [gate.name for gate in plans[0].gates])[0]
    for each in plans[1:]:
        deciding_metrics(each, deciding.name, ())
    return deciding


def _best_within_gates(race: Race) -> list[PlanArm]:
    """A leader that fails a gate is no choice, so those that it beat race again without it.

    They don't if it fails on the deciding metric, where they are worse still.
    """
    candidates = list(race.arms)
    first = best = race.best(candidates)
    first_behind = dict(race.behind)
    while best and not race.experiment.stopped:
        failed = {arm: [e.name for e in arm.run(whole=True).gates if e.verdict == "fail"] for arm in best}
        if not any(failed.values()):
            return best
        candidates = [each for each in candidates if not failed.get(each)]
        if not candidates or all(race.experiment.metric.name in each for each in failed.values()):
            race.behind = first_behind
            return first
        best = race.best(candidates)
    return best


def _cell(cell: CellPlan, arm: PlanArm, run: Run, race: Race | None, best: Sequence[PlanArm]) -> MatrixCell:
    answered = [each for each in run.trials if each.is_answered]
    costs = [each.cost for each in answered if each.cost is not None]
    gates = run.gates if len(arm.trials) == len(arm.plan.cases) else []
    status: CellStatus = "best" if arm in best else "worse"
    if not race or not race.is_scored(arm):
        status = "unscored"
    elif any(each.verdict == "fail" for each in gates):
        status = "fails"
    called = sorted({call.model for trial in run.trials for call in trial.calls})
    tokens = sum(each.usage.input_tokens + each.usage.output_tokens for each in answered)
    return MatrixCell(
        cell.target,
        comma_list([each.name for each in arm.plan.models] or called),
        status=status,
        cases=len({id(each.case) for each in run.trials if each.status != "skipped"}),
        errors=run.errors,
        metrics=run.metrics,
        fields=run.fields,
        confusion=run.confusion,
        gates=gates,
        behind=race.behind.get(arm) if race else None,
        cost=sum(costs) / len(costs) if costs and len(costs) == len(answered) else None,
        tokens=tokens / max(len(answered), 1),
        latency=run.latency,
    )


def _side_by_side(arms: Sequence[PlanArm], metric: str) -> list[CaseOutputs]:
    """Each case's first repeat."""

    def output(arm: PlanArm, position: int) -> CellOutput | None:
        if position not in arm.trials or (trial := arm.trials[position][0]).status == "skipped":
            return None
        note = trial.error or trial.notes.get(metric, "")
        return CellOutput(
            [each.answer for each in trial.turns] or trial.answer,
            trial.status,
            trial.scores.get(metric),
            note,
        )

    return [
        CaseOutputs(
            case.id,
            plain({name: value for arm in arms for name, value in arm.plan.cases[at].shown_inputs.items()}),
            plain(case.expected),
            [output(arm, at) for arm in arms],
        )
        for at, case in enumerate(arms[0].plan.cases)
    ]
