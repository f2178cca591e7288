"""What the rules look at."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from promptboard.core.text.listing import listed
from promptboard.core.text.words import EXAMPLES_TITLE
from promptboard.errors import UsageError
from promptboard.evals.adaptability import Tried
from promptboard.evals.baseline import Baseline
from promptboard.evals.metrics.builtin import full_name, recommended_gate
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Run, Trial
from promptboard.evals.thresholds import Bars
from promptboard.prompts.contracts.history import History
from promptboard.runtime.prompt import models_of

if TYPE_CHECKING:
    from promptboard.evals.spec import SuiteSpec
    from promptboard.evals.suite import Suite

# Rules read an even sample of so many replies.
_SAMPLE = 2000

Command = Literal["compare", "prune", "variants", "models"]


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
        scorer = next((each for each in self.suite._prepared.scorers if each.name == metric), None)
        found = scorer and scorer.builtin.asks(trial.case)
        return list(found) if isinstance(found, list | tuple) else []

    def history(self, trial: Trial) -> History:
        return trial.case.inputs.get(self.suite._prepared.target.inputs.history) or History()

    @cached_property
    def examples(self) -> dict[str, str]:
        """The sections that hold examples."""
        return {name: text for name, text in self.run.sections if EXAMPLES_TITLE.search(name)}

    def command(self, kind: Command, metric: str) -> str:
        recipe = self._recipe
        target, cases = recipe.target, [recipe.cases] if recipe.cases else []
        reading = _flags(
            column=[f"{name}={column}" for name, column in recipe.columns.items()],
            sheet=recipe.sheet,
            encoding=recipe.encoding,
        )
        loading = _flags(no_template=recipe.template is False)
        # The first metric decides.
        metrics = sorted(recipe.metrics, key=lambda each: _name(each) != metric)
        if metric in self.run.metrics and metric not in map(_name, metrics):
            metrics.insert(0, metric)
        scoring = _flags(metric=metrics, judge=recipe.judge, self_judge=recipe.self_judge)
        if kind == "models" and (locked := self.baseline) and locked.model not in ("", self.run.model):
            models = [locked.model, self.run.model]
        else:
            models = self._given_model
        scoring += [*loading, *_flags(model=models)]
        if kind == "variants":
            names = {"kinds": "kind", "inputs": "input"}
            varying = _flags(**{names.get(name, name): each for name, each in (recipe.perturb or {}).items()})
            write = _line("perturb", target, *cases, *reading, *loading, *varying, "-o", "variants.jsonl")
            return f"{write} && {_line('compare', target, 'EDITED', 'variants.jsonl', *scoring)}"
        sides = [target, "EDITED"] if kind == "compare" and not self.baseline else [target]
        return _line("prune" if kind == "prune" else "compare", *sides, *cases, *reading, *scoring)

    @cached_property
    def _given_model(self) -> list[str]:
        """The run's model, unless the prompt names it."""
        prompt, model = self.suite._prepared.target.prompt, self.run.model
        own = not prompt or ", " in model or model in [each.name for each in models_of(prompt)]
        return [] if own else [model]

    @cached_property
    def _recipe(self) -> SuiteSpec:
        from promptboard.evals.spec import SuiteSpec, recipe_of

        try:
            return (vars(self.suite).get("_recipe") or recipe_of(self.suite)).moved(Path.cwd(), Path.cwd())
        except UsageError:
            return SuiteSpec("TARGET", "CASES")


def _name(choice: str) -> str:
    return full_name(choice.partition("=")[0])


def _flags(**values: object) -> list[str]:
    words = []
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value] if value else []:
            words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return words


def _line(*words: str) -> str:
    return shlex.join(["promptboard", *words])


def ids(trials: Iterable[Trial]) -> str:
    return listed((each.case.id for each in trials), 3, "")
