"""A model's word counts only once it has marked a few known solutions correctly.

A weak model calls wrong work right, or right work wrong, where the rules would have said "I can't tell".
"""

import os
import threading
from pathlib import Path

from ruamel.yaml import YAML

from homework import reviewer

CASES = Path(__file__).with_name("cases") / "review.yaml"
MAX_UNSURE = 2

_results: dict[str, bool] = {}  # by the model's name
_running = threading.Lock()


def result() -> bool | None:
    """None until the model has answered the cases."""
    return _results.get(os.environ.get("PROMPTBOARD_MODEL", ""))


def qualifies() -> bool:
    """Sets the cases, unless that is done or under way. A model that doesn't answer is tried again later."""
    if result() is None and _running.acquire(blocking=False):
        try:
            if (passed := _examine()) is not None:
                _results[os.environ["PROMPTBOARD_MODEL"]] = passed
        finally:
            _running.release()
    return bool(result())


def _examine() -> bool | None:
    unsure = 0
    for case in YAML(typ="safe").load(CASES):
        answer = reviewer.review.run(case["question"], case["steps"], [], case["language"], case["reference"])
        if answer.degraded == "fallback" and not answer.usage.output_tokens:
            return None
        unsure += answer.output.result == "unsure"
        is_mistaken = (answer.output.result == "right") != (case["expected.result"] == "right")
        if unsure > MAX_UNSURE or (is_mistaken and answer.output.result != "unsure"):
            return False
    return True
