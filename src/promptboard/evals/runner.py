"""Run trials, several at a time, against one store and one set of limits."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self, TypedDict

from promptboard.capture.calls import Observation
from promptboard.capture.hooks import hooked
from promptboard.capture.wire import without_secrets
from promptboard.core.concurrency import invoke, use_threads
from promptboard.core.credentials import secrets_in
from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.core.process import owns_process
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError, ProviderError, StoreError, UsageError
from promptboard.evals.attempts import Attempt, attempt
from promptboard.evals.cache import ResponseCache
from promptboard.evals.call_log import CallLog
from promptboard.evals.conversation import converse
from promptboard.evals.draws import Draw
from promptboard.evals.examples import shows_right_answer
from promptboard.evals.judges import check_judge_family, judge_warnings
from promptboard.evals.meter import Meter
from promptboard.evals.metrics.metric import Scorer, TrialOutput
from promptboard.evals.plan import Plan
from promptboard.evals.prices import Prices
from promptboard.evals.recorder import Recorder
from promptboard.evals.results import Trial
from promptboard.evals.scoring import Apply, conversation_trial, trial_of
from promptboard.evals.stand_ins import skipped_tools_warning
from promptboard.models.model import ModelChoice, adapter_of
from promptboard.runtime.scope import evaluating, scoped
from promptboard.store import tables
from promptboard.store.database import Database
from promptboard.store.replies import StoredReply

DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 1000
_QUOTED = 300


class RunOptions(TypedDict, total=False):
    """``store`` is a URL. ``progress`` is told how many trials are done, and how many are planned.

    ``prices`` holds dollars per million input and output tokens by model, and under ``"*"`` for every model
    that has no price. ``batch`` sends through the provider's batch API, and is only for an evaluation.
    """

    model: ModelChoice | None
    concurrency: int | None
    fresh: bool
    batch: bool
    max_calls: int | None
    max_cost: float | None
    prices: Mapping[str, tuple[float, float]] | None
    store: str | None
    progress: Callable[[int, int], object] | None


class Job(NamedTuple):
    """With ``fresh``, no reply from before the runner started is used; else none from before ``since``."""

    plan: Plan
    case: Case
    repeat: int = 1
    fresh: bool = False
    since: float = 0.0


def jobs_for(plan: Plan, cases: Iterable[Case], draw: Draw) -> list[Job]:
    return [Job(plan, case, repeat, draw.fresh, draw.since) for case in cases for repeat in draw.repeats]


class Answered(NamedTuple):
    """A trial before it is scored. ``judge`` is the harness of its simulated user and its metrics."""

    recorder: Recorder
    judge: Recorder
    attempts: list[Attempt]


class Runner:
    is_batch: ClassVar[bool] = False
    _meter_class: ClassVar[type[Meter]] = Meter

    def __init__(self, options: RunOptions, *, dry: bool = False) -> None:
        if unknown := options.keys() - RunOptions.__optional_keys__:
            raise UsageError(
                tr(
                    'No option "{unknown}". Use: {names}.',
                    unknown=unknown.pop(),
                    names=comma_list(RunOptions.__annotations__),
                )
            )
        if not 1 <= (options.get("concurrency") or 1) <= MAX_CONCURRENCY or options.get("concurrency") == 0:
            raise UsageError(tr("The concurrency must be from 1 to {limit}.", limit=MAX_CONCURRENCY))
        if not ((options.get("max_calls") or 0) >= 0 and (options.get("max_cost") or 0) >= 0):
            raise UsageError(tr("A limit on calls or cost can't be negative."))
        if options.get("batch") and not self.is_batch:
            raise UsageError(
                tr(
                    "batch=True is only for Suite.run and pb.lock, as other commands need each answer at "
                    "once. Evaluate with it first: they reuse those replies where they can."
                )
            )
        self._prices = Prices(options.get("prices") or {})
        self.options, self.started = options, time.time()
        self.fresh_since = self.started
        self.meter = self._meter_class(options.get("max_calls"), options.get("max_cost"), dry)
        self.database = _open_store(options.get("store"), dry)
        self.models: set[str] = set()
        self.notes: list[str] = []
        # What the sections' functions wrote for the first case.
        self.section_texts: dict[str, str] = {}
        self._skipped_tools: set[str] = set()
        self._refusals: list[StoredReply] = []
        self._caught = 0
        self._ready_scorers: list[Scorer] = []
        self._fault: ProviderError | None = None
        self.cache = ResponseCache(self.database, self.meter, self._prices)
        self._done = self._planned = self._answered = 0
        self.call_log = CallLog()

    @property
    def cost(self) -> float | None:
        return self.meter.cost if self.call_log.is_complete else None

    @property
    def batched_calls(self) -> int:
        return 0

    @property
    def warnings(self) -> list[str]:
        warnings = [*self.notes, *self.cache.warnings, *self._prices.warnings()]
        if self._refusals:
            warnings.append(
                tr(
                    "In {count} of the trials, the model or its content filter refused a request. "
                    "The first: {reason}",
                    count=len(self._refusals),
                    reason=self._refusals[0].reply.text[:_QUOTED] or tr("no reason was given."),
                )
            )
        if any(each.created < self.started for each in self._refusals):
            warnings.append(tr("Some refusals are stored ones from an earlier run. --fresh asks again."))
        if self._caught:
            warnings.append(
                tr(
                    "In {count} of the trials, the function answered although its last reply was refused "
                    "or cut off. The scores are for what the function returned.",
                    count=self._caught,
                )
            )
        if self._skipped_tools:
            warnings.append(skipped_tools_warning(sorted(self._skipped_tools)))
        return [*warnings, *self.call_log.warnings(has_limits=self._has_limits)]

    @property
    def _has_limits(self) -> bool:
        return any(self.options.get(name) is not None for name in ("max_calls", "max_cost"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    async def run(self, jobs: Sequence[Job]) -> list[Trial]:
        """The jobs' trials, in their order."""
        if not jobs:
            return []
        plan = jobs[0].plan
        if plan.impartial:
            check_judge_family(plan.judges, [each.name for each in plan.models])
        if any(scorer.builtin.judged for scorer in plan.scorers):
            self.notes += [each for each in judge_warnings(plan.judges) if each not in self.notes]
        for judge in plan.judges if not self.meter.dry else ():
            await adapter_of(judge).prepare()
        for scorer in plan.scorers if not self.meter.dry else ():
            if scorer.builtin.prepare and scorer not in self._ready_scorers:
                self._ready_scorers.append(scorer)
                await invoke(scorer.builtin.prepare)
                self.notes += [each for each in scorer.builtin.caveats() if each not in self.notes]
        default = adapter_of(plan.models[0]).concurrency if plan.models else DEFAULT_CONCURRENCY
        concurrency = self.options.get("concurrency") or default
        trials: list[Any] = [None] * len(jobs)
        queue, progress = enumerate(jobs), self.options.get("progress")
        self._planned += len(jobs)

        async def work() -> None:
            if concurrency > 1:
                use_threads()
            for index, job in queue:
                trials[index] = await self._trial(job)
                self._done += 1
                if progress:
                    progress(self._done, self._planned)
                if not self._done % 64:
                    await asyncio.sleep(0)  # Stored replies never wait, and Ctrl-C needs a turn of the loop.

        with ExitStack() as stack:
            if not plan.target.prompt:
                stack.enter_context(hooked())
            if not plan.target.prompt and owns_process.get():
                evaluating.add(work)
                stack.callback(evaluating.discard, work)
            await self.run_workers(work, concurrency, len(jobs))
        if self._fault and not self._answered:
            raise ConfigError(error_message(self._fault))
        return trials

    async def run_workers(self, work: Callable[[], Coroutine[Any, Any, None]], limit: int, jobs: int) -> None:
        """``work`` takes jobs until none is left. At most ``limit`` of them are under way."""
        await run_workers(work, min(limit, jobs))

    def _new_recorder(self, **fields: Any) -> Recorder:
        return Recorder(**fields)

    def recorder(self, job: Job) -> Recorder:
        """A harness for the prompts that a job's metrics call."""
        since = self.fresh_since if job.fresh or self.options.get("fresh") else job.since
        plan = job.plan
        return self._new_recorder(
            case=job.case, stand_ins=plan.stand_ins, cache=self.cache, repeat=job.repeat, since=since
        )

    def _target_recorder(self, job: Job) -> Recorder:
        plan, recorder = job.plan, self.recorder(job)
        recorder.context_inputs = plan.target.inputs.context
        if not plan.target.prompt:
            recorder.observation, recorder.edits = Observation(job.case.inputs), plan.edits
            recorder.swap, recorder.is_locking = next(iter(plan.models), None), self.call_log.is_locking
            recorder.must_see = bool(plan.models or plan.edits or self._has_limits)
        return recorder

    async def _answer(self, job: Job) -> Answered:
        plan, case, recorder, judge = job.plan, job.case, self._target_recorder(job), self.recorder(job)
        if not case.is_conversation:
            return Answered(recorder, judge, [await attempt(plan, case, plan.target, recorder)])
        as_user = partial(scoped, models=plan.judges, harness=judge)
        return Answered(recorder, judge, await converse(plan, case, recorder, as_user, dry=self.meter.dry))

    async def _score(self, job: Job, answered: Answered) -> Trial:
        apply = None if self.meter.dry else partial(apply_scorer, job.plan, answered.judge)
        return await scored_trial(job, answered.attempts, apply)

    async def _trial(self, job: Job) -> Trial:
        plan, case, answered = job.plan, job.case, await self._answer(job)
        recorder, attempts, seen = answered.recorder, answered.attempts, answered.recorder.observation
        if seen and (problem := self.call_log.add(plan, case, job.repeat, seen)):
            attempts[-1] = attempts[-1].as_error(problem)
        self._note_models_and_faults(plan, recorder)
        if recorder.section_texts and job.repeat == 1 and plan.cases and case is plan.cases[0]:
            self.section_texts = recorder.section_texts
        trial = await self._score(job, answered)
        if recorder.shown_answers and not case.is_conversation:
            trial = replace(trial, is_example=shows_right_answer(plan, trial, recorder.shown_answers))
        self._answered += trial.is_answered
        self._caught += trial.status == "ok" and not trial.whole_reply
        if not seen:
            return trial
        self._skipped_tools |= recorder.skipped_tools
        outputs = [[each.outcome.output, each.outcome.state] for each in attempts]
        if self.call_log.keeps_all:
            seen.outcome = outputs if case.is_conversation else outputs[0][0]
        seen.has_returned = trial.status == "ok"
        trial = _masked(trial, secrets_in(*seen.secrets)) if seen.calls else trial
        return replace(trial, calls=self.call_log.records(seen))

    def _note_models_and_faults(self, plan: Plan, recorder: Recorder) -> None:
        if plan.impartial and recorder.models - self.models:
            check_judge_family(plan.judges, recorder.models)
        self.models |= recorder.models
        if isinstance(fault := recorder.failure, ProviderError) and (
            fault.fault in ("account", "unreachable") or self.meter.halted
        ):
            self._fault = self._fault or fault
        if refusal := next((each for each in recorder.received if each.reply.finish == "refusal"), None):
            self._refusals.append(refusal)


