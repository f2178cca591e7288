"""The anchors of an open-ended task, as a radar."""

from __future__ import annotations

import math
from dataclasses import dataclass

from promptboard.evals.results import Run

_RADIUS = 100


@dataclass(frozen=True)
class Axis:
    """``reach`` is the score, turned so that more is better. ``x`` and ``y`` are the axis's end."""

    label: str
    reach: float
    x: float
    y: float


def radar_of(run: Run) -> list[Axis]:
    """Nothing for fewer than three metrics, which make no shape."""
    scores = {name: run.metrics[name] for name in run.dimensions["accuracy"]}
    reaches = {
        f"1 − {name}" if each.lower_is_better else name: 1 - each.value
        if each.lower_is_better
        else each.value
        for name, each in scores.items()
        if each.value is not None
    }
    angles = [2 * math.pi * index / len(reaches) for index in range(len(reaches))]
    axes = [
        Axis(label, reach, round(_RADIUS * math.sin(angle), 1), round(-_RADIUS * math.cos(angle), 1))
        for (label, reach), angle in zip(reaches.items(), angles, strict=True)
    ]
    return axes if len(axes) >= 3 else []
