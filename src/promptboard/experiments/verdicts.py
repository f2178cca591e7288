"""From paired differences to "better", "worse", "same" or "inconclusive"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.experiments.experiment import MAX_MISSING, Experiment
from promptboard.experiments.strict import CheckedDifferences

_REASONS = {
    "same": marked("The difference is shown to be less than {margin:g} either way."),
    "better": marked("B ({b}) is better than A ({a}), by about {size:.2f}."),
    "worse": marked("B ({b}) is worse than A ({a}), by about {size:.2f}."),
    "inconclusive": marked(
        "{count:,} usable cases show no clear difference, but can't rule out one of {margin:g}."
    ),
}
_UNSCORED = marked("{share:.0%} of the cases lack a score on one side or both, which is too many to tell.")


class MetricTest(NamedTuple):
    experiment: Experiment
    gaps: CheckedDifferences
    verdict: str

    @classmethod
    def of(cls, experiment: Experiment, gaps: CheckedDifferences, margin: float, tests: int) -> MetricTest:
        """``tests`` is the number of metrics that may decide."""
        verdict = verdict_of(gaps, margin, tests)
        if verdict != "worse" and gaps.missing > MAX_MISSING:
            verdict = "inconclusive"
        return cls(experiment, gaps if verdict == "same" else gaps.among(tests), verdict)

    @property
    def lacks_scores(self) -> bool:
        gaps = self.gaps
        return (
            self.verdict != "worse" and bool(gaps.count and gaps.strict.count) and gaps.missing > MAX_MISSING
        )

    def more_cases(self, margin: float) -> int | None:
        """About how many more would settle an inconclusive verdict."""
        if self.verdict != "inconclusive" or self.lacks_scores or not (needed := self.gaps.needed(margin)):
            return None
        return max(1, needed - self.gaps.count)


def verdict_of(gaps: CheckedDifferences, margin: float, tests: int) -> str:
    if gaps.among(tests).above(0):
        return "better"
    if gaps.among(tests).below(0):
        return "worse"
    return "same" if gaps.within(margin) else "inconclusive"


def deciding_test(tests: Sequence[MetricTest], margin: float) -> MetricTest:
    """A gain in one metric counts only if no other has fallen by the margin, or has too few scores."""

    def rank(test: MetricTest) -> int:
        gaps = test.gaps
        is_doubtful = gaps.mean <= -margin or gaps.missing > MAX_MISSING or not gaps.strict.count
        return {"worse": 0, "better": 2, "inconclusive": 1 if is_doubtful else 3, "same": 4}[test.verdict]

    return min(tests, key=rank)


def reason_for(test: MetricTest, a_label: str, b_label: str, margin: float) -> str:
    gaps = test.gaps
    if test.lacks_scores:
        return tr(_UNSCORED, share=gaps.missing)
    if gaps.count and not gaps.strict.count:
        return tr("Neither side gave a reply that could be used.")
    count, more = min(gaps.count, gaps.strict.count), test.more_cases(margin)
    reason = tr(_REASONS[test.verdict], a=a_label, b=b_label, size=abs(gaps.mean), margin=margin, count=count)
    advice = tr("About {count:,} more would settle it, if they are like these.", count=more) if more else ""
    return paragraph([reason, advice])
