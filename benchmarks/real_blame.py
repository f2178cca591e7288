"""How often blame is right on a real model, against the truth from full runs.

    python benchmarks/real_blame.py DATA [en] [zh] [--model local:granite-350m]

DATA holds the folders clinc150 (Larson et al., 2019) and crosswoz_intent_zh (Zhu et al., 2020), each with a
rows.jsonl. In each trial one section gets a planted edit, and the other four are reworded. The prompts and
the edits are model-written. Where an edit does no harm, blame should name nothing.
"""

import argparse
import contextlib
import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from real_blame_prompts import LANGUAGES

from promptboard.stats.paired import Differences

CASES, MARGIN = 100, 0.05
SOURCE = """from typing import Literal

import promptboard as pb


@pb.prompt(model={model!r}, temperature=0)
def classify(message: str) -> Literal{labels!r}:
    {docstring!r}
"""


class Project:
    def __init__(self, language, data, model):
        self.language, self.model = language, model
        lines = (data / language.folder / "rows.jsonl").read_text("utf-8").splitlines()
        rows = [(row["text"], language.labels.get(row[language.key])) for row in map(json.loads, lines)]
        with Path("cases.csv").open("w", newline="", encoding="utf-8") as file:
            chosen = random.Random(0).sample([row for row in rows if row[1]], CASES)
            csv.writer(file).writerows([("message", "expected"), *chosen])

    def suite(self, texts):
        docstring = "\n\n".join(f"# {name}\n{text}" for name, text in texts.items())
        labels = list(dict.fromkeys(self.language.labels.values()))
        source = SOURCE.format(model=self.model, labels=labels, docstring=docstring)
        Path("app.py").write_text(source, "utf-8")
        return ["app.py:classify", "cases.csv"]

    def scores(self, texts):
        """Stored replies make a second run of one text free."""
        return [each["scores"]["accuracy"] for each in command("eval", *self.suite(texts))["trials"]]

    def effect(self, before, after):
        gaps = [new - old for old, new in zip(self.scores(before), self.scores(after), strict=True)]
        return Differences(gaps, final=True, early=1e-9)


def command(*words):
    done = subprocess.run([sys.executable, "-B", "-m", "promptboard", *words, "--json"], capture_output=True)
    if done.returncode == 2:
        raise SystemExit(done.stdout + done.stderr)
    return json.loads(done.stdout)


def trial(project, section, text):
    """A section is harmful if undoing it alone gains the margin, and clearly so if all the cases show it."""
    locked = project.language.locked
    today = project.language.reworded | {section: text}
    drop = project.effect(locked, today)
    project.suite(today)
    found = command("blame", "app.py:classify")
    effects = {
        name: project.effect(today | {name: locked[name]}, today) for name in {section, *found["sections"]}
    }
    harmful = {name for name, each in effects.items() if each.mean <= -MARGIN}
    if set(found["sections"]) - harmful or found["verdict"] in ("model", "other"):
        outcome = "wrong"
    elif found["verdict"] == "inconclusive":
        outcome = "undecided"
    elif found["verdict"] == "none":
        outcome = "right" if drop.mean > -MARGIN else "wrong"
    else:
        outcome = "right" if section in found["sections"] or not effects[section].below(0) else "wrong"
    shown = ", ".join(f"{name} {each.mean:+.2f}" for name, each in effects.items())
    print(
        f"  {section}: since the lock {drop.mean:+.2f}; {shown}; blame: {found['verdict']} "
        f"{found['sections']} in {found['calls']} calls: {outcome}",
        flush=True,
    )
    return outcome, found["calls"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("languages", nargs="*", default=list(LANGUAGES))
    parser.add_argument("--model", default="local:granite-350m")
    given = parser.parse_args()
    for name in given.languages:
        language, data = LANGUAGES[name], given.data.absolute()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            project = Project(language, data, given.model)
            run = command("eval", *project.suite(language.locked), "--gate", "accuracy=0.5", "--lock")
            print(f"{name}: locked at {run['metrics']['accuracy']['value']:.2f}", flush=True)
            outcomes, calls = zip(*(trial(project, *each) for each in language.planted), strict=True)
        print(f"{name}: {dict(Counter(outcomes))}, with a median of {statistics.median(calls):g} calls")
