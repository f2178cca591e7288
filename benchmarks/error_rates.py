"""How often compare, blame and prune are wrong, and how many calls they take.

Each trial draws new cases and a scripted model, and calls the public functions on a real prompt file.
Of the cases, 80% pass 98% of the time, 12% pass 70% and 8% pass 15%. A fault makes some always fail,
except in the row where it is thinly spread.

    python benchmarks/error_rates.py --trials 1000 [--procedure]

With --procedure, scores come straight from the scripted model, and no request is built, stored or parsed.
Everything that decides is the same, and it is several times quicker. The rows for a function then run no
function: they are a prompt with nine edits, and count one call for a case.
"""

import argparse
import contextlib
import random
import statistics
import tempfile
from pathlib import Path

import three_prompts
from direct_trials import direct_trials, is_direct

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
        self.model.scores = lambda text, case: [self.is_right(text, case)]
        self.options = {"model": self.model, "store": "sqlite:///:memory:"}

    def plant(self, condition, points, *, exact=False):
        """With ``exact`` these very cases lose the points, and else the population that they come from."""
        share, size = points / TRUE_SCORE, len(self.cases)
        count = round(share * size) if exact else sum(self.random.random() < share for _ in range(size))
        self.faults.append((condition, set(self.random.sample(range(size), count))))
        self._failing.clear()

    def answer(self, request):
        self.model.requests.clear()
        return (
            RIGHT if self.is_right(request.messages[0].content, int(request.messages[-1].content)) else WRONG
        )

    def is_right(self, text, case):
        if self.shaky and self.shaky in text and self.random.random() < 0.15 / TRUE_SCORE:
            return False
        if text not in self._failing:
            self._failing[text] = set().union(*(cases for holds, cases in self.faults if holds(text)))
        return case not in self._failing[text] and self.random.random() < self.rates[case]


def prompt(edited=(), sections=SECTIONS):
    Path("prompt.md").write_text("".join(f"# {s}\n{s} {'new' if s in edited else 'old'}\n" for s in sections))
    return pb.load("prompt.md")


def lock(world, target="prompt.md", **options):
    """Through a gate at the cases' true score, trying until a run passes. So the locked scores are lucky."""
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(len(world.cases))))
    failing = set().union(*(cases for holds, cases in world.faults if holds("s0 old")))
    score = statistics.fmean(0 if case in failing else rate for case, rate in enumerate(world.rates))
    suite = pb.Suite(target, "cases.csv", gates={"accuracy": score})
    while pb.lock(suite, **(options or world.options)).verdict != "pass":
        pass


def comparing(seed, points, exact=False):
    world = World(seed, 500)
    world.plant(lambda text: "new" in text, points, exact=exact)
    return pb.compare(prompt(), prompt(["s0"]), world.cases, seed=seed, **world.options)


def comparing_with_lock(seed, points=0, *, exact=False, swapped=0, model=0, shaky=False):
    """With ``swapped``, each version loses that much on cases of its own, so neither is better."""
    world = World(seed, 500)
    world.plant(lambda text: "s0 old" in text, swapped)
    prompt()
    lock(world)
    prompt(["s0"])
    world.plant(lambda text: "s0 new" in text, points + swapped, exact=exact)
    world.plant(lambda text: True, model, exact=True)
    world.shaky = "s1 old" if shaky else None
    return pb.compare("prompt.md", seed=seed, **world.options)


def blaming(seed, guilty=0, together=False, model=0, spread=False, last=0.15, sections=SECTIONS):
    """Lock, and then edit every section. Each culprit costs 15 points, but for the ``last``."""
    world = World(seed, 200)
    prompt(sections=sections)
    lock(world)
    prompt(sections, sections)
    culprits = world.random.sample(sections, guilty)
    world.shaky = f"{culprits[0]} new" if spread else None
    for group in [] if spread else [culprits] if together else [[each] for each in culprits]:
        points = last if culprits[-1] in group else 0.15
        world.plant(lambda text, group=group: all(f"{e} new" in text for e in group), points, exact=True)
    world.plant(lambda text: True, model, exact=True)
    return pb.blame("prompt.md", seed=seed, **world.options), culprits


