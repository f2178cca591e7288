"""How often each rule of lint and of the diagnosis is wrong, on the examples in advice_examples.

    python benchmarks/advice.py [--part held-out|build] [--show] [RULE ...]

Work on a rule with --part build --show, and leave the failures of the held-out part unread. The exit code is
1 if a rule is over the limit: more than a tenth of its healthy examples are flagged, or more than a tenth of
its findings are false.

An example is a prompt (lint), a prompt and one reply, or a run. A run has these keys, and each list is
repeated over the cases:

    prompt, model, temperature   what is evaluated
    lang                         zh is needed only if the example has no Chinese text
    cases, repeat                12 and 1 by default
    inputs, replies              a number stands for so many sentences; there is a reply for each repeat
    history, turns               earlier messages, or a number of earlier exchanges
    scores                       metrics with given scores, as a judge or an embedding model would give
    locked                       what was different when the suite was locked
    any other key                a column

In a text, <<3>> is three sentences (12 English words or 20 Chinese characters each). <<list>> is a list.
"""

import argparse
import contextlib
import json
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ruamel.yaml import YAML

import promptboard as pb
from promptboard.evals.metrics.metric import Builtin
from promptboard.testing import ScriptedModel

FOLDER = Path(__file__).resolve().parent / "advice_examples"
LIMIT = 0.1
PARTS = ("held-out", "build")
SETTINGS = {"prompt", "temperature", "model", "lang", "cases", "repeat", "inputs", "replies", "turns"}
SETTINGS |= {"scores", "locked"}
SENTENCES = {
    "en": [
        "Our shop opened in a small town and has grown since then.",
        "People come from all over the country to taste the new teas.",
        "The staff are proud of the range and like to describe it.",
        "Most of the leaves are picked by hand in the early spring.",
    ],
    "zh": [
        "我们的小店多年以前在一个南方的小镇开业。",
        "许多顾客从全国各地赶来品尝这里的新品种。",
        "店员们对产品十分自豪也喜欢介绍它的产地。",
        "大部分叶子都是在早春时节由人工采摘而成。",
    ],
}
SHELF = {"en": "- Shelf {0} holds tea number {0}.", "zh": "- 第{0}层货架放的是{0}号茶叶。"}


class Result(NamedTuple):
    healthy: int
    faulty: int
    false_alarms: list
    misses: list

    @property
    def is_over_limit(self):
        findings = len(self.false_alarms) + self.faulty - len(self.misses)
        return len(self.false_alarms) > LIMIT * min(self.healthy, findings)


def examples(part):
    """Each rule's healthy and faulty examples, from all the files of a part."""
    found = {}
    for path in sorted((FOLDER / part.replace("-", "_")).glob("*.yaml")):
        for rule, sets in YAML(typ="safe").load(path).items():
            for kind, items in sets.items():
                found.setdefault(rule, {"healthy": [], "faulty": []})[kind] += items
    return found


def language_of(example):
    named = example.get("lang") if isinstance(example, dict) else None
    return named or ("zh" if re.search("[\u4e00-\u9fff]", json.dumps(example, ensure_ascii=False)) else "en")


def written_out(text, language):
    def expand(match):
        if match[1] == "list":
            return "\n".join(map(SHELF[language].format, range(30)))
        return (" " if language == "en" else "").join(islice(cycle(SENTENCES[language]), int(match[1])))

    return re.sub(r"<<(\d+|list)>>", expand, f"<<{text}>>" if isinstance(text, int) else text)


def nth(values, index):
    return values[index % len(values)] if isinstance(values, list) else values


@pb.prompt
def chat(message: str, history: pb.History | None = None) -> str:
    """Answer the customer."""


def target_of(example):
    target = chat
    if "prompt" in example:
        Path("prompt.md").write_text(example["prompt"], "utf-8")
        target = pb.load("prompt.md")
    return target.replace(temperature=example["temperature"]) if "temperature" in example else target


def cases_of(example, language):
    for index in range(example.get("cases", 12)):
        case = {name: nth(values, index) for name, values in example.items() if name not in SETTINGS}
        text = written_out(nth(example.get("inputs", "?"), index), language)
        case |= {"id": str(index), "input" if "prompt" in example else "message": f"{text} ref{index:03}"}
        if "turns" in example:
            case["history"] = SENTENCES[language][:2] * nth(example["turns"], index)
        yield case


def metric_with(name, scores):
    def score(output, case):
        return nth(scores, int(case.id))

    if name in ("keywords", "steps"):
        return replace(getattr(pb.metrics, name)(), function=score)
    return Builtin(score, name=name)


def suite_and_model(example, language):
    repeat, asked = example.get("repeat", 1), Counter()

    def answer(request):
        index = int(re.findall(r"ref(\d{3})", request.messages[-1].content)[-1])
        asked[index] += 1
        return written_out(nth(example.get("replies", 2), index * repeat + asked[index] - 1), language)

    metrics = [metric_with(*each) for each in example.get("scores", {"answered": 1}).items()]
    made = pb.Suite(target_of(example), list(cases_of(example, language)), metrics=metrics, repeat=repeat)
    return made, ScriptedModel(answer, name=example.get("model", "scripted"))


def lock(example, language):
    suite, model = suite_and_model(example, language)
    # The lock names a suite by a module in the working folder that holds it.
    module = sys.modules["locked"] = ModuleType("locked")
    module.__file__ = str(Path("locked.py").resolve())
    module.suite = replace(suite, gates=dict.fromkeys(example["scores"], 0))
    assert pb.lock(module.suite, model=model).verdict == "pass"


def rules_that_fire(example):
    language = language_of(example)
    if isinstance(example, str):
        Path("prompt.md").write_text(written_out(example, language), "utf-8")
        return {each.rule for each in pb.lint("prompt.md").findings}
    if isinstance(example, list):
        example = {"prompt": example[0], "replies": example[1], "cases": 1}
    Path("promptboard.lock").unlink(missing_ok=True)
    if "locked" in example:
        example = {"prompt": "Answer."} | example
        lock(
            {name: each for name, each in example.items() if name != "temperature"} | example["locked"],
            language,
        )
    made, model = suite_and_model(example, language)
    return {each.rule for each in made.run(model=model).findings}


def measure(rule, sets):
    """It writes files in the working folder."""
    healthy, faulty = sets["healthy"], sets["faulty"]
    return Result(
        len(healthy),
        len(faulty),
        [each for each in healthy if rule in rules_that_fire(each)],
        [each for each in faulty if rule not in rules_that_fire(each)],
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules", nargs="*", metavar="RULE")
    parser.add_argument("--part", choices=PARTS, default=PARTS[0])
    parser.add_argument("--show", action="store_true", help="print the examples that a rule gets wrong")
    options = parser.parse_args()
    sets, over = examples(options.part), False
    if unknown := set(options.rules) - sets.keys():
        parser.error(f"no examples for {', '.join(sorted(unknown))}. The rules are: {', '.join(sets)}")
    print("| Rule | False alarms | Misses |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for rule in options.rules or sets:
            result = measure(rule, sets[rule])
            alarms, misses = len(result.false_alarms), len(result.misses)
            note = " over the limit" if result.is_over_limit else ""
            print(f"| `{rule}` | {alarms} of {result.healthy} | {misses} of {result.faulty} |{note}")
            over |= result.is_over_limit
            for kind in ("false_alarms", "misses") if options.show else ():
                for each in getattr(result, kind):
                    print(f"    {kind}: {json.dumps(each, ensure_ascii=False)}")
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
