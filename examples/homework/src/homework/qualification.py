"""A model's word counts only once it has marked a few known solutions correctly.

A weak model calls wrong work right, or right work wrong, where the rules would have said "I can't tell".
"""

import os
import threading
from pathlib import Path

from ruamel.yaml import YAML

from homework import reviewer, rules

CASES = Path(__file__).with_name("cases") / "review.yaml"
MAX_UNSURE = 3  # or not restated faithfully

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
        verdict, is_right = answer.output.result, case["expected.result"] == "right"
        claims = reviewer.claims_of(answer.output, [step.partition("] ")[2] for step in case["steps"]])
        unsure += verdict == "unsure" or None in claims
        is_misjudged = verdict != "unsure" and (verdict == "right") != is_right
        is_misread = is_right and rules.false_sum([claim for claim in claims if claim])
        if unsure > MAX_UNSURE or is_misjudged or is_misread:
            return False
    return True
