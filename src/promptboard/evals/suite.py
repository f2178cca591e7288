"""A target with its cases, metrics and gates."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from promptboard.bridge import run_sync
from promptboard.errors import UsageError
from promptboard.evals.cases import CaseSet, load_cases
from promptboard.evals.metrics.builtin import MetricChoice, scorers_for
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.results import Run, Trial
from promptboard.evals.scoring import Gate, doubts, gates_for, judged, scores_of, slices_of, verdict_of
from promptboard.evals.stand_ins import StandIns
from promptboard.evals.target import Target
from promptboard.messages import Usage
from promptboard.models.model import ModelChoice, chain_of
from promptboard.runtime.define import load
from promptboard.runtime.rendered import render
from promptboard.runtime.scope import current_scope
from promptboard.sections.template import single_braced

if TYPE_CHECKING:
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


@dataclass(frozen=True)
class Suite:
    """``target`` is a prompt, a prompt file or any callable; ``cases`` is a file or a list of dicts.

    A relative path is looked for beside the file that makes the suite, then in the working folder.
    ``metrics`` add to those that the columns choose. ``gates`` maps ``metric`` or ``metric@tag`` to a
    threshold. ``columns`` maps a parameter, or a name such as ``expected``, to the column that holds it.
    ``judge`` answers the prompts that metrics call. Tools are not run, except harmless ones and
    ``real_tools``. ``stand_ins`` maps a tool, or a section that a function writes, to what it gives instead:
    a value, or a function that takes some of its arguments and ``case``.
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
        folder = Path(sys._getframe(2).f_globals.get("__file__") or ".").parent
        vars(self)["_folder"] = folder
        for name in ("target", "cases"):
            if isinstance(path := getattr(self, name), str | os.PathLike):
                vars(self)[name] = (folder / path if (folder / path).exists() else Path(path)).absolute()
        if not isinstance(self.cases, Path):
            vars(self)["cases"] = list(self.cases)  # type: ignore[arg-type]

    def run(self, **options: Unpack[RunOptions]) -> Run:
        """Evaluate. Replies are stored as they arrive, so running again resumes."""
        _ = self.prepared  # A large file is read here, where Ctrl-C reaches it.
        return run_sync(self.arun(**options))

    async def arun(self, **options: Unpack[RunOptions]) -> Run:
        """``run``, on the caller's event loop."""
        from promptboard.evals.runner import Runner
        from promptboard.store.records import keep_run

        subject = self.subject(options.get("model"))
        with Runner(options) as runner:
            run = self._summed_up(runner, await self._trials(runner, subject))
            keep_run(runner.database, run.summary(), (trial.to_json() for trial in run.trials))
        return run

    def estimate(self, **options: Unpack[RunOptions]) -> Estimate:
        """What ``run`` would send. A callable other than a prompt is not run, so its calls are unknown."""
        from promptboard.evals.runner import Runner

        subject, count = self.subject(options.get("model")), len(self.prepared.cases.cases)
        if not subject.target.prompt:
            return Estimate(count, None, None, None)
        with Runner(options, dry=True) as runner:
            run_sync(self._trials(runner, subject))
        return Estimate(count, runner.meter.calls, runner.meter.usage, runner.meter.cost)

    @cached_property
    def prepared(self) -> Prepared:
        """Raises whatever is wrong with the suite, and calls no model."""
        target = Target(self.target if callable(self.target) else load(self.target))
        source = Path(self.cases) if isinstance(self.cases, str | os.PathLike) else self.cases
        cases = load_cases(source, target, self.columns, self.sheet, self.encoding)
        scorers = scorers_for(target, cases, self.metrics, vars(self)["_folder"])
        warnings = [*cases.warnings, *StandIns(self.stand_ins, self.real_tools).warnings(target.prompt)]
        read = {name for scorer in scorers for name in scorer.names}
        if unused := [name for name in cases.others if name not in read]:
            warnings.append(f"No parameter or metric takes the column {', '.join(unused)}.")
        text = "\n".join(slot.part.text for slot in target.prompt._plan.slots) if target.prompt else ""
        for name in single_braced(text, cases.others):
            warnings.append(
                f"{target.name}: {{{name}}} is sent as it is. To fill in that column, write {{{{ {name} }}}}."
            )
        return Prepared(target, cases, scorers, gates_for(self.gates, scorers, cases.cases), warnings)

    def subject(self, model: ModelChoice | None) -> Subject:
        from promptboard.evals.runner import Subject

        scope, target = current_scope(), self.prepared.target
        models = chain_of(model) or (scope.chain(target.prompt._models) if target.prompt else scope.models)
        return Subject(
            target,
            self.prepared.scorers,
            models[:1],
            (chain_of(self.judge) or scope.models)[:1],
            StandIns(self.stand_ins, self.real_tools),
        )

    async def _trials(self, runner: Runner, subject: Subject) -> list[Trial]:
        from promptboard.evals.runner import Job

        cases = self.prepared.cases.cases
        return await runner.run(
            [Job(subject, case, repeat) for case in cases for repeat in range(1, self.repeat + 1)]
        )

    def _summed_up(self, runner: Runner, trials: list[Trial]) -> Run:
        prepared = self.prepared
        metrics, slices = scores_of(trials, prepared.scorers), slices_of(trials, prepared.scorers)
        gates = [
            judged(gate, (slices[gate.label] if gate.label else metrics)[gate.metric])
            for gate in prepared.gates
        ]
        plan = prepared.target.prompt._plan if prepared.target.prompt else None
        return Run(
            id=os.urandom(8).hex(),
            name=prepared.target.name,
            fingerprint=prepared.target.fingerprint,
            model=", ".join(sorted(runner.models)),
            settings=plan.settings if plan else {},
            sections=[(each.name, each.text) for each in render(plan, plan.draft({}), None).sections]
            if plan
            else [],
            source=self.cases.name if isinstance(self.cases, Path) else "",
            started=datetime.fromtimestamp(runner.started, UTC),
            duration=time.time() - runner.started,
            repeat=self.repeat,
            cases=prepared.cases.cases,
            trials=trials,
            metrics=metrics,
            slices=slices,
            gates=gates,
            verdict=verdict_of(gates, metrics),
            calls=runner.meter.calls,
            cost=runner.cost,
            warnings=[*prepared.warnings, *runner.warnings, *doubts(gates)],
            stopped=runner.meter.stopped,
        )
