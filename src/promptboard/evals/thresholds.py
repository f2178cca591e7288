"""When a single answer counts as right."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from promptboard.evals.metrics.builtin import traits_of
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.results import Trial

# A reply that doesn't answer the question can pass all of these.
_SIDE_CHECKS = frozenset(
    ["format", "forbidden", "hallucination", "sentiment", "distinctness", "call_to_action"]
)


def meets(score: float, threshold: float, lower_is_better: bool) -> bool:
    # The tolerance lets 17 of 20 meet 0.85, whatever the rounding.
    return score <= threshold + 1e-9 if lower_is_better else score >= threshold - 1e-9


class Thresholds:
    """A metric's threshold is its gate, else its recommended gate, else the middle of the scale."""

    def __init__(self, scorers: Sequence[Scorer], gates: Mapping[str, float]) -> None:
        self._scorers = [each for each in scorers if not each.builtin.advisory]
        self._gates = gates

    def passes(self, trial: Trial, original: Trial | None = None) -> bool | None:
        """None if a score is missing that could decide it."""
        if trial.status != "ok":
            return False if trial.status == "invalid" else None
        asked = [each for each in self._scorers if each.name in trial.scores]
        has_only_side_checks = _SIDE_CHECKS.issuperset(each.name for each in asked)
        if has_only_side_checks and not _SIDE_CHECKS.issuperset(self.left_out(trial, original)):
            return None
        met = [self._meets(each, trial, original) for each in asked]
        return False if False in met else None if None in met or not met else True

    def left_out(self, variant: Trial, original: Trial | None) -> list[str]:
        """The metrics that its original is held to and it isn't, as its own cell is empty."""
        asked = original.scores if original and variant.status == "ok" else {}
        return [e.name for e in self._scorers if e.name in asked and e.name not in variant.scores]

    def _meets(self, scorer: Scorer, trial: Trial, original: Trial | None) -> bool | None:
        if (score := trial.scores[scorer.name]) is None:
            return None
        threshold = self._gates.get(scorer.name, scorer.worst)
        # A gate that nothing can fail doesn't count.
        if threshold == scorer.worst:
            traits = traits_of(scorer.name)
            before = original.scores.get(scorer.name) if original else None
            threshold = before - traits.drift.warning if before and traits.drift else traits.gate or 0.5
        return meets(score, threshold, scorer.metric.lower_is_better)
