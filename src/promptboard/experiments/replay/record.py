"""Make the lock's recording of a function, from the calls of the run that passed.

The function runs again on those replies, twice, exactly as ``check`` will run it. What differs between
the two runs becomes a hole.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from promptboard.capture.calls import Observation
from promptboard.capture.clock import local_now
from promptboard.capture.discovery import find_prompts
from promptboard.capture.matching import with_holes
from promptboard.capture.project import file_digests, used_files
from promptboard.core.i18n import error_message, tr
from promptboard.datasets.case import Case
from promptboard.evals.plan import Plan
from promptboard.experiments.replay.player import Playback, Player, lines_of
from promptboard.experiments.replay.record_others import OthersRecorder
from promptboard.experiments.replay.samples import choose_samples, labelling_prompts
from promptboard.experiments.replay.script import Answer, Script, answer_of
from promptboard.lockfile.recording import Recording, Sample, pack

MAX_OTHERS = 1000
# In characters, for one function's requests and replies.
MAX_SIZE = 5_000_000


class _Unrepeatable(Exception):
    pass


def record(
    plan: Plan, observations: Mapping[str, Observation], root: Path, one_thread: bool
) -> Recording | None:
    """``observations`` are by case, with their prompts named. None if no call was seen."""
    calls = [call for each in observations.values() for call in each.calls]
    if not calls:
        return None
    blank = Recording(
        prompts=[],
        models=sorted({call.request.model for call in calls}),
        recorded=local_now().replace(microsecond=0),
        folder=Path(os.path.relpath(Path.cwd(), root)).as_posix(),
        one_thread=one_thread,
        user_messages={case: each.user_messages for case, each in observations.items() if each.user_messages},
        environment=dict(sorted(pair for each in observations.values() for pair in each.environment.items())),
    )
    cases_file = plan.source and plan.source.path and plan.source.path.resolve()
    files = [each for each in used_files(root) if root / each != cases_file]
    try:
        if unseen := next(filter(None, (each.unseen for each in observations.values())), ""):
            raise _Unrepeatable(unseen)
        recording = _Recorder(plan, observations, blank).record()
    except _Unrepeatable as problem:
        prompts = [each.sent for each in find_prompts(observations.values(), plan.target.name)]
        recording = replace(blank, prompts=prompts, problem=error_message(problem))
    return replace(recording, files=file_digests(root, files))


class _Recorder:
    def __init__(self, plan: Plan, observations: Mapping[str, Observation], blank: Recording) -> None:
        self._plan, self._observations, self._blank = plan, observations, blank
        self._cases = {case.hash: case for case in plan.cases}
        tested = plan.models[0].name if plan.models else ""
        self._player = Player(tested, blank.models, blank.one_thread, user_messages=blank.user_messages)
        self._table: dict[str, int] = {}

    def record(self) -> Recording:
        chosen = choose_samples(self._observations)
        first = [self._play(case, self._answers(case), sends_embeddings=True) for case in chosen]
        if any(not each.has_asked_all and not each.error for each in first):
            return self._from_evaluation(chosen, first)
        second = [self._play(each.case.hash, each.script.answers) for each in first]
        samples = list(map(self._sample, first, second))
        rest = sorted(self._observations.keys() - set(chosen))[:MAX_OTHERS]
        labelling = labelling_prompts(self._observations.values())
        recorder = OthersRecorder(self._plan, self._player, self._with_samples(samples), labelling)
        recording, played = recorder.record({case: (self._cases[case], self._answers(case)) for case in rest})
        found = find_prompts((each.observation for each in (*second, *played)), self._plan.target.name)
        return replace(recording, prompts=[each.sent for each in found])

    def _answers(self, case: str) -> list[Answer]:
        name = self._player.model_name
        return [
            answer_of(call, replace(call.request, model=name(call.request.model)).lines())
            for call in self._observations[case].calls
        ]

    def _play(self, case: str, answers: Sequence[Answer], *, sends_embeddings: bool = False) -> Playback:
        script = partial(Script, answers)
        playback = self._player.play_whole(
            self._plan, self._cases[case], script, sends_embeddings=sends_embeddings
        )
        if playback.blocked:
            raise _Unrepeatable(playback.blocked)
        if playback.error and self._observations[case].has_returned:
            raise _Unrepeatable(
                tr("It fails on a second run of {case}: {error}", case=playback.case.id, error=playback.error)
            )
        return playback

    def _sample(self, first: Playback, second: Playback) -> Sample:
        earlier, calls = list(first.calls), []
        for each in second.calls:
            if not (twin := next((e for e in earlier if e.answer is each.answer), None)):
                raise _changeable(first.case)
            earlier.remove(twin)
            lines = with_holes(twin.lines, each.lines)
            if lines is None or each.answer is None:
                raise _changeable(first.case)
            calls.append(replace(each.answer.call, request=pack(lines, self._table)))
        if len(calls) != len(first.calls) or (outcome := with_holes(first.outcome, second.outcome)) is None:
            raise _changeable(first.case)
        return Sample(first.case.hash, calls, pack(outcome, self._table))

    def _with_samples(self, samples: list[Sample]) -> Recording:
        size = sum(map(len, self._table)) + sum(
            len(c.whole) + len(c.reply.text) for s in samples for c in s.calls
        )
        if size > MAX_SIZE:
            raise _Unrepeatable(
                tr(
                    "Its requests and replies have over {limit:,} characters, too many for a lock.",
                    limit=MAX_SIZE,
                )
            )
        return replace(self._blank, lines=list(self._table), samples=samples)

    def _from_evaluation(self, chosen: Sequence[str], replays: Sequence[Playback]) -> Recording:
        """Only the first run in a process sends everything, and borrowed replies would spoil its cache."""
        samples = []
        for case, replay in zip(chosen, replays, strict=True):
            calls = [
                replace(each.call, request=pack(each.lines, self._table)) for each in replay.script.answers
            ]
            seen = self._observations[case]
            outcome = lines_of(seen.outcome, seen.secrets) if seen.has_returned else replay.outcome
            samples.append(Sample(case, calls, pack(outcome, self._table)))
        found = find_prompts((self._observations[case] for case in chosen), self._plan.target.name)
        prompts = [replace(each.sent, model=self._player.model_name(each.sent.model)) for each in found]
        return replace(self._with_samples(samples), prompts=prompts, has_cache=True)


def _changeable(case: Case) -> _Unrepeatable:
    return _Unrepeatable(
        tr(
            "Two runs of {case} with the same replies differ in their numbers of requests or lines. "
            "It may keep a history between calls.",
            case=case.id,
        )
    )
