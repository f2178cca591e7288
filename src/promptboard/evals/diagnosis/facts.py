"""What the rules look at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from promptboard.core.commands import command_line, flag_words
from promptboard.core.jsondata import plain
from promptboard.core.text.listing import listed
from promptboard.core.text.words import EXAMPLES_TITLE
from promptboard.evals.adaptability import VariantResult
from promptboard.evals.baseline import Baseline
from promptboard.evals.diagnosis.examples import possible_examples
from promptboard.evals.diagnosis.instructions import EXAMPLE_LINE, Instruction, instructions
from promptboard.evals.metrics.builtin import full_name, traits_of
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.plan import Plan
from promptboard.evals.results import Run, Trial
from promptboard.evals.thresholds import Thresholds, meets
from promptboard.lockfile.suite_spec import SuiteSpec, reading_flags
from promptboard.prompts.contracts.history import History
from promptboard.runtime.prompt import models_of

# Rules read an even sample of so many replies.
_SAMPLE = 2000

Command = Literal["compare", "prune", "variants", "models"]


class Rule(NamedTuple):
    """``evidence`` gives nothing where the rule doesn't hold. ``metric`` should move when it is fixed.

    ``cause`` states only what was observed. A guess at the reason goes in ``fix``, which is shown as
    something to try.
    """

    name: str
    evidence: Callable[[Facts], str | None]
    cause: str
    fix: str
    command: Command
    metric: str = ""


@dataclass(frozen=True)
class Facts:
    run: Run
    plan: Plan
    thresholds: Thresholds
    variants: Sequence[VariantResult]
    baseline: Baseline | None

    def value(self, metric: str) -> float | None:
        return self.run.metrics[metric].value if metric in self.run.metrics else None

    def is_low(self, metric: str) -> bool:
        """Whether it is worse than its gate, or than the recommended one."""
        if (value := self.value(metric)) is None:
            return False
        lower = self.run.metrics[metric].lower_is_better
        gates = [each.threshold for each in self.run.gates if each.name == metric]
        usual = traits_of(metric).gate or (0.1 if lower else 0.9)
        return not all(meets(value, each, lower) for each in (usual, *gates))

    def is_high(self, metric: str) -> bool:
        return self.value(metric) is not None and not self.is_low(metric)

    @cached_property
    def sample(self) -> list[Trial]:
        """A case comes with all its repeats, and a conversation as its turns."""
        step, repeat = len(self.run.trials) // _SAMPLE + 1, self.run.repeat
        return [
            part for at, each in enumerate(self.run.trials) if at // repeat % step == 0 for part in each.parts
        ]

    @cached_property
    def replies(self) -> list[tuple[Trial, str]]:
        """The sample's answered trials, each with its output as text."""
        return [(each, text_of(each.output)) for each in self.sample if each.status == "ok"]

    @cached_property
    def prompt_text(self) -> str:
        return "\n".join(text for _, text in self.run.sections)

    @cached_property
    def instructions(self) -> list[Instruction]:
        return list(instructions(self.run.sections))

    def last_input(self, trial: Trial) -> str:
        """Its inputs as text, without the earlier turns."""
        chat = self.plan.target.inputs.history
        return text_of(plain({name: value for name, value in trial.case.inputs.items() if name != chat}))

    def asked(self, metric: str, trial: Trial) -> list[str]:
        """The items that a metric such as ``keywords`` looks for in a case."""
        scorer = next((each for each in self.plan.scorers if each.name == metric), None)
        found = scorer and scorer.builtin.asks(trial.case)
        return list(found) if isinstance(found, list | tuple) else []

    def history(self, trial: Trial) -> History:
        return trial.case.inputs.get(self.plan.target.inputs.history) or History()

    @cached_property
    def examples(self) -> dict[str, str]:
        """The sections that may hold examples."""
        return {
            name: text
            for name, text in self.run.sections
            if EXAMPLES_TITLE.search(name) or EXAMPLE_LINE.search(text) or possible_examples(text)
        }

    def command(self, kind: Command, metric: str) -> str:
        spec = self._spec
        target, cases = spec.target, [spec.cases] if spec.cases else []
        reading = reading_flags(spec)
        loading = flag_words(no_template=spec.template is False)
        # The first metric decides.
        metrics = sorted(spec.metrics, key=lambda each: _name(each) != metric)
        if metric in self.run.metrics and metric not in map(_name, metrics):
            metrics.insert(0, metric)
        scoring = flag_words(
            metric=metrics, judge=spec.judge, self_judge=spec.self_judge, by_meaning=spec.by_meaning
        )
        if (
            kind == "models"
            and (locked := self.baseline and self.baseline.entry)
            and locked.model not in ("", self.run.model)
        ):
            models = [locked.model, self.run.model]
        else:
            models = self._given_model
        scoring += [*loading, *flag_words(model=models)]
        if kind == "variants":
            names = {"kinds": "kind", "inputs": "input"}
            varying = flag_words(
                **{names.get(name, name): each for name, each in (spec.perturb or {}).items()}
            )
            if {"writer", "paraphraser"} & (spec.perturb or {}).keys():
                varying += flag_words(judge=spec.judge)
            write = command_line(
                "perturb", target, *cases, *reading, *loading, *varying, "-o", "variants.jsonl"
            )
            return f"{write} && {command_line('compare', target, 'EDITED', 'variants.jsonl', *scoring)}"
        sides = [target, "EDITED"] if kind == "compare" and not self.baseline else [target]
        return command_line("prune" if kind == "prune" else "compare", *sides, *cases, *reading, *scoring)

    @cached_property
    def _given_model(self) -> list[str]:
        """The run's model, unless the prompt names it."""
        prompt, model = self.plan.target.prompt, self.run.model
        own = not prompt or ", " in model or model in [each.name for each in models_of(prompt)]
        return [] if own else [model]

    @cached_property
    def _spec(self) -> SuiteSpec:
        return self.plan.find_spec() or SuiteSpec("TARGET", "CASES")


def _name(choice: str) -> str:
    return full_name(choice.partition("=")[0])


def ids(trials: Iterable[Trial]) -> str:
    return listed((each.case.id for each in trials), 3, "")
