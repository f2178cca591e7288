"""Score a trial whose judges answer in batches. Its metrics share rounds, and none is run once it is over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from promptboard.capture.hooks import listening
from promptboard.datasets.case import Case
from promptboard.evals.batch.orders import Order
from promptboard.evals.batch.recorder import BatchRecorder
from promptboard.evals.batch.reruns import Reruns
from promptboard.evals.metrics.metric import Scorer, TrialOutput
from promptboard.evals.plan import Plan
from promptboard.evals.runner import apply_scorer

_Score = tuple[float | None, str]


def is_users(scorer: Scorer) -> bool:
    return scorer.metric is not scorer.builtin


@dataclass
class _Application:
    """One metric on one case or turn, with the counts of its requests before and after it."""

    reruns: Reruns[_Score]
    before: dict[str, int] = field(default_factory=dict)
    added: Counter[str] = field(default_factory=Counter)
    is_over: bool = False


class BatchScoring:
    """Call ``begin``, score the whole trial with ``apply``, and repeat that while any order is ``waiting``.

    A reply's key counts the equal requests before it in the trial, and here must be what a direct run's is.
    """

    def __init__(
        self,
        plan: Plan,
        new_recorder: Callable[[], BatchRecorder],
        counts: Counter[str],
        checked: set[tuple[str, int]],
    ) -> None:
        self._plan, self._new_recorder, self._first_counts, self._checked = (
            plan,
            new_recorder,
            counts,
            checked,
        )
        self._applications: dict[int, _Application] = {}
        self.begin()

    def begin(self) -> None:
        self._position, self._counts = 0, self._first_counts.copy()
        self.waiting: list[Order] = []

    async def apply(self, scorer: Scorer, case: Case, outcome: TrialOutput) -> _Score:
        self._position += 1
        own = self._applications.get(self._position)
        if not own or any(self._counts[content] != count for content, count in own.before.items()):
            reruns = Reruns[_Score](scorer.name, self._checked if is_users(scorer) else None)
            own = self._applications[self._position] = _Application(reruns)

        async def score() -> _Score:
            judge = self._new_recorder()
            judge.request_counts.update(self._counts)
            try:
                # A user's metric may fall back on an SDK's client when its judge gives no answer.
                with listening(judge) if is_users(scorer) else nullcontext():
                    return await apply_scorer(self._plan, judge, scorer, case, outcome)
            finally:
                own.added = judge.request_counts - self._counts

        if not own.is_over:
            await own.reruns.advance(score)
            own.before = {content: self._counts[content] for content in own.added}
            own.is_over = not own.reruns.waiting
        self._counts += own.added
        self.waiting += own.reruns.waiting
        if own.reruns.has_changed:
            return None, own.reruns.problem
        return own.reruns.result if own.is_over and own.reruns.result else (None, "")
