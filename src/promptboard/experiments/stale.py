"""The results of one command on every locked prompt that has changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from promptboard.evals.results import Run
from promptboard.experiments.check_results import CheckVerdict, worst_verdict
from promptboard.experiments.results import Blame

_VERDICTS: dict[str, CheckVerdict] = {"pass": "pass", "none": "pass", "inconclusive": "inconclusive"}


@dataclass(frozen=True)
class StaleResult:
    """``error`` says why there is no result."""

    target: str
    result: Run | Blame | None
    error: str = ""

    @property
    def verdict(self) -> CheckVerdict:
        return _VERDICTS.get(self.result.verdict, "fail") if self.result else "inconclusive"


@dataclass(frozen=True)
class StaleResults:
    command: Literal["eval", "lock", "blame"]
    prompts: Sequence[StaleResult]
    name = "stale"

    @property
    def verdict(self) -> CheckVerdict:
        return worst_verdict(each.verdict for each in self.prompts)

    def to_json(self) -> dict[str, Any]:
        prompts = []
        for each in self.prompts:
            data: dict[str, Any] = (
                each.result.to_json() if each.result else {"verdict": each.verdict, "error": each.error}
            )
            if self.command == "lock":
                data["locked"] = each.verdict == "pass"
            prompts.append({"target": each.target, **data})
        calls = sum(each.result.calls for each in self.prompts if each.result)
        return {"verdict": self.verdict, "calls": calls, "prompts": prompts}
