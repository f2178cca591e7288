"""The runner of ``--batch``."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from typing import Any, cast

from promptboard.capture.calls import Observation
from promptboard.capture.hooks import hooked
from promptboard.core.i18n import tr
from promptboard.core.messages import Usage
from promptboard.evals.attempts import Attempt
from promptboard.evals.batch.dispatcher import Dispatcher, nothing_to_batch
from promptboard.evals.batch.meter import BatchMeter
from promptboard.evals.batch.orders import Order
from promptboard.evals.batch.recorder import BatchRecorder
from promptboard.evals.batch.reruns import CodePass, Reruns, current_pass
from promptboard.evals.batch.scoring import BatchScoring, is_users
from promptboard.evals.batch.tracking import BatchTracker
from promptboard.evals.batch.workers import RoundScheduler
from promptboard.evals.fresh_runs import fresh_run_id
from promptboard.evals.metrics.metric import TrialOutput
from promptboard.evals.plan import Plan
from promptboard.evals.recorder import Recorder
from promptboard.evals.results import Trial
from promptboard.evals.runner import Answered, Job, Runner, RunOptions, scored_trial
from promptboard.models.batch.adapter import batch_api_of
from promptboard.models.model import Model, adapter_of
from promptboard.runtime.prompt import compiled_of
from promptboard.store.batches import (
    begin_fresh_run,
    end_fresh_run,
    forget_old_batches,
    fresh_run_start,
    has_requests,
)
from promptboard.store.replies import StoredReply

_log = logging.getLogger("promptboard")


class BatchRunner(Runner):
    """For one plan, which has its model."""

    is_batch = True
    meter: BatchMeter
    _meter_class = BatchMeter

    def __init__(self, plan: Plan, options: RunOptions, *, dry: bool = False) -> None:
        known = _known_models(plan)
        can_batch = any(batch_api_of(adapter_of(each)) for each in known)
        if plan.target.prompt and not can_batch:
            raise nothing_to_batch([each.name for each in known])
        super().__init__(options, dry=dry)
        is_fresh = bool(options.get("fresh"))
        self._tracker = BatchTracker(self.database, fresh=is_fresh)
        self._dispatcher = Dispatcher(self.database, self.meter, self._tracker, self._before_submitting)
        self._dispatcher.can_batch = can_batch
        self._scheduler: RoundScheduler | None = None
        self._checked: set[tuple[str, int]] = set()
        # The first trial of a prompt with sections from functions that waits, and the keys that it waits for.
        self._sample: tuple[Job, set[str]] | None = None
        self._has_checked_sections = False
        self._fresh_run = fresh_run_id(plan) if is_fresh else ""
        if not dry:
            forget_old_batches(self.database)
        if is_fresh:
            self._resume_fresh_run()
        if any(gate.metric == "latency" for gate in plan.gates):
            _log.warning("%s", tr("Replies from a batch have no latency, so a gate on it will not pass."))

    @property
    def warnings(self) -> list[str]:
        return [*self._dispatcher.notices.values(), *self._tracker.unused_reply_warnings(), *super().warnings]

    @property
    def batched_calls(self) -> int:
        return self.meter.batched_calls

    def __exit__(self, *failure: object) -> None:
        try:
            if self._fresh_run and not self.meter.dry and failure[0] and self._has_sent_nothing():
                end_fresh_run(self.database, self._fresh_run)
        finally:
            super().__exit__(*failure)

    def _has_sent_nothing(self) -> bool:
        is_new = self.fresh_since == self.started and self.meter.usage == Usage()
        return is_new and not has_requests(self.database, since=self.started)

    def _resume_fresh_run(self) -> None:
        """The replies that an interrupted run with ``--fresh`` got are still fresh to it."""
        if start := fresh_run_start(self.database, self._fresh_run):
            self.fresh_since = start
            message = tr(
                "Resuming the run with --fresh that began at {time:%Y-%m-%d %H:%M}. "
                "The replies since then are used.",
                time=datetime.fromtimestamp(start),
            )
            self._warn(message)

    def _warn(self, message: str) -> None:
        self.notes.append(message)
        _log.warning("%s", message)

    async def _before_submitting(self) -> None:
        if self._sample and not self._has_checked_sections:
            self._has_checked_sections = True
            await self._check_sections(*self._sample)
        if self._fresh_run:
            begin_fresh_run(self.database, self._fresh_run, self.fresh_since)

    async def _check_sections(self, job: Job, keys: set[str]) -> None:
        """A paused trial gets its reply whatever its sections hold, so only a restart would be harmed."""
        name = job.plan.target.name
        if not await Reruns[Answered](name, None).asks_again(keys, partial(super()._answer, job)):
            self._tracker.should_advise = False
            message = tr(
                "A section of {name} gives another text each time, such as the time or a random value. "
                "So no other run can use these replies, and after an interruption all are paid for again.",
                name=name,
            )
            self._warn(message)

    async def run(self, jobs: Sequence[Job]) -> list[Trial]:
        with hooked() if jobs and any(map(is_users, jobs[0].plan.scorers)) else nullcontext():
            return await super().run(jobs)

    async def run_workers(self, work: Callable[[], Coroutine[Any, Any, None]], limit: int, jobs: int) -> None:
        self._scheduler = RoundScheduler(limit, self._dispatcher.run_round)
        await self._scheduler.run(work, jobs)

    async def _wait_for(self, orders: Collection[Order]) -> None:
        assert self._scheduler
        await self._scheduler.wait_for(orders)

    def _new_recorder(self, **fields: Any) -> BatchRecorder:
        # Outside a trial, only the writer of variants asks, which is promptboard's own code.
        code_pass = current_pass.get() or CodePass(may_wait=True)
        return BatchRecorder(
            dispatcher=self._dispatcher, wait_for=self._wait_for, code_pass=code_pass, **fields
        )

    def _batch_recorder(self, job: Job) -> BatchRecorder:
        return cast(BatchRecorder, self.recorder(job))

    def _target_recorder(self, job: Job) -> Recorder:
        recorder, prompt = cast(BatchRecorder, super()._target_recorder(job)), job.plan.target.prompt
        recorder.own_prompt = compiled_of(prompt) if prompt else None
        # A request that can't be followed would be paid for in every pass.
        recorder.must_see = True
        if prompt:
            recorder.wait_for = partial(self._wait_as_prompt, job, recorder.section_texts, recorder.received)
        return recorder

    async def _wait_as_prompt(
        self,
        job: Job,
        sections: Mapping[str, str],
        received: Sequence[StoredReply],
        orders: Collection[Order],
    ) -> None:
        # To repeat a trial that has had a reply would run its tools again.
        if sections and not received and not self._sample:
            self._sample = job, {each.key for each in orders}
        await self._wait_for(orders)

    async def _answer(self, job: Job) -> Answered:
        target = job.plan.target
        reruns = Reruns[Answered](target.name, self._checked, may_wait=target.prompt is not None)
        seen: Observation | None = None
        while True:
            await reruns.advance(partial(super()._answer, job))
            if not reruns.waiting:
                break
            if reruns.result:
                seen = reruns.result.recorder.observation
            reruns.result = None
            await self._wait_for(reruns.waiting)
        if reruns.result and not reruns.has_changed:
            return reruns.result
        # Without the calls that were paid for, the run would say that it saw none, and has no known cost.
        recorder = self._target_recorder(job)
        recorder.observation = seen or recorder.observation
        case = job.case.turn({}) if job.case.is_conversation else job.case
        failed = Attempt(case, "error", reruns.problem, TrialOutput(None, None, "", (), None), [])
        return Answered(recorder, self.recorder(job), [failed])

    async def _score(self, job: Job, answered: Answered) -> Trial:
        if self.meter.dry:
            return await super()._score(job, answered)
        counts = cast(BatchRecorder, answered.judge).request_counts
        scoring = BatchScoring(job.plan, partial(self._batch_recorder, job), counts, self._checked)
        while True:
            trial = await scored_trial(job, answered.attempts, scoring.apply)
            if not scoring.waiting:
                return trial
            await self._wait_for(scoring.waiting)
            scoring.begin()


def _known_models(plan: Plan) -> list[Model]:
    """Those that the plan will ask. What a function asks shows only when it runs."""
    is_judged = any(each.builtin.judged or is_users(each) for each in plan.scorers)
    models = [*plan.models, *(plan.judges if is_judged or any(each.user for each in plan.cases) else ())]
    if plan.perturb:
        from promptboard.datasets.perturbations import writer_of

        models += [*writer, *plan.judges] if (writer := writer_of(plan.perturb)) else []
    return models