def blaming_a_function(seed, guilty):
    """As ``blaming``, with three sections in each of three prompts. A bad step spoils those after it."""
    if is_direct():  # The procedure sees only nine changes, and the three requests as one trial.
        return blaming(seed, guilty, sections=[*SECTIONS, "s8"])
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
    lock(world, three_prompts.pipeline, **options)
    write("new")
    return pb.blame(three_prompts.pipeline, seed=seed, **options), culprits


def comparing_three_metrics(seed, points):
    """The metrics' mistakes are independent, which is the hardest case. The last one loses the points."""
    worlds = [World(f"{seed} {n}", 500) for n in range(3)]
    worlds[-1].plant(lambda text: "new" in text, points)
    model = ScriptedModel(lambda request: " ".join(each.answer(request).text for each in worlds))
    model.scores = lambda text, case: [each.is_right(text, case) for each in worlds]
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
    return {
        "exactly those": sorted(found.sections) == sorted(culprits),
        "an innocent one": bool({*found.sections} - {*culprits}),
        "calls": found.calls,
    }


def unfounded(found):
    return {"better or worse": found.verdict in ("better", "worse"), "same": found.verdict == "same"}


def dropped(found):
    covers = found.difference.low <= -0.2 <= found.difference.high
    return {"worse": found.verdict == "worse", "calls": found.calls, "interval covers it": covers}


ROWS = {
    "compare, no change": lambda seed: unfounded(comparing(seed, 0)),
    "compare, 20-point drop": lambda seed: dropped(comparing(seed, 0.2, exact=True)),
    "compare, drop as large as the margin": lambda seed: {"same": comparing(seed, 0.05).verdict == "same"},
    "lock, 20-point drop": lambda seed: dropped(comparing_with_lock(seed, 0.2, exact=True)),
    "lock, no change": lambda seed: unfounded(comparing_with_lock(seed)),
    "lock, drop as large as the margin": lambda seed: {
        "same": comparing_with_lock(seed, 0.05).verdict == "same"
    },
    "lock, other mistakes but as many": lambda seed: unfounded(comparing_with_lock(seed, swapped=0.1)),
    "lock, the model fails some cases": lambda seed: unfounded(comparing_with_lock(seed, model=0.15)),
    "lock, the model is less sure of all": lambda seed: unfounded(comparing_with_lock(seed, shaky=True)),
    "lock, other mistakes and the model": lambda seed: unfounded(
        comparing_with_lock(seed, swapped=0.1, model=0.15)
    ),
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
    "blame, two sections, one of 10 points": lambda seed: named(*blaming(seed, 2, last=0.1)),
    "blame, two only together": lambda seed: named(*blaming(seed, 2, together=True)),
    "blame, one section, thinly spread": lambda seed: named(*blaming(seed, 1, spread=True)),
    "blame, one section and the model": lambda seed: (
        named(*(both := blaming(seed, 1, model=0.15)))
        | {"the model too": bool(both[0].drift and both[0].drift.high < 0)}
    ),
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


def measure(row, trials, first_seed=0, procedure=False):
    """Each figure's share of the trials; for calls, the median."""
    mode = direct_trials() if procedure else contextlib.nullcontext()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), mode:
        results = [ROWS[row](seed) for seed in range(first_seed, first_seed + trials)]
    summary = {"calls": statistics.median}
    return {
        name: summary.get(name, statistics.fmean)([each[name] for each in results]) for name in results[0]
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--procedure", action="store_true")
    parser.add_argument("rows", nargs="*", help="only the rows whose names start with one of these")
    arguments = parser.parse_args()
    for row in ROWS:
        if row.startswith(tuple(arguments.rows) or ""):
            figures = measure(row, arguments.trials, arguments.first_seed, arguments.procedure).items()
            shown = [
                f"{name} {value:g}" if name == "calls" else f"{name} {value:.1%}" for name, value in figures
            ]
            print(f"{row}: {', '.join(shown)}", flush=True)
