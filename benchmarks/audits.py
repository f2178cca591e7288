"""How often an audit fails an unchanged prompt, and how often one that lost 10 points.

Each trial draws new cases, locks one run of them that passed its gate, and gives the audit's own decision
procedure fresh scores. An audit fails on drift or on a failed gate. No model is called.

    python benchmarks/audits.py --trials 1000
"""

import argparse
import random
from dataclasses import dataclass
from statistics import fmean

from promptboard.evals.aggregators import Aggregator
from promptboard.experiments.arms import ScoreArm
from promptboard.experiments.experiment import Experiment
from promptboard.monitoring.drift import LockedScore, score_changes

# Each kind of model: a case's chances of being right, and the share of the cases that has each.
MODELS = {
    "mostly deterministic": {1.0: 0.82, 0.0: 0.08, 0.7: 0.1},
    "mixed": {0.98: 0.8, 0.7: 0.12, 0.15: 0.08},
    "every case 0.9": {0.9: 1.0},
    "every case 0.85": {0.85: 1.0},
    "every case 0.7": {0.7: 1.0},
}


@dataclass(frozen=True)
class Regime:
    """The gate lies ``slack`` under the true score. The loss is in the metric at ``losing``."""

    model: str
    slack: float = 0.05
    repeat: int = 1
    metrics: int = 1
    losing: int = 0
    critical: int = 0
    cases: int = 200


def locked_score(name, scores, gate, repeat):
    metric = name.partition("@")[0]
    experiment = Experiment(Aggregator(metric), [(case,) for case in scores])
    locked = ScoreArm({metric: {case: [score] for case, score in scores.items()}})
    return LockedScore(name, experiment, locked, {name: gate}, repeat)


def trial(regime, rng, loss=0.0, *, spread=False):
    """Did it fail, and how often did it ask a case? A loss breaks some cases, or is spread over all."""
    kinds, names = MODELS[regime.model], [str(each) for each in range(regime.cases)]
    true = sum(rate * share for rate, share in kinds.items())
    gate, asked, mix = true - regime.slack, [], (list(kinds), list(kinds.values()))

    def draw(rate):
        return [float(rng.random() < rate) for _ in range(regime.repeat)]

    def lock(tagged):
        rates, locked = {}, {}
        while not locked or fmean(locked.values()) < gate - 1e-9:
            rates = dict(zip(names, rng.choices(*mix, k=len(names)), strict=True))
            locked = {name: sum(draw(rate)) / regime.repeat for name, rate in rates.items()}
            for name in names[:tagged]:
                while locked[name] < 1:
                    [rates[name]] = rng.choices(*mix)
                    locked[name] = fmean(draw(rates[name]))
        return rates, locked

    rates, scores = {}, []
    for metric in map(str, range(regime.metrics)):
        rates[metric], locked = lock(regime.critical)
        scores.append(locked_score(metric, locked, gate, regime.repeat))
    if tagged := names[: regime.critical]:
        scores.append(locked_score("0@c", dict.fromkeys(tagged, 1.0), 1, regime.repeat))
    losing = rates[str(regime.losing)]
    left = loss * regime.cases
    if spread:
        kept = 1 - left / sum(losing.values())
        losing |= {name: rate * kept for name, rate in losing.items()}
    for name in rng.sample(names, len(names)) if loss and not spread else ():
        taken = min(losing[name], left)
        losing[name], left = losing[name] - taken, left - taken

    today = {metric: {name: [] for name in names} for metric in rates}

    def ask(cases):
        asked.append(len(cases))
        for metric, own in rates.items():
            for name in filter(cases.__contains__, names):
                today[metric][name] += draw(own[name])

    moves = score_changes(scores, ScoreArm(today), ask)
    failed = any(each.status == "fell" or each.failed_gates for each in moves)
    return failed, sum(asked) * regime.repeat / regime.cases


def measured(regime, trials, loss=0.0, *, spread=False, seed=0):
    """The share of audits that fail, and the mean number of calls for a case."""
    rng = random.Random(f"{seed} {regime} {loss} {spread}")
    failed, calls = zip(*(trial(regime, rng, loss, spread=spread) for _ in range(trials)), strict=True)
    return fmean(failed), fmean(calls)


REGIMES = {
    "Mostly deterministic": Regime("mostly deterministic"),
    "Mixed": Regime("mixed"),
    "Every case 0.9": Regime("every case 0.9"),
    "Every case 0.85": Regime("every case 0.85"),
    "Every case 0.9, gate at 0.9": Regime("every case 0.9", slack=0),
    "Every case 0.85, gate at 0.85": Regime("every case 0.85", slack=0),
    "Every case 0.85, 4 metrics, loss in the leading one": Regime("every case 0.85", metrics=4),
    "Mostly deterministic, 4 metrics, loss in another": Regime("mostly deterministic", metrics=4, losing=3),
    "Mostly deterministic, 10 cases gated at 1": Regime("mostly deterministic", critical=10),
    "Mixed, 10 cases gated at 1": Regime("mixed", critical=10),
    "The same, locked with `--repeat 3`": Regime("mixed", critical=10, repeat=3),
    "Every case 0.7": Regime("every case 0.7"),
    "Every case 0.7, `--repeat 3`": Regime("every case 0.7", repeat=3),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="unchanged; half as many for each loss")
    trials = parser.parse_args().trials
    print("| Model and lock | Unchanged fails | Calls a case | Some cases break | All get worse |")
    print("|---|---|---|---|---|")
    for title, regime in REGIMES.items():
        alarms, calls = measured(regime, trials)
        caught = [f"{measured(regime, trials // 2, 0.1, spread=each)[0]:.1%}" for each in (False, True)]
        print(f"| {title} | {alarms:.1%} | {calls:.1f} | {' | '.join(caught)} |", flush=True)
