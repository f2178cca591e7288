"""How often the rule for whole Chinese words loses a true hit, and how often it keeps a false one.

    python benchmarks/whole_words.py FOLDER [--half build|test] [--show]

FOLDER holds asap_zh, crosswoz_intent_zh and ocnli_zh, each a folder with rows.jsonl. The keywords are the
nouns, verbs and adjectives of those texts. Where a keyword's characters occur and the segmenter's words begin
and end with them, every rule finds it. The other places are disputed, and a sample of them is labelled in
whole_words.json: 1 if a reader who looks for that word would count the place. The labels are model-labelled.
--show prints the sample for labelling. The rule was fitted to the half "build".
"""

import argparse
import json
import random
from pathlib import Path
from typing import NamedTuple

from metrics import rows_of

from promptboard.core.text.phrases import places
from promptboard.core.text.segments import segments

FIELDS = {"asap_zh": ["text"], "crosswoz_intent_zh": ["text"], "ocnli_zh": ["premise", "claim"]}
SEED, SAMPLE = 16, 300
NAMES = "微信 花呗 抖音 美团 喜茶 快手 天猫 顺丰 钉钉 飞书 拼多多 小红书 饿了么 支付宝 高德 滴滴".split()  # noqa: SIM905


class Place(NamedTuple):
    text: str
    start: int
    word: str

    def __str__(self) -> str:
        end = self.start + len(self.word)
        shown = f"{self.text[max(self.start - 4, 0) : self.start]}[{self.word}]{self.text[end : end + 4]}"
        return " ".join(shown.split())


def halves(folder: Path) -> dict[str, list[str]]:
    texts = [
        "\n".join(row[field] for field in fields)
        for name, fields in FIELDS.items()
        for row in rows_of(folder, name)
    ]
    random.Random(SEED).shuffle(texts)
    return {"build": texts[::2], "test": texts[1::2]}


def occurrences(texts: list[str], keywords: set[str]) -> tuple[list[Place], list[Place]]:
    """Those that agree with the segmenter, and those that are disputed."""
    agreed, disputed = [], []
    for text in texts:
        edges = {0, *(each.end for each in segments(text))}
        for start in range(len(text)):
            for end in range(start + 2, min(start + 4, len(text)) + 1):
                if text[start:end] in keywords:
                    (agreed if {start, end} <= edges else disputed).append(
                        Place(text, start, text[start:end])
                    )
    return agreed, disputed


def sample(disputed: list[Place]) -> list[Place]:
    """One place for each word with its neighbouring characters, so that no common compound fills it."""
    distinct = {
        each.text[max(each.start - 1, 0) : each.start + len(each.word) + 1]: each for each in disputed
    }
    return random.Random(SEED).sample(list(distinct.values()), SAMPLE)


def with_names(texts: list[str]) -> list[Place]:
    """Each text with one of its nouns replaced by a brand's name, most of which the dictionary lacks."""
    chance, found = random.Random(SEED), []
    for text in texts:
        if nouns := [each for each in segments(text) if each.tag[0] == "n"]:
            noun, name = chance.choice(nouns), chance.choice(NAMES)
            found.append(Place(text[: noun.start] + name + text[noun.end :], noun.start, name))
    return found


def is_found(place: Place, lenient: bool = False) -> bool:
    return place.start in places(place.word, place.text, lenient=lenient)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["build", "test"], default="test")
    parser.add_argument("--show", action="store_true")
    given = parser.parse_args()
    texts = halves(given.folder)
    every = [each for half in texts.values() for text in half for each in segments(text)]
    agreed, disputed = occurrences(texts[given.half], {each.text for each in every if each.tag[0] in "nva"})
    chosen = sample(disputed)
    if given.show:
        print("\n".join(f"{number} {place}" for number, place in enumerate(chosen)))
        return
    labels = json.loads(Path(__file__).with_suffix(".json").read_text())[given.half]
    print(f"agreed places: {sum(map(is_found, agreed))} of {len(agreed)} found; {len(disputed)} are disputed")
    named = with_names(texts[given.half])
    print(f"names put in place of a noun: {sum(map(is_found, named))} of {len(named)} found")
    for label, title in (("1", "true hits"), ("0", "false hits")):
        own = [place for place, each in zip(chosen, labels, strict=True) if each == label]
        strict, lenient = (sum(is_found(each, lenient) for each in own) for lenient in (False, True))
        print(f"disputed {title}: {strict} of {len(own)} found, and {lenient} as forbidden words")


if __name__ == "__main__":
    main()
