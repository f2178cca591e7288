"""The arms of an experiment. Each gives scores by case: asked of a model, read from a run, or known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from promptboard.core.concurrency import run_sync
from promptboard.datasets.case import metric_for
from promptboard.evals.aggregate import breaks_of, build_run, with_all_scores
from promptboard.evals.baseline import baseline_of
from promptboard.evals.draws import Draw
from promptboard.evals.evaluate import run_trials
from promptboard.evals.examples import example_clusters_in
from promptboard.evals.plan import Plan
from promptboard.evals.results import Break, Run, Trial
from promptboard.evals.runner import Runner, jobs_for
from promptboard.experiments.replay.caches import refuse_cache

# What identifies a case in all the arms of one experiment: its position, or its hash.
CaseKey = Any


class Arm:
    """Trials that have already run."""

    def __init__(self) -> None:
        self.trials: dict[CaseKey, list[Trial]] = {}
        # The cases that its prompt has as examples. They have no scores, and are not missing either.
        self.examples: set[CaseKey] = set()

    def add(self, trials: Iterable[Trial]) -> Arm:
        for trial in trials:
            self.trials.setdefault(trial.case.hash, []).append(trial)
        return self

    def load(self, cases: Sequence[CaseKey]) -> None:
        """Run the trials that these cases still lack, if the arm can."""

    def scores(self, case: CaseKey, metric: str) -> Sequence[float]:
        trials = () if case in self.examples else self.trials.get(case, ())
        return [score for trial in trials if (score := trial.scores.get(metric)) is not None]


class PlanArm(Arm):
    """A plan's trials in one draw, run when they are first needed. A case's key is its position."""

    def __init__(self, runner: Runner, plan: Plan, draw: Draw) -> None:
        super().__init__()
        self.runner, self.plan, self.draw = runner, plan, draw
        self._variants: list[tuple[Trial, Trial]] = []
        self.has_listed_variants = any(metric_for(case) == "robustness" for case in plan.cases)

    def load(self, cases: Sequence[CaseKey]) -> None:
        if not (new := [case for case in dict.fromkeys(cases) if case not in self.trials]):
            return
        if self.plan.gated_across_trials and self.has_listed_variants:
            # An original is scored by its variants, which are rows with its id.
            ids = {self.plan.cases[position].id for position in new}
            new = [at for at, case in enumerate(self.plan.cases) if case.id in ids and at not in self.trials]
        plan = replace(self.plan, cases=[self.plan.cases[position] for position in new])
        if plan.gated_across_trials:
            trials, variants, _ = run_sync(run_trials(plan, self.runner, self.draw))
            trials = with_all_scores(plan, trials, variants)
            self._variants += variants
        else:
            trials = run_sync(self.runner.run(jobs_for(plan, plan.cases, self.draw)))
        refuse_cache(self.runner.call_log, one_thread=self.runner.options.get("concurrency") == 1)
        size = len(self.draw.repeats)
        for index, position in enumerate(new):
            self.trials[position] = trials[index * size : (index + 1) * size]
        if shown := example_clusters_in(self.plan, trials):
            self.examples |= {at for at, case in enumerate(self.plan.cases) if case.cluster in shown}

    def all_trials(self) -> list[Trial]:
        self.load(range(len(self.plan.cases)))
        return [trial for position in sorted(self.trials) for trial in self.trials[position]]

    def scored_trials(self) -> list[Trial]:
        self.load(positions := range(len(self.plan.cases)))
        return [trial for at in positions if at not in self.examples for trial in self.trials[at]]

    def run(self, *, whole: bool = False) -> Run:
        """The scores and gates of the cases that it was asked, or of them all. It is not stored."""
        if whole:
            self.all_trials()
        positions = sorted(self.trials)
        plan = replace(self.plan, cases=[self.plan.cases[each] for each in positions])
        trials = [trial for each in positions for trial in self.trials[each]]
        return build_run(plan, self.runner, trials, self._variants, baseline_of(plan) if plan.drift else None)

    def breaks(self) -> tuple[Break, ...]:
        """What fails the gate on robustness whatever the mean. A rare word may, so every case is run."""
        return breaks_of(self.plan, self.all_trials(), self._variants)


class ScoreArm(Arm):
    """Scores by metric and case, with no trials behind them, as the lock holds them."""

    def __init__(self, scores: Mapping[str, Mapping[CaseKey, Sequence[float]]]) -> None:
        super().__init__()
        self._scores = scores

    def scores(self, case: CaseKey, metric: str) -> Sequence[float]:
        return self._scores[metric].get(case, ())
