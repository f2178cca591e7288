"""The tasks, and their rows. Every optimizer gets the same instruction, labels and rows.

The part "build" is for developing the search. The part "published" shares no row with it.
"""

import json
import random
from pathlib import Path
from typing import NamedTuple

UNSEEN = 200
TOPICS = {
    "build": ["auto_and_commute", "home", "meta", "small_talk", "utility"],
    "published": ["banking", "credit_cards", "kitchen_and_dining", "travel", "work"],
}
SHORT_LABELS = {
    "banking": "banking",
    "travel": "travel",
    "kitchen_and_dining": "food",
    "auto_and_commute": "car",
    "work": "work",
}


class Task(NamedTuple):
    """An optimizer gets the rows in ``given``, and its result is scored on those in ``unseen``."""

    instruction: str
    labels: list[str]
    given: list[dict[str, str]]
    unseen: list[dict[str, str]]


def crosswoz(data: Path, part: str) -> Task:
    rows = _read(data / "crosswoz_intent_zh")
    # The turns of one dialogue name the same places, so they stay together.
    dialogues = sorted({row["dialogue"] for row in rows})
    random.Random(0).shuffle(dialogues)
    rows.sort(key=lambda row: dialogues.index(row["dialogue"]))
    start, end, unseen = (0, 320, 100) if part == "build" else (320, len(rows), UNSEEN)
    earlier = {row["dialogue"] for row in rows[:start]}
    own = [row for row in rows[start:end] if row["dialogue"] not in earlier]
    scored = {row["dialogue"] for row in own[:unseen]}
    given = [row for row in own if row["dialogue"] not in scored]
    labels = sorted({row["label"] for row in rows})
    return Task("判断用户这句话的意图。", labels, _cases(given, "label"), _cases(own[:unseen], "label"))


def clinc(data: Path, part: str) -> Task:
    return _topics(data, {each: each for each in TOPICS[part]})


def clinc_short_labels(data: Path, part: str) -> Task:
    """The model starts well here, so examples can do harm. It has one part, with one topic of "build"."""
    return _topics(data, SHORT_LABELS)


TASKS = {"crosswoz": crosswoz, "clinc": clinc, "clinc-short": clinc_short_labels}


def _topics(data: Path, labels: dict[str, str]) -> Task:
    rows = [row for row in _read(data / "clinc150") if row["domain"] in labels]
    random.Random(0).shuffle(rows)
    cases = _cases([row | {"topic": labels[row["domain"]]} for row in rows], "topic")
    instruction = "Classify each query to a voice assistant by its topic."
    return Task(instruction, list(labels.values()), cases[UNSEEN:], cases[:UNSEEN])


def _read(folder: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in (folder / "rows.jsonl").read_text("utf-8").splitlines()]


def _cases(rows: list[dict[str, str]], label: str) -> list[dict[str, str]]:
    return [{"message": row["text"], "expected": row[label]} for row in rows]
