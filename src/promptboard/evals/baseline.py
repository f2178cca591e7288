"""What the lock says that a prompt once scored."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from promptboard.datasets.case import Case

LOCK = "promptboard.lock"


@dataclass(frozen=True)
class Baseline:
    """``scores`` are over the cases that are still there, for the metrics that haven't changed."""

    passed: str
    fingerprint: str
    model: str
    settings: Mapping[str, Any]
    scores: Mapping[str, float]


def find_lock(start: Path | None = None) -> Path:
    """The nearest lock in this folder or above it, or else its place at the project's root."""
    start = (start or Path.cwd()).absolute()
    for folder in (start, *start.parents):
        if any((folder / name).exists() for name in (LOCK, ".git", "pyproject.toml")):
            return folder / LOCK
    return start / LOCK


def baseline_of(name: str, cases: Sequence[Case], digests: Mapping[str, str]) -> Baseline | None:
    """From the entry of this name that shares the most cases. A damaged lock is for ``check`` to report."""
    hashes = {case.hash for case in cases}
    try:
        entries = json.loads(find_lock().read_text("utf-8-sig"))["prompts"].values()
        entry = max((e for e in entries if e["name"] == name), key=lambda e: len(hashes & e["cases"].keys()))
        lines = [line.split() for case, line in entry["cases"].items() if case in hashes]
        scores = {}
        for column, (metric, digest) in enumerate(entry["metrics"].items()):
            if digests.get(metric) == digest and (cells := [x[column] for x in lines if x[column] != "-"]):
                scores[metric] = fmean(map(float, cells))
        settings = entry["prompt"]["settings"]
        return Baseline(entry["passed"], entry["fingerprint"], entry["model"], settings, scores)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
