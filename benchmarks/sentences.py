"""Short texts from public data sets, split by seed into a part to build on and a part to report."""

import json
import random
from pathlib import Path

from promptboard.core.text.words import sentences

SEED = 5
PARTS = ("build", "held-out")


def read(data: Path, name: str, part: str) -> list[str]:
    """In a seeded order. A review is split whole, and then gives its sentences of 8 to 40 characters."""
    lines = (data / name / "rows.jsonl").read_text("utf-8").splitlines()
    texts = list(dict.fromkeys(json.loads(line)["text"] for line in lines))
    random.Random(SEED).shuffle(texts)
    texts = texts[PARTS.index(part) :: 2]
    if name == "asap_zh":
        pieces = (each for text in texts for each in sentences(text.replace("\\n", "\n")))
        texts = list(dict.fromkeys(each for each in pieces if 8 <= len(each) <= 40))
        random.Random(SEED).shuffle(texts)
    return texts
