"""How often compare, blame and prune are wrong, and how many calls they take.

Each trial draws new cases and a scripted model, and calls the public functions on a real prompt file.
Of the cases, 80% pass 98% of the time, 12% pass 70% and 8% pass 15%. A fault makes some always fail,
except in the row where it is thinly spread.

    python benchmarks/error_rates.py --trials 1000
"""

import argparse
import contextlib
import random
import statistics
import tempfile
from pathlib import Path

import three_prompts

import promptboard as pb
from promptboard.core.messages import Reply
from promptboard.testing import ScriptedModel

RATES, SHARES = [0.98, 0.70, 0.15], [80, 12, 8]
TRUE_SCORE = sum(rate * share for rate, share in zip(RATES, SHARES, strict=True)) / 100
SECTIONS = [f"s{number}" for number in range(8)]
RIGHT, WRONG = Reply("yes", cost=0.0), Reply("no", cost=0.0)


class World:
    """Cases, and a model that fails on a fault's cases while that fault's condition holds."""

    def __init__(self, seed, size):
        self.random = random.Random(seed)
        self.rates = self.random.choices(RATES, SHARES, k=size)
        self.cases = [{"input": str(number), "expected": "yes"} for number in range(size)]
        self.faults, self._failing, self.shaky = [], {}, None
        self.model = ScriptedModel(self.answer)
        self.options = {"model": self.model, "store": "sqlite:///:memory:"}

    def plant(self, condition, points, *, exact=False):
        """With ``exact`` these very cases lose the points, and else the population that they come from."""
        share, size = points / TRUE_SCORE, len(self.cases)
        count = round(share * size) if exact else sum(self.random.random() < share for _ in range(size))
        self.faults.append((condition, set(self.random.sample(range(size), count))))
        self._failing.clear()

    def answer(self, request):
        self.model.requests.clear()
        text, case = request.messages[0].content, int(request.messages[-1].content)
        if self.shaky and self.shaky in text and self.random.random() < 0.15 / TRUE_SCORE:
            return WRONG
        if text not in self._failing:
            self._failing[text] = set().union(*(cases for holds, cases in self.faults if holds(text)))
        return RIGHT if case not in self._failing[text] and self.random.random() < self.rates[case] else WRONG


def prompt(edited=(), name="prompt.md"):
    Path(name).write_text("".join(f"# {s}\n{s} {'new' if s in edited else 'old'}\n" for s in SECTIONS))
    return pb.load(name)


def comparing(seed, points, exact=False):
    world = World(seed, 500)
    world.plant(lambda text: "new" in text, points, exact=exact)
    return pb.compare(prompt(), prompt(["s0"]), world.cases, seed=seed, **world.options)


def blaming(seed, guilty=0, together=False, model=0, spread=False):
    """Lock through a gate at the cases' true score, trying until a run passes, then edit every section."""
    world = World(seed, 200)
    prompt()
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(200)))
    suite = pb.Suite("prompt.md", "cases.csv", gates={"accuracy": statistics.fmean(world.rates)})
    while pb.lock(suite, **world.options).verdict != "pass":
        pass
    prompt(SECTIONS)
    culprits = sorted(world.random.sample(SECTIONS, guilty))
    world.shaky = f"{culprits[0]} new" if spread else None
    for group in [] if spread else [culprits] if together else [[each] for each in culprits]:
        world.plant(lambda text, group=group: all(f"{each} new" in text for each in group), 0.15, exact=True)
    world.plant(lambda text: True, model, exact=True)
    return pb.blame("prompt.md", seed=seed, **world.options), culprits


def blaming_a_function(seed, guilty):
    """As ``blaming``, with three sections in each of three prompts. A bad step spoils those after it."""
    world, names = World(seed, 200), [f"{each}:s{n}" for each in three_prompts.PROMPTS for n in range(3)]
    culprits = world.random.sample(names, guilty)
    broken = set(world.random.sample(range(200), round(0.15 / TRUE_SCORE * 200)))

    def write(age):
        for each in three_prompts.PROMPTS:
            Path(f"{each}.md").write_text("".join(f"# s{n}\n{each}:s{n} {age}\n" for n in range(3)))

    def server(system, user):
        _, case, _, earlier = user.split()
        if earlier == "no" or (int(case) in broken and any(f"{each} new" in system for each in culprits)):
            return "no"
        return "yes" if "decide" not in system or world.random.random() < world.rates[int(case)] else "no"

    three_prompts.server, options = server, {"store": world.options["store"], "concurrency": 1}
    write("old")
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(200)))
    suite = pb.Suite(three_prompts.pipeline, "cases.csv", gates={"accuracy": statistics.fmean(world.rates)})
    while pb.lock(suite, **options).verdict != "pass":
        pass
    write("new")
    return pb.blame(three_prompts.pipeline, seed=seed, **options), culprits


