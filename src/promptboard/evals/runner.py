"""Run trials, several at a time, against one store and one set of limits."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypedDict

from promptboard.core.concurrency import invoke, use_threads
from promptboard.core.messages import Usage, total_cost
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError, GuardError, OutputError, ProviderError, StoreError, UsageError
from promptboard.evals.cache import Recorder, ResponseCache
from promptboard.evals.judges import check_judge_family, judge_warnings
from promptboard.evals.meter import Meter, Stopped
from promptboard.evals.metrics.metric import Scorer, TrialOutput
from promptboard.evals.prices import Prices
from promptboard.evals.results import Status, Trial
from promptboard.evals.stand_ins import StandIns, idle_warning
from promptboard.models.model import Model, ModelChoice, adapter_of
from promptboard.runtime.scope import evaluating, scoped
from promptboard.runtime.target import Target
from promptboard.store.database import Database
from promptboard.store.records import StoredReply

DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 1000
_QUOTED = 300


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


@dataclass(frozen=True)
class Subject:
    """A target with its metrics. ``models`` and ``judges``, if any, answer its prompts and theirs."""

    target: Target
    scorers: Sequence[Scorer]
    models: tuple[Model, ...]
    judges: tuple[Model, ...]
    stand_ins: StandIns
    # A judge is asked, and may not be of the tested model's family.
    impartial: bool = False


class Job(NamedTuple):
    """With ``fresh``, no reply from before the runner started will do."""

    subject: Subject
    case: Case
    repeat: int = 1
    fresh: bool = False


class Runner:
    def __init__(self, options: RunOptions, *, dry: bool = False) -> None:
        if unknown := options.keys() - RunOptions.__optional_keys__:
            raise UsageError(f'No option "{unknown.pop()}". Use: {", ".join(RunOptions.__annotations__)}.')
        if not 1 <= (options.get("concurrency") or 1) <= MAX_CONCURRENCY or options.get("concurrency") == 0:
            raise UsageError(f"The concurrency must be from 1 to {MAX_CONCURRENCY}.")
        if not ((options.get("max_calls") or 0) >= 0 and (options.get("max_cost") or 0) >= 0):
            raise UsageError("A limit on calls or cost can't be negative.")
        self._prices = Prices(options.get("prices") or {})
        self.options, self.started = options, time.time()
        self.meter = Meter(options.get("max_calls"), options.get("max_cost"), dry)
        self.database = Database(options.get("store"))
        self.models: set[str] = set()
        self.notes: list[str] = []
        self._idle: set[str] = set()
        self._refusals: list[StoredReply] = []
        self._caught = 0
        self._prepared: list[Scorer] = []
        self._fault: ProviderError | None = None
        self._replies = ResponseCache(self.database, self.meter, self._prices)
        # Most trials of a large run have the same scores, and hold one dict between them.
        self._shared: Callable[[tuple[Any, ...]], dict[str, Any]] = lru_cache(1024)(dict)
        self.unseen = self._done = self._planned = self._answered = 0

    @property
    def cost(self) -> float | None:
        return None if self.unseen else self.meter.cost

    @property
    def warnings(self) -> list[str]:
        said = [*self.notes, *self._replies.warnings, *self._prices.warnings()]
        if self._refusals:
            reason = self._refusals[0].reply.text[:_QUOTED] or "no reason was given."
            said.append(
                f"In {len(self._refusals)} of the trials, the model or its content filter refused a request. "
                f"The first: {reason}"
            )
        if any(each.created < self.started for each in self._refusals):
            said.append("Some refusals are stored ones from an earlier run. --fresh asks again.")
        if self._caught:
            said.append(
                f"In {self._caught} of the trials, the function answered although its last reply was refused "
                "or cut off. The scores are for what the function returned."
            )
        if self._idle:
            said.append(idle_warning(sorted(self._idle)))
        if not self.unseen or all(
            self.options.get(name) is None for name in ("model", "max_calls", "max_cost")
        ):
            return said
        return [
            *said,
            f"In {self.unseen} trials the function called no prompt that could be seen, so --model and "
            "the limits didn't reach it. Start your own threads through contextvars.copy_context().run.",
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    async def run(self, jobs: Sequence[Job]) -> list[Trial]:
        """The jobs' trials, in their order."""
        if not jobs:
            return []
        subject = jobs[0].subject
        if subject.impartial:
            check_judge_family(subject.judges, [each.name for each in subject.models])
        if any(scorer.builtin.judged for scorer in subject.scorers):
            self.notes += [each for each in judge_warnings(subject.judges) if each not in self.notes]
        for judge in subject.judges if not self.meter.dry else ():
            await adapter_of(judge).prepare()
        for scorer in subject.scorers if not self.meter.dry else ():
            if scorer.builtin.prepare and scorer not in self._prepared:
                self._prepared.append(scorer)
                await invoke(scorer.builtin.prepare)
        suited = adapter_of(subject.models[0]).concurrency if subject.models else DEFAULT_CONCURRENCY
        concurrency = self.options.get("concurrency") or suited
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

        if not subject.target.prompt:
            evaluating.add(work)
        try:
            await side_by_side(work, min(concurrency, len(jobs)))
        finally:
            evaluating.discard(work)
        if self._fault and not self._answered:
            raise ConfigError(str(self._fault))
        return trials

    def recorder(self, job: Job, since: float = 0.0) -> Recorder:
        return Recorder(self._replies, job.repeat, since, job.case, job.subject.stand_ins)

    async def _trial(self, job: Job) -> Trial:
        subject, case = job.subject, job.case
        since = self.started if job.fresh or self.options.get("fresh") else 0.0
        recorder, started = self.recorder(job, since), time.perf_counter()
        with scoped(models=subject.models, harness=recorder):
            status, output, error = await _attempt(subject.target, case, recorder)
        latency, received = time.perf_counter() - started, recorder.received
        if subject.impartial and recorder.models - self.models:
            check_judge_family(subject.judges, recorder.models)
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
        data = subject.target.data(output) if status == "ok" else None
        outcome = TrialOutput(output, data, reply, recorder.rejections, subject.target.output, recorder.tools)
        scores, notes = await self._scores(job, status, outcome, since)
        # A function that called no prompt may have called a model in a way that can't be seen.
        unseen = not subject.target.prompt and not recorder.models
        self.unseen += unseen
        self._idle |= set() if subject.target.prompt else recorder.idle
        return Trial(
            *(case, job.repeat, status, data, reply, error, scores, notes),
            usage=sum((each.reply.usage for each in received), Usage()),
            cost=None if unseen else total_cost(each.reply.cost for each in received),
            latency=sum(each.latency for each in received) if received else latency,
            replied=min((each.created for each in received), default=None),
            tools=tuple(recorder.tools),
            whole_reply=whole,
        )

    async def _scores(
        self, job: Job, status: Status, outcome: TrialOutput, since: float
    ) -> tuple[dict[str, float | None], dict[str, str]]:
        scorers = [scorer for scorer in job.subject.scorers if scorer.applies(job.case)]
        scores = {scorer.name: scorer.worst if status == "invalid" else None for scorer in scorers}
        notes = {}
        if status == "ok" and not self.meter.dry:
            arguments = job.subject.target.inputs.complete(job.case.inputs)
            with scoped(models=job.subject.judges, harness=(judge := self.recorder(job, since))):
                for scorer in scorers:
                    judge.failure = None
                    score, note = await scorer.score(job.case, arguments, outcome)
                    # A judge's outage is no verdict, even if the metric caught it.
                    scores[scorer.name], note = (None, str(judge.failure)) if judge.failure else (score, note)
                    if note:
                        notes[scorer.name] = note
        return self._shared(tuple(scores.items())), self._shared(tuple(notes.items()))


async def side_by_side(work: Callable[[], Coroutine[Any, Any, None]], workers: int) -> None:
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
        output = await target(case.inputs)
    except (ConfigError, StoreError):
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        failure = error
    # An outage is not a wrong answer, even if the user's code caught it and answered in its own way.
    if (failure := recorder.failure or failure) is None:
        return "ok", output, ""
    if isinstance(failure, Stopped | ProviderError):
        return "skipped" if isinstance(failure, Stopped) else "error", None, str(failure)
    for cause in (failure, failure.__cause__, failure.__context__):
        if isinstance(cause, OutputError | GuardError):
            return "invalid", None, str(cause)
    return "error", None, f"{type(failure).__name__}: {failure}"
