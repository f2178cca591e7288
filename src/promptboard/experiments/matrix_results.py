"""What a matrix of prompts and models found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from promptboard.evals.results import GateResult, Score, Verdict
from promptboard.experiments.results import Effect, ExperimentResult

CellStatus = Literal["best", "worse", "fails", "unscored"]


@dataclass(frozen=True)
class CellName:
    target: str
    model: str


@dataclass(frozen=True, kw_only=True)
class MatrixCell(CellName):
    """One prompt on one model. Its figures cover the ``cases`` that it was asked.

    ``status`` is ``worse`` if it was shown to be, and ``fails`` if it misses a gate. ``behind`` is its
    difference from the leader, with the interval that corrects for the number of cells. Only a cell that was
    asked every case has ``gates``. ``cost`` and ``tokens`` are means for a case, stored replies included.
    """

    status: CellStatus
    cases: int
    errors: int
    metrics: Mapping[str, Score]
    fields: Mapping[str, Score]
    confusion: Mapping[str, Mapping[str, Mapping[str, int]]]
    gates: Sequence[GateResult]
    behind: Effect | None
    cost: float | None
    tokens: float
    latency: Mapping[str, float]

    @property
    def name(self) -> CellName:
        return CellName(self.target, self.model)


@dataclass(frozen=True)
class CellOutput:
    """``score`` is the deciding metric's, and ``note`` says why it was lost or why no answer came."""

    output: Any
    status: str
    score: float | None
    note: str


@dataclass(frozen=True)
class CaseOutputs:
    """``outputs`` are in the order of the cells, with None for one that wasn't asked."""

    id: str
    inputs: Mapping[str, Any]
    expected: Any
    outputs: Sequence[CellOutput | None]


@dataclass(frozen=True, kw_only=True)
class Matrix(ExperimentResult):
    """``best`` are the cells that aren't shown to be worse than the top one, which comes first.

    It leaves out those that fail a gate, unless they all do. ``cheapest`` is one of them, and None if a price
    is unknown. The verdict is ``pass`` if one of them passes its gates. ``metric`` is empty if there was
    nothing to score.
    """

    id: str
    started: datetime
    verdict: Verdict
    has_gates: bool
    lower_is_better: bool
    cases: int
    cells: Sequence[MatrixCell]
    best: Sequence[CellName]
    cheapest: CellName | None
    outputs: Sequence[CaseOutputs]
