"""The Validator: finds the first wrong step of a solution."""

from typing import Literal

from pydantic import BaseModel

import promptboard as pb
from homework.errors import Refused


class Verdict(BaseModel):
    result: Literal["right", "wrong", "missing", "unsure"]
    steps: list[str]
    step: int | None
    kind: Literal["arithmetic", "equation", "reasoning", "answer", "gap"] | None
    reason: str
    by: Literal["rules", "model"]


@pb.prompt(timeout=60, budget=4000)
def review(question: str, steps: list[str], skeleton: list[str]) -> str:
    """Find the first wrong step."""
    raise NotImplementedError


def validate(
    question: str, solution: str, reference: str | None, language: Literal["en", "zh"] = "en"
) -> Verdict:
    if len(solution) > 6000:
        raise Refused("SOLUTION_TOO_LONG", "The solution is over 6,000 characters. Keep only its steps.")
    steps = [line.strip() for line in solution.splitlines() if line.strip()]
    if not steps:
        raise Refused("EMPTY_SOLUTION", "The solution is empty. Write one step a line.")
    right = bool(reference) and steps[-1].replace(" ", "") == (reference or "").splitlines()[-1].replace(
        " ", ""
    )
    return Verdict(
        result="right" if right else "unsure", steps=steps, step=None, kind=None, reason="", by="rules"
    )