def comparing_three_metrics(seed, points):
    """The metrics' mistakes are independent, which is the hardest case. The last one loses the points."""
    worlds = [World(f"{seed} {n}", 500) for n in range(3)]
    worlds[-1].plant(lambda text: "new" in text, points)
    model = ScriptedModel(lambda request: " ".join(each.answer(request).text for each in worlds))
    metrics = [pb.Metric(lambda output, n=n: output.split()[n] == "yes", name=f"m{n}") for n in range(3)]
    cases = [{"input": str(number)} for number in range(500)]
    suite = pb.Suite(prompt(), cases, metrics=metrics, gates={f"m{n}": 0.8 for n in range(3)})
    return pb.compare(suite, prompt(["s0"]), seed=seed, **worlds[0].options | {"model": model}).verdict


def pruning(seed):
    """Section s0 is useless, s1 is worth exactly the margin, and each other one is worth 30 points."""
    world = World(seed, 500)
    for name in SECTIONS[1:]:
        world.plant(lambda text, name=name: name not in text, 0.05 if name == "s1" else 0.3)
    return pb.prune(prompt(), world.cases, seed=seed, **world.options)


def covering(seed, size, repeat):
    world = World(seed, size)
    score = pb.Suite(prompt(), world.cases, repeat=repeat).run(**world.options).metrics["accuracy"]
    return {"covers the truth": score.low <= TRUE_SCORE <= score.high}


def named(found, culprits):
    return {"exactly those": sorted(found.sections) == culprits, "calls": found.calls}


ROWS = {
    "compare, no change": lambda seed: {
        "better or worse": (found := comparing(seed, 0)).verdict in ("better", "worse"),
        "same": found.verdict == "same",
    },
    "compare, 20-point drop": lambda seed: {
        "worse": (found := comparing(seed, 0.2, exact=True)).verdict == "worse",
        "calls": found.calls,
        "interval covers it": found.difference.low <= -0.2 <= found.difference.high,
    },
    "compare, drop as large as the margin": lambda seed: {"same": comparing(seed, 0.05).verdict == "same"},
    "three metrics, no change": lambda seed: {
        "better or worse": (verdict := comparing_three_metrics(seed, 0)) in ("better", "worse"),
        "same": verdict == "same",
    },
    "three metrics, one drops by the margin": lambda seed: {
        "same or better": comparing_three_metrics(seed, 0.05) in ("same", "better")
    },
    "function, one section": lambda seed: named(*blaming_a_function(seed, 1)),
    "function, harmless edits": lambda seed: {
        "accuses": blaming_a_function(seed, 0)[0].verdict in ("sections", "model", "other")
    },
    "blame, one section": lambda seed: named(*blaming(seed, 1)),
    "blame, two sections": lambda seed: named(*blaming(seed, 2)),
    "blame, two only together": lambda seed: named(*blaming(seed, 2, together=True)),
    "blame, one section, thinly spread": lambda seed: named(*blaming(seed, 1, spread=True)),
    "blame, one section and the model": lambda seed: named(*blaming(seed, 1, model=0.15)),
    "blame, harmless edits": lambda seed: {
        "accuses": (found := blaming(seed)[0]).verdict in ("sections", "model", "other"),
        "none": found.verdict == "none",
    },
    "blame, the model": lambda seed: {
        "model": (found := blaming(seed, model=0.15)[0]).verdict == "model",
        "a section": bool(found.sections),
    },
    "prune": lambda seed: {
        "useless shown unnecessary": (found := pruning(seed)).sections[0].status == "unnecessary",
        "useless proposed": "s0" in found.remove,
        "one worth the margin proposed": "s1" in found.remove,
        "calls": found.calls,
    },
    **{
        f"interval, {size} cases, {repeat} repeats": lambda seed, shape=(size, repeat): covering(seed, *shape)
        for size in (20, 60, 500)
        for repeat in (1, 3)
    },
}


def measure(row, trials, first_seed=0):
    """Each figure's share of the trials; for calls, the median."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        results = [ROWS[row](seed) for seed in range(first_seed, first_seed + trials)]
    summary = {"calls": statistics.median}
    return {
        name: summary.get(name, statistics.fmean)([each[name] for each in results]) for name in results[0]
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("rows", nargs="*", help="only the rows whose names start with one of these")
    arguments = parser.parse_args()
    for row in ROWS:
        if row.startswith(tuple(arguments.rows) or ""):
            figures = measure(row, arguments.trials, arguments.first_seed).items()
            shown = [
                f"{name} {value:g}" if name == "calls" else f"{name} {value:.1%}" for name, value in figures
            ]
            print(f"{row}: {', '.join(shown)}", flush=True)
