"""When a single answer counts as right."""

from __future__ import annotations

from collections.abc import Sequence

from promptboard.evals.gates import Gate
from promptboard.evals.metrics.builtin import recommended_gate
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.results import Trial
from promptboard.evals.scoring import DRIFT_WARNING, SLACK


class Bars:
    """A metric's bar is its gate, else its recommended gate, else the middle of the scale."""

    def __init__(self, scorers: Sequence[Scorer], gates: Sequence[Gate]) -> None:
        self._scorers = [each for each in scorers if not each.builtin.advisory]
        self._gates = {gate.metric: gate.threshold for gate in gates if not gate.label}

    def passes(self, trial: Trial, original: Trial | None = None) -> bool | None:
        """None if a score is missing that could decide it."""
        if trial.status != "ok":
            return False if trial.status == "invalid" else None
        met = [self._meets(each, trial, original) for each in self._scorers if each.name in trial.scores]
        return False if False in met else None if None in met or not met else True

    def _meets(self, scorer: Scorer, trial: Trial, original: Trial | None) -> bool | None:
        if (score := trial.scores[scorer.name]) is None:
            return None
        bar = self._gates.get(scorer.name, scorer.worst)
        # A gate that nothing can fail is no bar.
        if bar == scorer.worst:
            before = original.scores.get("similarity") if original and scorer.name == "similarity" else None
            bar = before - DRIFT_WARNING if before else recommended_gate(scorer.name) or 0.5
        return score <= bar + SLACK if scorer.metric.lower_is_better else score >= bar - SLACK
