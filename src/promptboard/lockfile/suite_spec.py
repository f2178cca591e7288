"""A suite as names and paths: what a command line gives, and what the lock stores."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from promptboard.core.commands import flag_words

PROMPT_FILES = (".md", ".markdown", ".txt")
# A module or an attribute may have such a name too, as in app.prompt.
_OTHER_PROMPT_FILES = (".json", ".yaml", ".yml", ".prompt", ".prompty")

_TEXT_CHECK = re.compile(r"(?i)\s*(not.)?(i?contains(.all|.any)?|equals|starts.with|(js.)?regex)\s*=")


@dataclass(frozen=True)
class SuiteSpec:
    """If ``target`` names a suite, the other fields add to that suite or override it."""

    target: str
    cases: str | None = None
    metrics: list[str] = field(default_factory=list)
    gates: dict[str, float] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    judge: str | None = None
    repeat: int | None = None
    template: bool | None = None
    recommended: bool | None = None
    self_judge: bool | None = None
    perturb: dict[str, Any] | None = None
    by_meaning: bool | None = None

    def merge(self, overrides: SuiteSpec) -> SuiteSpec:
        """This target, with all else that ``overrides`` sets."""
        values = {name: value for name, value in asdict(overrides).items() if value is not None}
        values |= {
            "target": self.target,
            "gates": self.gates | overrides.gates,
            "columns": self.columns | overrides.columns,
            "metrics": list(dict.fromkeys(self.metrics + overrides.metrics)),
        }
        return replace(self, **values)

    def rebase(self, start: Path, root: Path) -> SuiteSpec:
        """With its paths, which are relative to ``start``, made relative to ``root``."""

        def path(old: str) -> str:
            return Path(os.path.relpath(start / old, root)).as_posix()

        def target(old: str) -> str:
            if is_prompt_file(old, start):
                return path(old)
            place, name = split_target(old)
            # A module that lies in the folder is found by its file, wherever the command is run.
            if not place.endswith(".py") and (start / (file := f"{place.replace('.', '/')}.py")).is_file():
                place = file
            return f"{path(place) if place.endswith('.py') else place}:{name}".removesuffix(":")

        def metric(old: str) -> str:
            if file := metric_file(old, start):
                return f"{old.partition('=')[0]}={path(str(file))}"
            return target(old) if is_code(old) else old

        perturb = self.perturb
        if perturb and isinstance(perturb.get("synonyms"), str):
            perturb = perturb | {"synonyms": path(perturb["synonyms"])}
        return replace(
            self,
            target=target(self.target),
            cases=self.cases and path(self.cases),
            metrics=list(map(metric, self.metrics)),
            perturb=perturb,
        )


def is_prompt_file(target: str, folder: Path = Path()) -> bool:
    if not target.lower().endswith(_OTHER_PROMPT_FILES):
        return target.lower().endswith(PROMPT_FILES)
    if os.path.isfile(folder / target):  # noqa: PTH113
        return True
    return not split_target(target)[1] and not _is_in_package(target, folder)


def _is_in_package(target: str, folder: Path) -> bool:
    package, *_ = steps = target.split(".")
    if not all(step.isidentifier() for step in steps):
        return False
    found = PathFinder.find_spec(package, [str(folder.absolute())])
    with suppress(ValueError):
        found = found or find_spec(package)
    return bool(found and found.submodule_search_locations is not None)


def split_target(target: str) -> tuple[str, str]:
    """The file or module, and the name in it, which may be empty."""
    place, _, name = target.rpartition(":")
    if place and name.replace(".", "_").isidentifier():
        return place, name
    return target.removesuffix(":"), ""


def is_code(metric: str) -> bool:
    """Whether it names a function, as ``file.py:name`` does, and not a built-in metric."""
    return ":" in metric.partition("=")[0]


def metric_file(metric: object, folder: Path) -> Path | None:
    """The file that the setting of ``NAME=SETTING`` names."""
    # The setting of a check such as contains=README.md is text, even if a file has that name.
    if not isinstance(metric, str) or _TEXT_CHECK.match(metric):
        return None
    setting = metric.partition("=")[2].strip()
    return (folder / setting).absolute() if "." in setting and os.path.isfile(folder / setting) else None  # noqa: PTH113


def on_file(spec: SuiteSpec, cases: str) -> SuiteSpec:
    """Another file has its own columns, and the suite's gates and metrics are not about it."""
    return SuiteSpec(spec.target, cases, judge=spec.judge, template=spec.template)


def reading_flags(spec: SuiteSpec) -> list[str]:
    """The words of a command that say how its case file is read."""
    columns = [f"{name}={column}" for name, column in spec.columns.items()]
    return flag_words(column=columns, sheet=spec.sheet, encoding=spec.encoding)
