"""Fresh runs of suites, all within one limit on calls and cost."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from promptboard.core.concurrency import run_sync
from promptboard.core.messages import total_cost
from promptboard.evals.results import Run
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite
from promptboard.experiments.experiment import oriented
from promptboard.models.model import ModelChoice
from promptboard.monitoring.drift import Scores

_THROWAWAY = "sqlite:///:memory:"


@dataclass
class Asker:
    options: RunOptions
    calls: int = 0
    cost: float | None = 0.0
    # The latest run's warnings about its requests and replies, such as a setting that was left out.
    warnings: Sequence[str] = ()

    def run(self, suite: Suite, model: ModelChoice | None, *, keep: bool = False) -> Run:
        """Without ``keep``, neither the run nor its replies reach the store."""
        options = self.options.copy()
        options.update({"model": model, "fresh": True, "store": options.get("store") if keep else _THROWAWAY})
        if (calls := options.get("max_calls")) is not None:
            options["max_calls"] = max(0, calls - self.calls)
        if (cost := options.get("max_cost")) is not None:
            options["max_cost"] = max(0.0, cost - (self.cost or 0))
        with Runner(options) as runner:
            try:
                run = run_sync(suite._run_on(runner))
            finally:
                self.warnings = runner.warnings
                self.calls += runner.meter.calls
                self.cost = total_cost([self.cost, runner.cost])
        if run.stopped and not runner.meter.halted:
            # The runner knows only what was left of the limit.
            return replace(run, stopped="The audit's limit on calls or cost was reached.")
        return run


def narrowed(suite: Suite, hashes: Collection[str], **prepared: Any) -> Suite:
    """The suite on some of its cases, with the metrics that all of them chose."""
    cases = suite._prepared.cases
    kept = replace(cases, cases=[case for case in cases.cases if case.hash in hashes])
    narrow = copy(suite)
    vars(narrow)["_prepared"] = replace(suite._prepared, cases=kept, **prepared)
    return narrow


def scores_in(suite: Suite, *runs: Run) -> Scores:
    scorers = {each.name: each for each in (*suite._prepared.scorers, *suite._prepared.across)}
    scores: dict[str, dict[str, list[float]]] = {name: {} for name in scorers}
    for trial in (trial for run in runs for trial in run.trials):
        for name, score in trial.scores.items():
            if score is not None and name in scorers:
                scores[name].setdefault(trial.case.hash, []).append(oriented(score, scorers[name]))
    return scores


def trouble_in(run: Run, metric: str) -> str:
    """Why some of its trials have no score."""
    lacking = (each for each in (*run.trials, *run.variants) if each.scores.get(metric, 0) is None)
    said = (each.error or each.notes.get(metric, "") for each in lacking)
    return run.stopped or next(filter(None, said), "")
