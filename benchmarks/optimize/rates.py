"""How often optimize is wrong, how often it finds a gain, and how many calls it takes.

    python benchmarks/optimize/rates.py [--trials 300] [--first-seed 0] [ROW ...]

Each trial draws new cases and a scripted model, and calls pb.optimize on a real prompt file of 20 sections
that may be removed. Of the cases, 80% pass 98% of the time, 12% pass 70% and 8% pass 15%. A harmful section
makes a random share of the cases always fail. In the steady rows, a case that passes once always passes.
"""

import argparse
import contextlib
import random
import statistics
import tempfile
from pathlib import Path

import promptboard as pb
from promptboard.testing import Reply, ScriptedModel

RATES, SHARES = [0.98, 0.70, 0.15], [80, 12, 8]
TRUE_SCORE = sum(rate * share for rate, share in zip(RATES, SHARES, strict=True)) / 100
SECTIONS = [f"s{number}" for number in range(20)]
RIGHT, WRONG = Reply("yes", cost=0.0), Reply("no", cost=0.0)


def optimized(seed, size, points, *, steady=False, goal="score"):
    """The result, and the section that costs these points. With the goal of tokens, it adds them."""
    draw = random.Random(seed)
    rates = draw.choices(RATES, SHARES, k=size)
    rates = [float(draw.random() < each) for each in rates] if steady else rates
    special = draw.choice(SECTIONS)
    affected = {case for case in range(size) if draw.random() < points / TRUE_SCORE}

    def answer(request):
        model.requests.clear()
        text, case = request.messages[0].content, int(request.messages[-1].content)
        fails = case in affected and (f"# {special}\n" in text) == (goal == "score")
        return RIGHT if not fails and draw.random() < rates[case] else WRONG

    model = ScriptedModel(answer)
    Path("prompt.md").write_text("Answer.\n\n" + "".join(f"# {each}\nA rule.\n\n" for each in SECTIONS))
    cases = [{"input": str(number), "expected": "yes"} for number in range(size)]
    options = {"model": model, "store": "sqlite:///:memory:"}
    return pb.optimize("prompt.md", cases, goal=goal, seed=seed, **options), special


def gaining(seed, size, points, **world):
    found, harmful = optimized(seed, size, points, **world)
    tested = [each.name for each in (*found.changes, *found.rejected)]
    figures = {"better": found.verdict == "better", "calls": found.calls}
    if points:
        figures["found"] = found.verdict == "better" and harmful in tested
        figures["and nothing else"] = found.verdict == "better" and tested == [harmful]
    # With no candidate there is no interval, and such a trial is not counted.
    if tested:
        truth = points if harmful in tested else 0
        figures["interval covers it"] = found.difference.low <= truth <= found.difference.high
    return figures


def shortening(seed, size, points, **world):
    found, needed = optimized(seed, size, points, goal="tokens", **world)
    removed = [each.name for each in found.changes]
    return {
        "cheaper": found.verdict == "cheaper",
        "without the needed one": needed in removed,
        "calls": found.calls,
    }


ROWS = {
    "no change helps, 600 cases": lambda seed: gaining(seed, 600, 0),
    "no change helps, 60 cases": lambda seed: gaining(seed, 60, 0),
    "one gains 10 points, 600 cases": lambda seed: gaining(seed, 600, 0.1),
    "one gains 10 points, 300 cases": lambda seed: gaining(seed, 300, 0.1),
    "steady, one gains 10 points, 300 cases": lambda seed: gaining(seed, 300, 0.1, steady=True),
    "tokens, one is worth the margin, 600 cases": lambda seed: shortening(seed, 600, 0.05),
    "steady, tokens, one is worth the margin, 600 cases": lambda seed: shortening(
        seed, 600, 0.05, steady=True
    ),
}


def measure(row, trials, first_seed=0):
    """Each figure's values, over the trials that have it."""
    figures = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for seed in range(first_seed, first_seed + trials):
            for name, value in ROWS[row](seed).items():
                figures.setdefault(name, []).append(value)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("rows", nargs="*", help="only the rows whose names start with one of these")
    given = parser.parse_args()
    for row in (each for each in ROWS if each.startswith(tuple(given.rows) or "")):
        shown = [
            f"calls {statistics.median(each):g}" if name == "calls" else f"{name} {sum(each)} of {len(each)}"
            for name, each in measure(row, given.trials, given.first_seed).items()
        ]
        print(f"{row}: {', '.join(shown)}", flush=True)
