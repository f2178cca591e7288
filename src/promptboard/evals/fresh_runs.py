"""A run with ``--batch --fresh`` is recorded until it ends, so that it can resume after an interruption."""

from __future__ import annotations

from promptboard.core.jsondata import digest
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner
from promptboard.store.batches import end_fresh_run, fresh_run_start, has_fresh_runs, has_requests


def fresh_run_id(plan: Plan) -> str:
    names = [each.name for each in plan.models]
    return digest(
        [plan.target.name, plan.target.fingerprint, names, sorted(each.hash for each in plan.cases)]
    )


def end_interrupted_run(plan: Plan, runner: Runner, draw: Draw) -> None:
    """After an evaluation, whose replies the next ``--batch --fresh`` must not take for its own."""
    if not has_fresh_runs(runner.database):  # The id takes a hash of every case.
        return
    id = fresh_run_id(plan)
    if (start := fresh_run_start(runner.database, id)) is None:
        return
    is_fresh = draw.fresh or runner.options.get("fresh")
    # A direct run that only reads the store must not give up a batch that has been paid for.
    if runner.is_batch or is_fresh or not has_requests(runner.database, since=start):
        end_fresh_run(runner.database, id)
