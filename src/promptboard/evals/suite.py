"""A target with its cases, metrics and gates."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from promptboard.core.concurrency import run_sync
from promptboard.core.messages import Usage
from promptboard.core.paths import beside, calling_folder
from promptboard.datasets.case import VARIANT_COLUMNS, metric_for
from promptboard.datasets.loader import CaseSet, load_cases
from promptboard.errors import CasesError, ConfigError, UsageError
from promptboard.evals.gates import Gate, gates_for
from promptboard.evals.metrics.builtin import ACROSS, MetricChoice, metric_of, scorers_for, with_file
from promptboard.evals.metrics.metric import Builtin, Scorer
from promptboard.evals.stand_ins import StandIns
from promptboard.models.model import ModelChoice, chain_of, default_chain
from promptboard.prompts.template import single_brace_names
from promptboard.runtime.define import load
from promptboard.runtime.prompt import compiled_of, models_of
from promptboard.runtime.scope import current_scope
from promptboard.runtime.target import Target

if TYPE_CHECKING:
    from promptboard.datasets.perturbations import Perturb
    from promptboard.evals.results import Run, Trial
    from promptboard.evals.runner import Runner, RunOptions, Subject

MAX_REPEAT = 1000


@dataclass(frozen=True)
class Estimate:
    """What a run would send, apart from stored replies, second tries and judges. None is unknown."""

    cases: int
    calls: int | None
    usage: Usage | None
    cost: float | None


@dataclass(frozen=True)
class Prepared:
    """A suite with its cases read and everything checked."""

    target: Target
    cases: CaseSet
    scorers: list[Scorer]
    gates: list[Gate]
    warnings: list[str]
    # The metrics that are found across the trials of a case, and a digest of every metric.
    across: list[Scorer]
    digests: dict[str, str]
    perturb: Perturb | None


@dataclass(frozen=True)
class Suite:
    """``target`` is a prompt, a prompt file or any callable; ``cases`` is a file or a list of dicts.

    A relative path is looked for beside the file that makes the suite, then in the working folder.
    ``metrics`` add to those that the columns choose. ``gates`` maps ``metric`` or ``metric@tag`` to a
    threshold. ``columns`` maps a parameter, or a name such as ``expected``, to the column that holds it.
    ``judge`` answers the prompts that metrics call. Tools are not run, except harmless ones and
    ``real_tools``. ``stand_ins`` maps a tool, or a section that a function writes, to what it gives instead:
    a value, or a function that takes some of its arguments and ``case``. ``recommended`` adds the
    recommended gates, ``perturb`` also asks variants of each case, and ``self_judge`` lets the judge be of
    the tested model's family.
    """

    target: Callable[..., Any] | str | os.PathLike[str]
    cases: str | os.PathLike[str] | Iterable[Mapping[str, Any]] = field(repr=False)
    _: KW_ONLY
    metrics: Sequence[MetricChoice] = ()
    gates: Mapping[str, float] = field(default_factory=dict)
    repeat: int = 1
    judge: ModelChoice | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    stand_ins: Mapping[str, Any] = field(default_factory=dict)
    real_tools: Sequence[str] = ()
    recommended: bool = False
    perturb: bool | Perturb = False
    self_judge: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.repeat, int) or not 1 <= self.repeat <= MAX_REPEAT:
            raise UsageError(f"The number of repeats must be from 1 to {MAX_REPEAT}.")
        if not isinstance(self.gates, Mapping) or not isinstance(self.metrics, list | tuple):
            raise UsageError('A suite takes metrics=[...] as a list and gates={"accuracy": 0.9} as a dict.')
        if (
            not isinstance(self.stand_ins, Mapping)
            or isinstance(self.real_tools, str | bool)
            or not all(isinstance(each, str) for each in (*self.stand_ins, *self.real_tools))
        ):
            raise UsageError(
                'A suite takes tools by name: stand_ins={"refund": "ok"}, real_tools=["search"].'
            )
        folder = calling_folder(2)
        vars(self)["metrics"] = [with_file(each, folder) for each in self.metrics]
        for name in ("target", "cases"):
            if isinstance(path := getattr(self, name), str | os.PathLike):
                vars(self)[name] = beside(folder, path).absolute()
        if not isinstance(self.cases, Path):
            vars(self)["cases"] = list(self.cases)  # type: ignore[arg-type]

    def run(self, **options: Unpack[RunOptions]) -> Run:
        """Evaluate. Replies are stored as they arrive, so running again resumes."""
        _ = self._prepared  # A large file is read here, where Ctrl-C reaches it.
        return run_sync(self.arun(**options))

    async def arun(self, **options: Unpack[RunOptions]) -> Run:
        """``run``, on the caller's event loop."""
        from promptboard.evals.runner import Runner

        self._subject(options.get("model"))  # What is wrong with it is said before a store is made.
        with Runner(options) as runner:
            return await self._run_on(runner)

    async def _run_on(self, runner: Runner) -> Run:
        from promptboard.evals.aggregate import summed_up
        from promptboard.runtime.rendered import described
        from promptboard.store.events import save_version
        from promptboard.store.records import save_run

        subject = self._subject(runner.options.get("model"))
        trials = await self._trials(runner, subject)
        run = summed_up(self, runner, trials, await self._variants(runner, subject, trials))
        variants = (trial.to_json() | {"variant": True} for trial in run.variants)
        save_run(runner.database, run._summary(), chain((each.to_json() for each in run.trials), variants))
        if prompt := subject.target.prompt:
            version = described(compiled_of(prompt))
            save_version(runner.database, run.name, run.fingerprint, runner.started, version)
        return run

    def estimate(self, **options: Unpack[RunOptions]) -> Estimate:
        """What ``run`` would send. A callable other than a prompt is not run, so its calls are unknown."""
        from promptboard.evals.runner import Runner

        subject, count = self._subject(options.get("model")), len(self._prepared.cases.cases)
        if not subject.target.prompt:
            return Estimate(count, None, None, None)
        with Runner(options, dry=True) as runner:
            run_sync(self._variants(runner, subject, run_sync(self._trials(runner, subject))))
        return Estimate(count, runner.meter.calls, runner.meter.usage, runner.meter.cost)

    @cached_property
    def _prepared(self) -> Prepared:
        """Raises whatever is wrong with the suite, and calls no model."""
        target, cases = self._read()
        scorers = scorers_for(target, cases, self.metrics)
        warnings = [
            *cases.warnings,
            *StandIns(self.stand_ins, self.real_tools).warnings(target.prompt, cases.cases),
        ]
        across = self._across(cases, scorers)
        read = {*VARIANT_COLUMNS, *(name for scorer in scorers for name in scorer.names)}
        if unused := [name for name in cases.others if name not in read]:
            warnings.append(f"No parameter or metric takes the column {', '.join(unused)}.")
        text = "\n".join(slot.part.text for slot in compiled_of(target.prompt).slots) if target.prompt else ""
        for name in single_brace_names(text, cases.others):
            warnings.append(
                f"{target.name}: {{{name}}} is sent as it is. To fill in that column, write {{{{ {name} }}}}."
            )
        gates = gates_for(self.gates, [*scorers, *across], cases.cases, self.recommended)
        judges = [each.name for each in chain_of(self.judge)]
        digests = {each.name: each.digest(judges) for each in (*scorers, *across)}
        return Prepared(target, cases, scorers, gates, warnings, across, digests, self._perturb())

    def _function(self) -> Callable[..., Any]:
        return self.target if callable(self.target) else load(self.target)

    def _read(self) -> tuple[Target, CaseSet]:
        """The cases as written, which need no metric to be read."""
        target = Target(self._function())
        source = Path(self.cases) if isinstance(self.cases, str | os.PathLike) else self.cases
        return target, load_cases(source, target, self.columns, self.sheet, self.encoding)

    def _perturb(self) -> Perturb | None:
        if not self.perturb:
            return None
        from promptboard.datasets.perturbations import Perturb

        if not isinstance(self.perturb, bool | Perturb):
            raise UsageError("perturb= takes True, or pb.Perturb(kinds=[...]).")
        return Perturb() if self.perturb is True else self.perturb

    def _across(self, cases: CaseSet, scorers: Sequence[Scorer]) -> list[Scorer]:
        if not scorers and self.repeat == 1:
            found = f" Columns that nothing uses: {', '.join(cases.others)}." if cases.others else ""
            raise CasesError(
                f'There is nothing to score: no case has a value under "expected".{found} '
                "Add that column, pass --column expected=NAME, or pass --metric."
            )
        names = {metric_for(case) for case in cases.cases} | ({"stability"} if self.repeat > 1 else set())
        if self.perturb:
            names |= {"robustness", "sensitivity" * any(each.startswith("if.") for each in cases.others)}
        return [Scorer(Builtin(lambda output: None, name=name), (), ()) for name in ACROSS if name in names]

    def _subject(self, model: ModelChoice | None) -> Subject:
        from promptboard.evals.runner import Subject

        scope, target = current_scope(), self._prepared.target
        models = chain_of(model) or (scope.chain(models_of(target.prompt)) if target.prompt else scope.models)
        judged = [each.name for each in self._prepared.scorers if each.builtin.judged]
        judges = chain_of(self.judge) or scope.models or (default_chain(required=False) if judged else ())
        if judged and not judges:
            raise ConfigError(
                f"{judged[0]} needs a judge. Name a model of another family with --judge (judge=)."
            )
        return Subject(
            target,
            self._prepared.scorers,
            models[:1],
            judges[:1],
            StandIns(self.stand_ins, self.real_tools),
            bool(judged or self.judge) and not self.self_judge,
        )

    async def _trials(self, runner: Runner, subject: Subject) -> list[Trial]:
        from promptboard.evals.runner import Job

        cases = self._prepared.cases.cases
        return await runner.run(
            [Job(subject, case, repeat) for case in cases for repeat in range(1, self.repeat + 1)]
        )

    async def _variants(
        self, runner: Runner, subject: Subject, trials: list[Trial]
    ) -> list[tuple[Trial, Trial]]:
        """Each generated variant's trial, with its original's."""
        if not (perturb := self._prepared.perturb):
            return []
        from promptboard.evals.runner import Job
        from promptboard.evals.variants import varied

        originals = [each for each in trials if each.repeat == 1 and each.case.group != "perturbed"]
        made = await varied([each.case for each in originals], subject, perturb, runner)
        changed = replace(subject, scorers=[Scorer(metric_of("accuracy"), (), ())])
        jobs = [
            Job(subject if metric_for(case) == "robustness" else changed, case)
            for own in made
            for case in own
        ]
        owners = [original for original, own in zip(originals, made, strict=True) for _ in own]
        return list(zip(await runner.run(jobs), owners, strict=True))
