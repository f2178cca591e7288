"""What an audit found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from promptboard.advice.lint import Advice
from promptboard.core.jsondata import plain
from promptboard.monitoring.drift import ScoreChange

Verdict = Literal["steady", "drift", "inconclusive"]


@dataclass(frozen=True)
class DisputedExample:
    """An example that the second model disagrees with. The first has the ``number`` 1."""

    number: int
    request: str
    answer: str
    reason: str


@dataclass(frozen=True)
class ExampleReview:
    """``stale`` is None if that couldn't be told, and ``note`` is the finding in a sentence."""

    note: str
    stale: bool | None = None
    judged: int = 0
    doubts: Sequence[DisputedExample] = ()


@dataclass(frozen=True)
class SweepPoint:
    """``problem`` says why there is no score at this temperature.

    It is ``best`` if it isn't shown to be worse than the top one, as in a matrix.
    """

    temperature: float
    score: float | None
    problem: str = ""
    best: bool = False


@dataclass(frozen=True)
class Sweep:
    """``cliff`` holds two neighbouring temperatures, the worse first."""

    note: str
    steps: Sequence[SweepPoint] = ()
    cliff: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Audit:
    """One locked prompt. ``changed`` names what was edited since it ``passed``.

    ``run`` is the id of the stored run. ``lint``, ``examples`` and ``sweep`` are filled in on drift alone.
    """

    name: str
    target: str
    verdict: Verdict
    reason: str
    passed: date
    fingerprint: str
    model: str = ""
    run: str | None = None
    failed_gates: Sequence[str] = ()
    moves: Sequence[ScoreChange] = ()
    changed: Sequence[str] = ()
    warnings: Sequence[str] = ()
    calls: int = 0
    cost: float | None = 0.0
    lint: Sequence[Advice] | None = None
    examples: ExampleReview | None = None
    sweep: Sweep | None = None

    @property
    def failed(self) -> bool:
        return self.verdict == "drift" or bool(self.failed_gates)

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


@dataclass(frozen=True)
class Audits:
    """``verdict`` is the worst of the prompts'. ``calls`` and ``cost`` count all that was sent."""

    verdict: Verdict
    prompts: Sequence[Audit]
    calls: int
    cost: float | None

    @property
    def failed(self) -> bool:
        """Has a prompt drifted, or failed a gate?"""
        return any(each.failed for each in self.prompts)

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self)) | {"failed": self.failed}


# Their names in 0.1.0.
Doubt, Examples, Step = DisputedExample, ExampleReview, SweepPoint
