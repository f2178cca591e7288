"""Run trials, several at a time, against one store and one set of limits."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypedDict

from promptboard.capture.calls import Observation
from promptboard.capture.hooks import hooked, listening
from promptboard.capture.wire import without_secrets
from promptboard.core.concurrency import Abandoned, invoke, use_threads
from promptboard.core.credentials import mask_secrets, secrets_in
from promptboard.core.i18n import comma_list, tr
from promptboard.core.messages import Usage, total_cost
from promptboard.core.process import owns_process
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError, GuardError, OutputError, ProviderError, StoreError, UsageError
from promptboard.evals.cache import ResponseCache
from promptboard.evals.call_log import CallLog
from promptboard.evals.draws import Draw
from promptboard.evals.judges import check_judge_family, judge_warnings
from promptboard.evals.meter import Meter, Stopped
from promptboard.evals.metrics.equality import ABSENT
from promptboard.evals.metrics.metric import Scorer, TrialOutput
from promptboard.evals.plan import Plan
from promptboard.evals.prices import Prices
from promptboard.evals.recorder import Recorder
from promptboard.evals.results import Status, Trial
from promptboard.evals.stand_ins import skipped_tools_warning
from promptboard.models.model import ModelChoice, adapter_of
from promptboard.models.providers.connection import causes_of
from promptboard.runtime.scope import evaluating, scoped
from promptboard.runtime.target import Target
from promptboard.runtime.trial_inputs import tracked
from promptboard.store import tables
from promptboard.store.database import Database
from promptboard.store.replies import StoredReply

DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 1000
_QUOTED = 300
_PARSING_ERRORS = (ValueError, LookupError, TypeError, AttributeError, AssertionError)


class RunOptions(TypedDict, total=False):
    """``store`` is a URL. ``progress`` is told how many trials are done, and how many are planned.

    ``prices`` holds dollars per million input and output tokens by model, and under ``"*"`` for every model
    that has no price.
    """

    model: ModelChoice | None
    concurrency: int | None
    fresh: bool
    max_calls: int | None
    max_cost: float | None
    prices: Mapping[str, tuple[float, float]] | None
    store: str | None
    progress: Callable[[int, int], object] | None


class Job(NamedTuple):
    """With ``fresh``, no reply from before the runner started is used."""

    plan: Plan
    case: Case
    repeat: int = 1
    fresh: bool = False


def jobs_for(plan: Plan, cases: Iterable[Case], draw: Draw) -> list[Job]:
    return [Job(plan, case, repeat, draw.fresh) for case in cases for repeat in draw.repeats]


class Runner:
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
        self._prices = Prices(options.get("prices") or {})
        self.options, self.started = options, time.time()
        self.meter = Meter(options.get("max_calls"), options.get("max_cost"), dry)
        self.database = _open_store(options.get("store"), dry)
        self.models: set[str] = set()
        self.notes: list[str] = []
        self._skipped_tools: set[str] = set()
        self._refusals: list[StoredReply] = []
        self._caught = 0
        self._ready_scorers: list[Scorer] = []
        self._fault: ProviderError | None = None
        self._cache = ResponseCache(self.database, self.meter, self._prices)
        # Most trials of a large run have the same scores, and hold one dict between them.
        self._shared: Callable[[tuple[Any, ...]], dict[str, Any]] = lru_cache(1024)(dict)
        self._done = self._planned = self._answered = 0
        self.call_log = CallLog()

    @property
    def cost(self) -> float | None:
        return self.meter.cost if self.call_log.is_complete else None

    @property
    def warnings(self) -> list[str]:
        warnings = [*self.notes, *self._cache.warnings, *self._prices.warnings()]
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
            await run_workers(work, min(concurrency, len(jobs)))
        if self._fault and not self._answered:
            raise ConfigError(str(self._fault))
        return trials

    def recorder(self, job: Job) -> Recorder:
        """A harness for the prompts that a job's metrics call."""
        since = self.started if job.fresh or self.options.get("fresh") else 0.0
        plan = job.plan
        return Recorder(
            case=job.case, stand_ins=plan.stand_ins, cache=self._cache, repeat=job.repeat, since=since
        )

    def _target_recorder(self, job: Job) -> Recorder:
        plan, recorder = job.plan, self.recorder(job)
        if not plan.target.prompt:
            recorder.observation, recorder.edits = Observation(job.case.inputs), plan.edits
            recorder.swap, recorder.is_locking = next(iter(plan.models), None), self.call_log.is_locking
            recorder.must_see = bool(plan.models or plan.edits or self._has_limits)
        return recorder

    async def _trial(self, job: Job) -> Trial:
        plan, case = job.plan, job.case
        recorder, started = self._target_recorder(job), time.perf_counter()
        seen = recorder.observation
        with scoped(models=plan.models, harness=recorder), listening(recorder) if seen else nullcontext():
            status, output, error = await _attempt(plan.target, case, recorder)
        if seen and (problem := self.call_log.add(plan, case, job.repeat, seen)):
            status, output, error = "error", None, problem
        latency, received = time.perf_counter() - started, recorder.received
        if plan.impartial and recorder.models - self.models:
            check_judge_family(plan.judges, recorder.models)
        self.models |= recorder.models
        if isinstance(fault := recorder.failure, ProviderError) and (
            fault.fault in ("account", "unreachable") or self.meter.halted
        ):
            self._fault = self._fault or fault
        self._answered += status in ("ok", "invalid")
        reply = received[-1].reply.text if received else ""
        if refusal := next((each for each in received if each.reply.finish == "refusal"), None):
            self._refusals.append(refusal)
        whole = not received or received[-1].reply.finish not in ("refusal", "length")
        self._caught += status == "ok" and not whole
        data = plan.target.data(output) if status == "ok" else None
        # A function that called no prompt may have called a model in a way that can't be seen.
        unseen = seen and (seen.unseen or not seen.calls)
        outcome = TrialOutput(
            output,
            data,
            reply,
            recorder.rejections,
            plan.target.output,
            recorder.tools,
            messages=recorder.messages,
            cost=None if unseen else total_cost(each.reply.cost for each in received),
            latency=sum(each.latency for each in received) if received else latency,
        )
        scores, notes = await self._scores(job, status, outcome)
        if seen:
            data = without_secrets(data, secrets_in(*seen.secrets)) if seen.calls else data
            seen.outcome, seen.has_returned = output if self.call_log.keeps_all else None, status == "ok"
        self._skipped_tools |= set() if plan.target.prompt else recorder.skipped_tools
        return Trial(
            case=case,
            repeat=job.repeat,
            status=status,
            output=data,
            reply=reply,
            error=error,
            scores=scores,
            notes=notes,
            usage=sum((each.reply.usage for each in received), Usage()),
            cost=outcome.cost,
            latency=outcome.latency,
            replied=min((each.created for each in received), default=None),
            tools=tuple(recorder.tools),
            whole_reply=whole,
            calls=self.call_log.records(seen) if seen else (),
            fields=self._shared(tuple(_fields(plan, case, status, outcome.data).items())),
        )

    async def _scores(
        self, job: Job, status: Status, outcome: TrialOutput
    ) -> tuple[dict[str, float | None], dict[str, str]]:
        scorers = [scorer for scorer in job.plan.scorers if scorer.applies(job.case)]
        scores = {scorer.name: scorer.worst if status == "invalid" else None for scorer in scorers}
        notes = {}
        if status == "ok" and not self.meter.dry:
            arguments = job.plan.target.inputs.complete(job.case.inputs)
            with scoped(models=job.plan.judges, harness=(judge := self.recorder(job))):
                for scorer in scorers:
                    judge.failure = None
                    score, note = await scorer.score(job.case, arguments, outcome)
                    # A judge's outage is not a verdict, even if the metric caught it.
                    scores[scorer.name], note = (None, str(judge.failure)) if judge.failure else (score, note)
                    if note:
                        notes[scorer.name] = note
        return self._shared(tuple(scores.items())), self._shared(tuple(notes.items()))


