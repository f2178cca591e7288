"""From a plan to its run."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from promptboard.capture.prompts import combined
from promptboard.core.concurrency import run_sync
from promptboard.datasets.case import metric_for
from promptboard.evals.aggregate import build_run
from promptboard.evals.baseline import baseline_of
from promptboard.evals.draws import Draw
from promptboard.evals.fresh_runs import end_interrupted_run
from promptboard.evals.log import write_run
from promptboard.evals.metrics.builtin import metric_of
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.origin import origin_of_run
from promptboard.evals.plan import Estimate, Plan
from promptboard.evals.results import Run, Trial, WriterReport
from promptboard.evals.runner import Job, Runner, RunOptions, jobs_for
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.rendered import version_record
from promptboard.store.events import save_version


class PlanTrials(NamedTuple):
    """The trials of a plan's cases, and each generated variant's trial with its original's."""

    trials: list[Trial]
    variants: list[tuple[Trial, Trial]]
    writer: WriterReport | None


def runner_for(plan: Plan, options: RunOptions, *, dry: bool = False) -> Runner:
    """For an evaluation of this one plan, which can be batched."""
    if not options.get("batch"):
        return Runner(options, dry=dry)
    from promptboard.evals.batch.runner import BatchRunner

    return BatchRunner(plan, options, dry=dry)


async def run_plan(plan: Plan, options: RunOptions) -> Run:
    plan = plan.with_model(options.get("model"))  # A wrong model is reported before a store is made.
    with runner_for(plan, options) as runner:
        return await evaluate(plan, runner, Draw.evaluation(plan.repeat))


async def evaluate(plan: Plan, runner: Runner, draw: Draw) -> Run:
    """Run the trials, aggregate them, and write the run to the log."""
    baseline = baseline_of(plan)
    runner.call_log.keeps_all = True
    trials, variants, writer = await run_trials(plan, runner, draw)
    runner.call_log.check_asked(plan, runner.options.get("model"))
    found = runner.call_log.find_prompts(plan)
    run = build_run(plan, runner, trials, variants, baseline, writer)
    if found:
        spec = combined([each.sent for each in found])
        sections = [(each.name, each.text) for each in spec.sections]
        run = replace(run, prompt=spec, sections=sections, settings=spec.settings)
        run = replace(run, trials=list(map(runner.call_log.with_names, run.trials)))
    run = replace(run, origin=origin_of_run(plan, runner.section_texts))
    write_run(runner.database, run)
    end_interrupted_run(plan, runner, draw)
    if prompt := plan.target.prompt:
        record = version_record(compiled_of(prompt))
        save_version(runner.database, run.name, run.fingerprint, runner.started, record)
    return run


def estimate_plan(plan: Plan, options: RunOptions, draw: Draw | None = None) -> Estimate:
    plan = plan.with_model(options.get("model"))
    if not plan.target.prompt:
        return Estimate(len(plan.cases), None, None, None)
    with runner_for(plan, options, dry=True) as runner:
        run_sync(run_trials(plan, runner, draw or Draw.evaluation(plan.repeat)))
    return Estimate(len(plan.cases), runner.meter.calls, runner.meter.usage, runner.meter.cost)


async def run_trials(plan: Plan, runner: Runner, draw: Draw) -> PlanTrials:
    trials = await runner.run(jobs_for(plan, plan.cases, draw))
    if not plan.perturb:
        return PlanTrials(trials, [], None)
    from promptboard.evals.variants import make_variants

    originals = [each for each in trials[:: len(draw.repeats)] if each.case.group != "perturbed"]
    varied = replace(plan, cases=[each.case for each in originals])
    made, writer = await make_variants(varied, runner, draw.fresh, trials=originals)
    # A variant that should change the answer is checked only for that.
    changing = replace(plan, scorers=[Scorer(metric_of("accuracy"), (), ())])
    pairs = [(case, original) for original, cases in zip(originals, made, strict=True) for case in cases]
    jobs = [
        Job(
            plan if metric_for(case) == "robustness" else changing,
            case,
            original.repeat,
            draw.fresh,
            draw.since,
        )
        for case, original in pairs
    ]
    variants = list(zip(await runner.run(jobs), (original for _, original in pairs), strict=True))
    return PlanTrials(trials, variants, writer)
