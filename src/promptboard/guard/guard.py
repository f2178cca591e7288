from __future__ import annotations
from dataclasses import KW_ONLY, dataclass
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

@dataclass(frozen=True)
class Flag:
    source: str
    rule: str
    action: str

@dataclass(frozen=True)
class Guard:
    action: Literal["flag", "redact", "reject"] = "flag"
    _: KW_ONLY
    max_length: int = 20_000
    rules: str | Path | Sequence[str | Path] = ()

    @property
    def fingerprint(self) -> str:
        return f"{self.action}:{self.max_length}"

    def inspect(self, text: str, source: str, *, limit: bool = False) -> tuple[str, list[Flag]]:
        return text, []
