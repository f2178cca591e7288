"""What optimize found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from promptboard.experiments.results import Effect, ExperimentResult, Flip, Side
from promptboard.prompts.spec import Change

Goal = Literal["score", "tokens"]


@dataclass(frozen=True, kw_only=True)
class ProposedChange(Change):
    """``tokens`` is an estimate of what it adds to a call.

    The ``effect`` of an only change is the verdict's. Those of several are from the search, and run high.
    """

    effect: Effect
    tokens: int


@dataclass(frozen=True)
class RewriteCounts:
    """What became of a writer's texts.

    ``dropped`` counts by reason: ``unusable``, ``variables``, ``language``, ``copies_case``, ``too_long``.
    """

    model: str
    tried: int
    dropped: Mapping[str, int]
    unanswered: int


@dataclass(frozen=True)
class RepairCounts:
    """Of the cases that were asked: those that the edit since the lock broke or fixed, and their fate."""

    broken: int
    won_back: int
    fixed: int
    kept: int


@dataclass(frozen=True, kw_only=True)
class Optimization(ExperimentResult):
    """``difference`` is the best candidate against the start, on held-out cases. With no candidate it is 0.

    That candidate's edits are the ``changes``, or with the verdict ``none`` the ``rejected`` ones.
    ``is_complete`` is false if a limit or errors kept it from telling. ``replies`` counts stored ones too.
    ``examples`` are the ids of the cases that became examples, and ``written`` the files that were edited.
    For a target that is a prompt, ``prompt`` is that prompt with the changes.
    """

    verdict: Literal["better", "cheaper", "none"]
    goal: Goal
    model: str
    margin: float
    cases: int
    held_out: int
    is_complete: bool = True
    difference: Effect = field(default=Effect(0, 0, 0, 0))
    changes: Sequence[ProposedChange] = ()
    rejected: Sequence[ProposedChange] = ()
    before: Side | None = None
    after: Side | None = None
    broken: Sequence[Flip] = ()
    fixed: Sequence[Flip] = ()
    candidates: int = 0
    replies: int = 0
    examples: Sequence[str] = ()
    writer: RewriteCounts | None = None
    repair: RepairCounts | None = None
    written: Sequence[str] = ()
    prompt: Any = field(default=None, compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        data = ExperimentResult.to_json(replace(self, prompt=None))
        return {name: value for name, value in data.items() if name != "prompt"}