def _fields(plan: Plan, case: Case, status: Status, data: Any) -> Mapping[str, float | None]:
    if not (comparer := plan.breakdown.comparer) or not plan.breakdown.paths:
        return {}
    fields = comparer.match(case.answers, data if status == "ok" else ABSENT).fields
    return fields if status in ("ok", "invalid") else dict.fromkeys(fields)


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


async def _attempt(target: Target, case: Case, recorder: Recorder) -> tuple[Status, Any, str]:
    failure: BaseException | None = None
    try:
        with nullcontext(case.inputs) if target.prompt else tracked(case.inputs) as inputs:
            output = await target(inputs)
    except (ConfigError, StoreError):
        raise
    except (Exception, SystemExit, Abandoned, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        failure = error
    if recorder.fatal:
        raise recorder.fatal
    # An outage is not a wrong answer, even if the user's code caught it and answered in its own way.
    if (failure := recorder.failure or failure) is None:
        return "ok", output, ""
    if isinstance(failure, Stopped | ProviderError):
        return "skipped" if isinstance(failure, Stopped) else "error", None, str(failure)
    for cause in (failure, failure.__cause__, failure.__context__):
        if isinstance(cause, OutputError | GuardError):
            return "invalid", None, str(cause)
    status: Status = "invalid" if _rejects_reply(failure, recorder) else "error"
    sent = recorder.observation.secrets if recorder.observation else ()
    return status, None, mask_secrets(f"{type(failure).__name__}: {failure}", secrets_in(*sent))


def _rejects_reply(failure: BaseException, recorder: Recorder) -> bool:
    """Whether the application's own parsing failed on a reply, as our contracts' does with an OutputError."""
    calls = recorder.observation.calls if recorder.observation else []
    if not calls or calls[-1].caller or not (reply := calls[-1].reply):
        return False
    causes = causes_of(failure)
    if any(isinstance(each, OSError) for each in causes):
        return False
    return reply.finish != "stop" or any(isinstance(each, _PARSING_ERRORS) for each in causes)
