"""Short simulations of how often a verdict is wrong."""

import hashlib
from pathlib import Path

import pytest
from error_rates import measure

import promptboard as pb
from tests.support.experiments import failing, prompt


@pytest.mark.slow
def test_edits_that_only_reshuffle_a_fixed_models_mistakes_are_seldom_accused():
    def rule(text, n):
        return n % 3 == 0 and hashlib.sha256(f"{text} {n}".encode()).digest()[0] < 128

    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(120)))
    verdicts = []
    for trial in range(20):
        prompt(f"# A\n{trial}\n# B\nb")
        pb.lock(pb.Suite("p.md", "cases.csv", gates={"accuracy": 0.5}), model=failing(rule))
        prompt(f"# A\n{trial} edited\n# B\nb edited")
        verdicts.append(pb.blame("p.md", model=failing(rule)).verdict)
    assert verdicts.count("sections") <= 2 and "model" not in verdicts


def slow(*row):
    return pytest.param(*row, marks=pytest.mark.slow)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "trials", "least", "most"),
    [
        slow("compare, no change", 20, {}, {"better or worse": 0.1}),
        ("compare, 20-point drop", 20, {"worse": 1}, {"calls": 170}),
        slow("lock, 20-point drop", 20, {"worse": 1}, {"calls": 100}),
        slow("lock, the model is less sure of all", 10, {}, {"better or worse": 0.1}),
        slow("blame, one section", 20, {"exactly those": 0.9}, {"calls": 300}),
        slow("blame, one section, thinly spread", 6, {"exactly those": 0.6}, {}),
        slow("blame, harmless edits", 20, {}, {"accuses": 0.1}),
        slow("blame, the model", 20, {"model": 0.8}, {"a section": 0.05}),
        slow("function, one section", 4, {"exactly those": 1}, {}),
        slow("prune", 8, {"useless shown unnecessary": 0.6}, {"one worth the margin proposed": 0.15}),
        ("interval, 20 cases, 3 repeats", 100, {"covers the truth": 0.9}, {}),
    ],
)
def test_small_simulation_keeps_the_error_rates(row, trials, least, most):
    figures = measure(row, trials)
    assert all(figures[name] >= bound for name, bound in least.items()), figures
    assert all(figures[name] <= bound for name, bound in most.items()), figures
