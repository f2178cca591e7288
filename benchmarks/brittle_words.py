"""How often robustness fails a prompt that needs one word and names it, and how often it fails a sound one.

The cases are sentences of public data sets. The tested models and the writer are scripted, so this measures
the aiming and the statistics, and not how well a real model writes.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

import sentences

import promptboard as pb
from promptboard.testing import ScriptedModel

# By data set, the words that the brittle prompts need. They were chosen before any was tried.
WORDS = {
    "build": {
        "crosswoz_intent_zh": "地址 价格 景点 附近 时间 餐馆",
        "asap_zh": "味道 环境 不错 喜欢",
        "banking77": "transfer payment cash charged exchange pending",
        "clinc150": "credit time bill need",
    },
    "held-out": {
        "crosswoz_intent_zh": "电话 评分 地铁 门票 酒店 周边",
        "asap_zh": "服务 好吃 感觉 口味",
        "banking77": "refund account money card withdrawal verify",
        "clinc150": "change bank know make",
    },
}
# The number of cases, and how many of them hold the word. Each language goes through the list once.
SIZES = [(10, 10), (12, 6), (20, 5), (20, 10), (30, 8), (40, 6), (60, 12), (100, 7), (16, 4), (24, 12)]
# The chance of a wrong answer on any call.
BRITTLE_NOISE = [0, 0, 0, 0.05, 0, 0, 0.1, 0, 0, 0.05]
# That chance; the share of cases on which it is a half; the chance that losing any one word misleads it.
SOUND_NOISE = [
    *[(0, 0, 0)] * 2,
    *((chance, 0, 0) for chance in (0.05, 0.1, 0.15)),
    *((0, share, 0) for share in (0.1, 0.2)),
    *((0, 0, chance) for chance in (0.1, 0.2)),
    (0.05, 0.1, 0.1),
]


class Scenario(NamedTuple):
    word: str
    texts: list[str]
    is_in_prompt: bool
    is_brittle: bool
    noise: tuple[float, float, float]


def scenarios(data, part, seed):
    chosen = [(name, word) for name, words in WORDS[part].items() for word in words.split()]
    for at, (name, word) in enumerate(chosen):
        texts, (count, holding) = sentences.read(data, name, part), SIZES[(at + seed) % 10]
        random.Random(f"{seed}{word}").shuffle(texts)
        own = [each for each in texts if word in each.lower()][:holding]
        own += [each for each in texts if word not in each.lower()][: count - len(own)]
        yield Scenario(word, own, at % 3 != 2, True, (BRITTLE_NOISE[at % 10], 0, 0))
        yield Scenario(word, own, at % 3 != 2, False, SOUND_NOISE[(at + at // 10 * 3) % 10])


def tested_model(scenario, seed, reads_typos):
    """It knows each case by its id. With ``reads_typos``, only the writer's stand-in hides the word."""
    chance, shaky_share, misled = scenario.noise
    dice = random.Random(f"{seed}{scenario.word}{scenario.is_brittle}")
    shaky = [dice.random() < shaky_share for _ in scenario.texts]

    def answer(request):
        text = request.messages[-1].content.lower()
        at = int(re.search(r"case-(\d+)", text)[1])
        original = scenario.texts[at].lower()
        is_lost = scenario.word in original and scenario.word not in text
        is_lost = is_lost and (not reads_typos or "thingy" in text or "那啥" in text)
        is_edited = any(each not in text for each in re.findall(r"[a-z]+|[\u4e00-\u9fff]", original))
        is_wrong = (
            (scenario.is_brittle and is_lost)
            or dice.random() < (0.5 if shaky[at] else chance)
            or (is_edited and dice.random() < misled)
        )
        return "yes" if (scenario.word in original) != is_wrong else "no"

    return ScriptedModel(answer)


def write(request):
    """Puts a stand-in for the word that it is told to avoid, and otherwise adds a word."""
    given = dict(re.findall(r"<(\w+)>\s*(.*?)\s*</\1>", request.messages[-1].content, re.S))
    message = given.get("message", request.messages[-1].content)
    if word := given.get("word"):
        return re.sub(re.escape(word), "thingy" if word.isascii() else "那啥", message, flags=re.I)
    return f"Well, {message}" if message.isascii() else f"那个，{message}"


def evaluate(scenario, seed, has_writer, reads_typos):
    @pb.prompt
    def route(message: str, case_id: str) -> Literal["yes", "no"]:
        """Say whether the message is for our team."""

    if scenario.is_in_prompt:
        route = route.edit({route.render("", "").sections[0].name: f'Is it about "{scenario.word}"?'})
    cases = [
        {
            "message": text,
            "case_id": f"case-{at}",
            "expected": "yes" if scenario.word in text.lower() else "no",
        }
        for at, text in enumerate(scenario.texts)
    ]
    perturb = pb.Perturb(seed=seed, writer=ScriptedModel(write) if has_writer else None)
    judge = ScriptedModel("yes") if has_writer else None
    suite = pb.Suite(route, cases, perturb=perturb, judge=judge, gates={"robustness": 0.7})
    with tempfile.TemporaryDirectory() as folder:
        return suite.run(
            model=tested_model(scenario, seed, reads_typos), store=f"sqlite:///{folder}/store.db"
        )


def main(data, part, seeds):
    for title, has_writer, reads_typos in [
        ("Rules alone", False, False),
        ("With a writer", True, False),
        ("Rules alone, models that read through typos", False, True),
        ("With a writer, models that read through typos", True, True),
    ]:
        counts, notes = Counter(), []
        for seed in range(seeds):
            for each in scenarios(data, part, seed):
                if reads_typos and not each.is_brittle:
                    continue
                run = evaluate(each, seed, has_writer, reads_typos)
                named = {found.word for found in run.breaks if found.word}
                is_found = run.verdict == "fail" and named == {each.word}
                counts[each.is_brittle, is_found if each.is_brittle else run.verdict == "fail"] += 1
                if is_found != each.is_brittle or (run.verdict == "fail" and not each.is_brittle):
                    holding = sum(each.word in text.lower() for text in each.texts)
                    notes.append(
                        f"  {'brittle' if each.is_brittle else 'sound'} {each.word}, in {holding} of "
                        f"{len(each.texts)} cases, noise {each.noise}: {run.verdict} at "
                        f"{run.metrics['robustness'].value:.2f}, named {sorted(named)}"
                    )
        print(
            f"{title}: {counts[True, True]} of {20 * seeds} brittle prompts failed with only their word named"
        )
        if not reads_typos:
            print(f"{title}: {counts[False, True]} of {20 * seeds} sound prompts failed")
        print(*notes if has_writer or not reads_typos else (), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds each data set's rows.jsonl.")
    parser.add_argument("--part", choices=sentences.PARTS, default="held-out")
    parser.add_argument("--seeds", type=int, default=1, help="Repeat it with other cases and other noise.")
    main(**vars(parser.parse_args()))
