"""The part of a data set that a method was built on, and the part that its figures come from."""

import json
import random
from collections.abc import Callable
from pathlib import Path

SEED = 16


def read_rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def split(rows: list[dict], key: Callable[[dict], str], share: float = 0.5) -> tuple[list[dict], list[dict]]:
    """The development rows, about ``share`` of all, and the held-out ones. Equal keys stay together."""
    groups: dict[str, list[dict]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    order = list(groups.values())
    random.Random(SEED).shuffle(order)
    development: list[dict] = []
    held_out: list[dict] = []
    for group in order:
        (development if len(development) + len(group) <= round(share * len(rows)) else held_out).extend(group)
    return development, held_out
