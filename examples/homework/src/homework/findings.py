"""What the rules can find, and how each finding is worded."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

Language = Literal["en", "zh"]
Result = Literal["right", "wrong", "missing", "unsure"]
Kind = Literal["arithmetic", "equation", "reasoning", "answer", "gap"]
Detail = Literal["form", "unfinished", "working"]  # of an answer, and of a gap


class Wording(BaseModel):
    result: Result
    kind: Kind | None = None
    detail: Detail | None = None
    en: str
    zh: str


FINDINGS = {
    name: Wording(**fields)
    for name, fields in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


@dataclass(frozen=True)
class Finding:
    name: str
    step: int | None = None
    or_earlier: bool = False  # a step before it couldn't be checked

    @property
    def result(self) -> Result:
        return FINDINGS[self.name].result

    @property
    def kind(self) -> Kind | None:
        return FINDINGS[self.name].kind

    @property
    def detail(self) -> Detail | None:
        return FINDINGS[self.name].detail

    def reason(self, language: Language) -> str:
        wording = FINDINGS[self.name]
        return wording.zh if language == "zh" else wording.en
