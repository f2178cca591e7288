"""Fresh runs of plans, all within one limit on calls and cost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.core.messages import total_cost
from promptboard.evals.draws import Draw
from promptboard.evals.evaluate import evaluate
from promptboard.evals.plan import Plan
from promptboard.evals.results import Run
from promptboard.evals.runner import Runner, RunOptions

_TEMPORARY_STORE = "sqlite:///:memory:"


@dataclass
class AuditRunner:
    options: RunOptions
    calls: int = 0
    cost: float | None = 0.0

    def run(self, plan: Plan, *, save: bool = False) -> Run:
        """The run warns only of its requests and replies, as an audit tests the gates itself."""
        with self.opened(plan, save=save) as runner:
            run = run_sync(evaluate(plan, runner, Draw.evaluation(plan.repeat, fresh=True)))
        return replace(run, warnings=runner.warnings, stopped=self.why_stopped(runner))

    @contextmanager
    def opened(self, plan: Plan, *, save: bool = False) -> Iterator[Runner]:
        """A runner with what is left of the limits. Without ``save``, nothing of it reaches the store."""
        options = self.options.copy()
        options["model"] = plan.models or None
        options["store"] = options.get("store") if save else _TEMPORARY_STORE
        if (calls := options.get("max_calls")) is not None:
            options["max_calls"] = max(0, calls - self.calls)
        if (cost := options.get("max_cost")) is not None:
            options["max_cost"] = max(0.0, cost - (self.cost or 0))
        with Runner(options) as runner:
            try:
                yield runner
            finally:
                self.calls += runner.meter.calls
                self.cost = total_cost([self.cost, runner.cost])

    def why_stopped(self, runner: Runner) -> str:
        if runner.meter.stopped and not runner.meter.halted:
            # The runner knows only what was left of the limit.
            return tr("The audit's limit on calls or cost was reached.")
        return runner.meter.stopped


def why_unscored(run: Run, metric: str) -> str:
    lacking = (each for each in (*run.trials, *run.variants) if each.scores.get(metric, 0) is None)
    reasons = (each.error or each.notes.get(metric, "") for each in lacking)
    return run.stopped or next(filter(None, reasons), "")
