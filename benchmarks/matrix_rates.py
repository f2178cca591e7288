"""How often the matrix keeps the true best cell, and what share of the full calls it takes.

    python benchmarks/matrix_rates.py [TRIALS]

It runs the matrix's own race on simulated scores. A cell is right on a case with its true rate. With
`shared`, so many of the cases are equally hard for every cell, as real ones mostly are.
"""

import random
import sys
from statistics import fmean
from types import SimpleNamespace
from typing import NamedTuple

from promptboard.evals.aggregators import Aggregator
from promptboard.experiments.arms import Arm
from promptboard.experiments.experiment import Experiment
from promptboard.experiments.race import Race

SPREAD = [0.9, 0.7, 0.7, 0.65, 0.65, 0.6, 0.6, 0.6, 0.55, 0.55, 0.5, 0.5]
# The first cell is the true best. Each row has its rates, its cases and the share of shared cases.
ROWS = {
    "2 cells, 0.701 and 0.70": ([0.701, 0.7], 200, 0),
    "4 by 3, 0.701 and eleven of 0.70": ([0.701, *[0.7] * 11], 200, 0),
    "The same on 30 cases": ([0.701, *[0.7] * 11], 30, 0),
    "4 by 3, 0.90 and eleven of 0.60": ([0.9, *[0.6] * 11], 200, 0),
    "4 by 3, 0.90 and the rest from 0.70 to 0.50": (SPREAD, 200, 0),
    "The same, with half the cases equally hard for all": (SPREAD, 200, 0.5),
    "The same, unrelated, on 100 cases": (SPREAD, 100, 0),
    "4 by 3, 0.90 and eleven of 0.70": ([0.9, *[0.7] * 11], 200, 0),
    "The same on 500 cases": ([0.9, *[0.7] * 11], 500, 0),
}
_TRIALS = [
    [SimpleNamespace(status="ok", whole_reply=True, scores={"accuracy": score})] for score in (0.0, 1.0)
]


class Rates(NamedTuple):
    kept: float
    size: float
    calls: float


class SimulatedArm(Arm):
    def __init__(self, right):
        super().__init__()
        self._right = right

    def load(self, cases):
        self.trials |= {case: _TRIALS[self._right[case]] for case in cases}


def simulate(rates, cases, trials, shared=0):
    found = []
    for seed in range(trials):
        draw = random.Random(seed)
        hardness = [draw.random() if draw.random() < shared else None for _ in range(cases)]
        arms = [SimulatedArm([(each or draw.random()) < rate for each in hardness]) for rate in rates]
        order = draw.sample(arms, len(arms))
        best = Race(Experiment(Aggregator("accuracy"), [(n,) for n in range(cases)]), order).best(order)
        found.append((arms[0] in best, len(best), fmean(len(arm.trials) for arm in arms) / cases))
    return Rates(*map(fmean, zip(*found, strict=True)))


if __name__ == "__main__":
    print("| Cells | Cases | True best kept | Cells in the set | Of the full calls |\n|---|---|---|---|---|")
    for name, (rates, cases, shared) in ROWS.items():
        found = simulate(rates, cases, int(sys.argv[1]) if sys.argv[1:] else 400, shared)
        print(f"| {name} | {cases} | {found.kept:.1%} | {found.size:.1f} | {found.calls:.0%} |", flush=True)
