"""What differs from the lock, as ``check`` reports it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from promptboard.core.jsondata import plain


@dataclass(frozen=True)
class Change:
    """A difference from the locked prompt. ``diff`` holds lines that start with "+", "-" or " "."""

    name: str
    kind: Literal["section", "setting", "code"]
    how: Literal["edited", "added", "removed", "moved", "changed"]
    diff: Sequence[str] = ()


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
