"""What the rules look at."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from promptboard.contracts.history import History
from promptboard.errors import UsageError
from promptboard.evals.adaptability import Tried
from promptboard.evals.baseline import Baseline
from promptboard.evals.metrics.builtin import recommended_gate
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.passing import Bars
from promptboard.evals.results import Run, Trial

if TYPE_CHECKING:
    from promptboard.evals.suite import Suite

# Rules read an even sample of so many replies.
_SAMPLE = 2000

Command = Literal["compare", "prune", "variants"]


class Rule(NamedTuple):
    """``evidence`` gives nothing where the rule doesn't hold. ``metric`` should move when it is fixed."""

    name: str
    evidence: Callable[[Facts], str | None]
    cause: str
    fix: str
    command: Command
    metric: str = ""


@dataclass(frozen=True)
class Facts:
    run: Run
    suite: Suite
    bars: Bars
    tried: Sequence[Tried]
    baseline: Baseline | None

    def value(self, metric: str) -> float | None:
        return self.run.metrics[metric].value if metric in self.run.metrics else None

    def is_low(self, metric: str) -> bool:
        return (value := self.value(metric)) is not None and value < (recommended_gate(metric) or 0.9)

    def is_high(self, metric: str) -> bool:
        return self.value(metric) is not None and not self.is_low(metric)

    @cached_property
    def replies(self) -> list[tuple[Trial, str]]:
        """Answered trials, each with its output as text. A case comes with all its repeats."""
        step, repeat = len(self.run.trials) // _SAMPLE + 1, self.run.repeat
        chosen = (each for at, each in enumerate(self.run.trials) if at // repeat % step == 0)
        return [(each, text_of(each.output)) for each in chosen if each.status == "ok"]

    def asked(self, metric: str, trial: Trial) -> list[str]:
        """The items that a metric such as ``keywords`` looks for in a case."""
        scorer = next((each for each in self.suite.prepared.scorers if each.name == metric), None)
        found = scorer and scorer.builtin.asks(trial.case)
        return list(found) if isinstance(found, list | tuple) else []

    def history(self, trial: Trial) -> History:
        return trial.case.inputs.get(self.suite.prepared.target.inputs.history) or History()

    def command(self, kind: Command, metric: str) -> str:
        target, cases, flags = self._spelled
        if metric in self.run.metrics and not any(each.partition("=")[0] == metric for each in flags):
            flags = ["--metric", metric, *flags]
        if kind == "variants":
            write = shlex.join(["promptboard", "perturb", target, *cases, "-o", "variants.jsonl"])
            return f"{write} && {shlex.join(['promptboard', 'compare', target, 'EDITED', 'variants.jsonl'])}"
        if kind == "compare" and not self.baseline:
            cases = ["EDITED", *cases]
        return shlex.join(["promptboard", kind, target, *cases, *flags])

    @cached_property
    def _spelled(self) -> tuple[str, list[str], list[str]]:
        from promptboard.evals.recipe import recipe_of

        try:
            recipe = (vars(self.suite).get("_recipe") or recipe_of(self.suite)).moved(Path.cwd(), Path.cwd())
        except UsageError:
            return "TARGET", ["CASES"], []
        flags = [("--metric", each) for each in recipe.metrics]
        flags += [("--column", f"{name}={column}") for name, column in recipe.columns.items()]
        flags += [
            (f"--{name}", value)
            for name in ("sheet", "encoding", "judge")
            if (value := getattr(recipe, name))
        ]
        if len(self.run.model.split(", ")) == 1 and (prompt := self.suite.prepared.target.prompt):
            flags += [("--model", self.run.model)] * (
                self.run.model not in [each.name for each in prompt._models]
            )
        return (
            recipe.target,
            [recipe.cases] if recipe.cases else [],
            [word for pair in flags for word in pair],
        )


def listed(items: Iterable[str], limit: int = 5, quote: str = '"') -> str:
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return ", ".join(f"{quote}{each[:80]}{quote}" for each in distinct[:limit]) + more


def ids(trials: Iterable[Trial]) -> str:
    return listed((each.case.id for each in trials), 3, "")
