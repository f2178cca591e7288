"""What differs from the lock, as ``check`` reports it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from promptboard.core.jsondata import plain
from promptboard.prompts.spec import Change

CheckVerdict = Literal["pass", "fail", "inconclusive"]
_WORST_FIRST: tuple[CheckVerdict, ...] = ("fail", "inconclusive", "pass")


def worst_verdict(verdicts: Iterable[CheckVerdict]) -> CheckVerdict:
    return min(verdicts, key=_WORST_FIRST.index, default="pass")


@dataclass(frozen=True)
class CheckedPrompt:
    """A locked prompt. It is stale if there are ``problems``; ``changes`` holds the diffs behind them.

    ``method`` is how it was checked, ``replayed`` counts the cases that a replay ran, and ``unverified``
    says what could not be checked.
    """

    name: str
    target: str
    passed: date
    due: date
    problems: Sequence[str]
    warnings: Sequence[str]
    changes: Sequence[Change]
    method: Literal["definition", "replay", "source"] = "definition"
    replayed: int = 0
    unverified: Sequence[str] = ()

    @property
    def verdict(self) -> CheckVerdict:
        return "fail" if self.problems else "inconclusive" if self.unverified else "pass"


@dataclass(frozen=True)
class Check:
    verdict: CheckVerdict
    prompts: Sequence[CheckedPrompt]

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


Checked = CheckedPrompt  # Its name in 0.1.0.