async def apply_scorer(
    plan: Plan, judge: Recorder, scorer: Scorer, case: Case, outcome: TrialOutput
) -> tuple[float | None, str]:
    judge.case, judge.failure = case, None
    with scoped(models=plan.judges, harness=judge):
        found = await scorer.score(case, {**plan.target.inputs.defaults, **case.inputs}, outcome)
    # A judge's outage is not a verdict, even if the metric caught it.
    return (None, error_message(judge.failure)) if judge.failure else found


def scored_trial(job: Job, attempts: Sequence[Attempt], apply: Apply | None) -> Awaitable[Trial]:
    if job.case.is_conversation:
        return conversation_trial(job.plan, job.case, attempts, job.repeat, apply)
    return trial_of(job.plan, attempts[0], job.repeat, apply)


def _masked(trial: Trial, secrets: Any) -> Trial:
    """Without the credentials that its requests carried."""
    steps = tuple(
        replace(e, arguments=without_secrets(e.arguments, secrets), result=without_secrets(e.result, secrets))
        for e in trial.steps
    )
    turns = tuple(_masked(each, secrets) for each in trial.turns)
    return replace(trial, output=without_secrets(trial.output, secrets), steps=steps, turns=turns)


def _open_store(url: str | None, dry: bool) -> Database:
    """Replies that can't be stored must not be paid for."""
    database = Database(url)
    try:
        if not dry:
            database.check_writable(tables.replies, tables.runs, tables.trials)
    except StoreError:
        database.close()
        raise
    return database


async def run_workers(work: Callable[[], Coroutine[Any, Any, None]], workers: int) -> None:
    """The first error ends them all, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
