"""How many of promptfoo's example suites import whole, and whether both tools then agree.

    python benchmarks/promptfoo_import.py EXAMPLES PROMPTFOO

A suite is eligible if it is a `promptfooconfig*.yaml`, `.yml` or `.json` under EXAMPLES, it names providers, none of
them matches NOT_CHAT, and it is not a red-team generator without tests. 30 are drawn with seed 0.

A suite is whole if `promptboard import` exits with 0, which means that every prompt, provider, setting, variable, test
and assertion was carried over, and the command that it prints then runs with no error and no unscored check.
"""

from __future__ import annotations

import random
import re
from pathlib import Path
from typing import Any

import yaml

NOT_CHAT = re.compile(
    r"^(exec|python|golang|package|file|https?|wss?|websocket|webhook|browser|echo|sequence|promptfoo|voyage|fal)\b"
    r"|\.(js|cjs|mjs|ts|py|go)(:\w+)?$"
    r"|:(embeddings?|image|assistant|moderation|completion|feature-extraction|sentence-similarity"
    r"|text-classification|token-classification)(:|$)"
)


def provider_ids(entry: Any, folder: Path) -> list[str]:
    if isinstance(entry, list):
        return [name for each in entry for name in provider_ids(each, folder)]
    if isinstance(entry, dict):
        return provider_ids(entry.get("id") or next(iter(entry)), folder)
    if re.fullmatch(r"file://.*\.(ya?ml|json)", str(entry)):
        return provider_ids(yaml.safe_load((folder / entry.removeprefix("file://")).read_bytes()), folder)
    return [str(entry)]


def is_eligible(path: Path) -> bool:
    config = yaml.safe_load(path.read_bytes())
    providers = config.get("providers") or config.get("targets")
    if not providers or ("redteam" in config and not config.get("tests")):
        return False
    return not any(NOT_CHAT.search(name) for name in provider_ids(providers, path.parent))


def draw(examples: Path) -> tuple[list[Path], list[Path]]:
    """The 30 drawn suites, and the other eligible ones."""
    found = [each for each in examples.rglob("promptfooconfig*") if each.suffix in (".yaml", ".yml", ".json")]
    eligible = [each for each in sorted(found) if is_eligible(each)]
    drawn = sorted(random.Random(0).sample(eligible, 30))
    return drawn, [each for each in eligible if each not in drawn]
