"""How often the interval of the macro F1 holds the true value, on simulated classifiers."""

import random
from types import SimpleNamespace

from promptboard.evals.classes import Confusion
from promptboard.evals.labels import LabelPair

TRIALS = 1000
# The classes' shares, the rate of right answers, and the number of cases.
ROWS = [
    ([1, 1], 0.8, 40),
    ([9, 1], 0.9, 100),
    ([1] * 5, 0.7, 60),
    ([8, 4, 2, 1], 0.95, 200),
    ([1] * 20, 0.9, 100),
]


def macro_f1(shares, rate, cases, draw):
    labels = list(map(str, range(len(shares))))
    pairs = [
        LabelPair(
            each, each if draw.random() < rate else draw.choice([e for e in labels if e != each]), str(n)
        )
        for n, each in enumerate(draw.choices(labels, shares, k=cases))
    ]
    return Confusion(SimpleNamespace(pairs=iter, allowed=labels, labels=labels), pairs).scores().f1


if __name__ == "__main__":
    for shares, rate, cases in ROWS:
        draw = random.Random(0)
        truth = macro_f1(shares, rate, 100_000, draw).value
        found = [macro_f1(shares, rate, cases, draw) for _ in range(TRIALS)]
        covered = sum(each.low <= truth <= each.high for each in found) / TRIALS
        print(f"{len(shares)} classes, {cases} cases, macro F1 {truth:.2f}: covered in {covered:.1%}")
