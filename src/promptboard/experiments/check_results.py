"""What differs from the lock, as ``check`` reports it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from promptboard.core.jsondata import plain
from promptboard.prompts.spec import Change


@dataclass(frozen=True)
class CheckedPrompt:
    """A locked prompt. It is stale if there are ``problems``; ``changes`` holds the diffs behind them."""

    name: str
    target: str
    passed: date
    due: date
    problems: Sequence[str]
    warnings: Sequence[str]
    changes: Sequence[Change]


@dataclass(frozen=True)
class Check:
    verdict: Literal["pass", "fail"]
    prompts: Sequence[CheckedPrompt]

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


Checked = CheckedPrompt  # Its name in 0.1.0.
