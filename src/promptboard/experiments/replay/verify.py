"""Replay a locked function, and say how what it sends and returns differs from the lock."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from promptboard.capture.alignment import aligned
from promptboard.capture.clock import TimeShift, local_now
from promptboard.capture.discovery import FoundPrompt, find_prompts
from promptboard.capture.edits import Edits
from promptboard.capture.matching import LineMatcher
from promptboard.capture.project import file_digests, text_of, used_files, watch_files
from promptboard.capture.prompts import SentPrompt, prefix_of
from promptboard.capture.rewrite import Misfit
from promptboard.capture.sent import TEXT_MARK
from promptboard.capture.wire import EMBEDDINGS
from promptboard.core.i18n import tr
from promptboard.core.text.listing import listed
from promptboard.errors import UsageError
from promptboard.evals.plan import Plan
from promptboard.experiments.replay.caches import cache_error
from promptboard.experiments.replay.others import OtherCase, digester_for
from promptboard.experiments.replay.player import Playback, Player
from promptboard.experiments.replay.script import Script, answers_of
from promptboard.lockfile.recording import Recording
from promptboard.prompts.spec import Change, changed_keys, diff_lines
from promptboard.runtime.target import note_replayed

# An edit that fits the requests of so many cases is taken to fit them all.
_TRIED = 50


@dataclass(frozen=True)
class PromptChange:
    """``own`` is the change as its prompt names it, and ``shown`` as the function does."""

    prompt: FoundPrompt
    old: SentPrompt
    own: Change
    shown: Change


@dataclass
class Verification:
    """``residue`` is what still differs when every change to a prompt that can be undone is undone.

    ``unverified`` says what could not be run. ``cases`` counts the cases that were run.
    """

    found: Sequence[FoundPrompt] = ()
    prompt_changes: Sequence[PromptChange] = ()
    residue: Sequence[Change] = ()
    unverified: list[str] = field(default_factory=list)
    edited_files: Sequence[str] = ()
    models: Collection[str] = ()
    addresses: Collection[str] = ()
    cases: int = 0
    has_cache: bool = False

    @property
    def changes(self) -> list[Change]:
        return [*(each.shown for each in self.prompt_changes), *self.residue]

    def restored(self, applied: Collection[Change] = ()) -> Edits:
        """The locked prompts with some of the changes, and with all that can't be undone."""
        kept = [each for each in self.prompt_changes if each.shown in applied or each.shown.kind == "code"]
        return _restored(self.found, self.prompt_changes, kept)


@dataclass
class _Pass:
    """One run of the samples, and maybe of the other cases."""

    samples: list[Playback] = field(default_factory=list)
    others: list[Playback] = field(default_factory=list)


class Verifier:
    """``known_files`` were in use before the function was loaded, so they say nothing of it."""

    def __init__(
        self, recording: Recording, tested: str, plan: Plan, root: Path, known_files: set[str] | None = None
    ) -> None:
        watch_files()
        self._recording, self._plan, self._root = recording, plan, root
        self._known_files = used_files(root) if known_files is None else known_files
        self._cases = {case.hash: case for case in plan.cases}
        self._samples = {each.case: each for each in recording.samples}
        self._others = {case: OtherCase.parse(line) for case, line in recording.others.items()}
        # Today's date in a request may be the clock's, or data that was there when it was locked.
        self._digesters = digester_for(recording, local_now()), digester_for(recording)
        self._edited = changed_keys(recording.files, file_digests(root, recording.files))
        matcher = LineMatcher(TimeShift(recording.recorded, local_now()), text_of(root, self._edited))
        self._player = Player(tested, recording.models, recording.one_thread, matcher=matcher)

    def own_models(self) -> set[str]:
        self._refuse_cache(self._play_samples())
        return self._player.models

    def verify(self, *, thorough: bool = False) -> Verification:
        """Unless it is ``thorough``, the other cases are run only if a sample or a file has changed."""
        run = _Pass(self._play_samples())
        result = Verification(edited_files=self._edited_files(), models=self._player.models)
        result.addresses = {
            e.call.address for p in run.samples for e in p.calls if e.call.protocol != EMBEDDINGS
        }
        differs = any(self._residue(run))
        is_stuck = any(each.has_hung for each in run.samples) or (any(self._failures(run)) and not differs)
        result.has_cache = self._recording.has_cache
        if (differs or thorough or result.edited_files) and not is_stuck and not result.has_cache:
            result.has_cache = self._has_new_cache(run.samples)
            run.others = [] if result.has_cache else self._play_others()
        if result.has_cache:
            note_replayed(self._plan.target, self._samples)
        compared = [each for each in run.others if self._others[each.case.hash].state != "unsteady"]
        result.cases, result.unverified = len(run.samples) + len(compared), list(self._failures(run))
        if result.has_cache and not self._recording.has_cache:
            result.unverified.append(
                tr("It now keeps answers between calls, so its other cases were not replayed. Lock it again.")
            )
        if not run.samples:
            result.unverified = [tr("None of the cases whose replies the lock holds is there any more.")]
        if not (differs or thorough or result.edited_files):
            return result
        result.found = find_prompts(
            (e.observation for e in (*run.samples, *run.others)), self._plan.target.name
        )
        residue = list(self._residue(run))
        # Only our own prompts have parts that no request shows, such as a tool's code or a rare branch.
        suspects = [each for each in result.found if residue or each.caller]
        result.prompt_changes = [
            each for prompt in suspects for each in self._changes(prompt, result.found, run)
        ]
        if result.has_cache:
            # A second replay would be answered from the function's cache.
            residue = [] if result.prompt_changes else residue
        elif residue and not is_stuck and any(each.shown.kind != "code" for each in result.prompt_changes):
            edits = result.restored()
            residue = list(self._residue(_Pass(self._play_samples(edits), self._play_others(edits))))
        result.residue = _unexplained(residue, result.prompt_changes)
        return result

    def _has_new_cache(self, samples: Sequence[Playback]) -> bool:
        """Borrowed replies must not get into it, or they would answer for the model afterwards."""
        pairs = zip(samples, self._play_samples(), strict=False)
        return any(len(second.calls) < len(first.calls) for first, second in pairs)

    def _refuse_cache(self, samples: Sequence[Playback]) -> None:
        if self._has_new_cache(samples):
            note_replayed(self._plan.target, self._samples)
            raise cache_error(self._plan)

    def _edited_files(self) -> list[str]:
        source = self._plan.source and self._plan.source.path
        new = used_files(self._root) - self._known_files - self._recording.files.keys()
        return [*self._edited, *sorted(e for e in new if not source or self._root / e != source.resolve())]

    def _play_samples(self, edits: Edits | None = None) -> list[Playback]:
        scripts = {
            case: partial(Script, answers_of(self._recording, each)) for case, each in self._samples.items()
        }
        return list(self._play(scripts, edits))

    def _play_others(self, edits: Edits | None = None) -> list[Playback]:
        scripts = {
            case: partial(each.script, self._recording, self._digesters)
            for case, each in self._others.items()
        }
        return list(self._play(scripts, edits))

    def _play(self, scripts: Mapping[str, Callable[[], Script]], edits: Edits | None) -> Iterator[Playback]:
        for case, script in scripts.items():
            if case in self._cases:
                yield (playback := self._player.play_whole(self._plan, self._cases[case], script, edits))
                if playback.has_hung:
                    return

    def _has_failed(self, playback: Playback) -> bool:
        """It could not run to its end, as it did for the lock."""
        if playback.blocked or not playback.error:
            return bool(playback.blocked)
        if sample := self._samples.get(playback.case.hash):
            return self._recording.unpack(sample.outcome) != playback.outcome
        other = self._others[playback.case.hash]
        return other.state != "unsteady" and not other.has_raised

    def _failures(self, run: _Pass) -> Iterator[str]:
        failed = [each for each in (*run.samples, *run.others) if self._has_failed(each)]
        for each in failed[:1]:
            unreached = {e.call.prompt for p in failed for e in p.script.answers if e not in p.script.given}
            cases, reason = listed((p.case.id for p in failed), 3, ""), each.blocked or each.error
            if names := sorted(filter(None, unreached)) if each in run.samples else []:
                yield tr(
                    "It could not be run on {cases}, so its output and its requests from {prompts} were not "
                    "verified. {reason}",
                    cases=cases,
                    prompts=listed(names, 5, "`"),
                    reason=reason,
                )
            else:
                yield tr(
                    "It could not be run to its end on {cases}, so those were not verified. {reason}",
                    cases=cases,
                    reason=reason,
                )

    def _residue(self, run: _Pass) -> Iterator[Change]:
        """Every difference from the lock, as a change of code or data."""
        matcher, has_diff = self._player.matcher, False
        for playback in run.samples:
            changes = list(self._request_changes(playback))
            locked = self._recording.unpack(self._samples[playback.case.hash].outcome)
            if not changes and not self._has_failed(playback) and not matcher.same(locked, playback.outcome):
                diff = diff_lines(matcher.resolve(locked, playback.outcome), playback.outcome)
                changes.append(Change(f"output of {self._plan.target.name}", "code", "changed", diff))
            has_diff |= bool(changes)
            yield from changes
        if not has_diff:
            yield from self._other_changes(run.others)

    def _request_changes(self, playback: Playback) -> Iterator[Change]:
        given, own = playback.script.given, self._plan.target.name
        for each in playback.calls:
            if each.is_same:
                continue
            name = EMBEDDINGS if each.call.protocol == EMBEDDINGS else each.call.prompt or own
            is_new = (
                not each.answer or given[each.answer] or len(playback.calls) > len(playback.script.answers)
            )
            old = self._player.matcher.resolve(each.answer.lines, each.lines) if each.answer else []
            diff = _shown(diff_lines([] if is_new else old, each.lines))
            yield Change(f"calls of {own}" if is_new else f"data in {name}", "code", "changed", diff)
        for answer in playback.script.answers if not self._has_failed(playback) else ():
            if answer not in given:
                yield Change(f"calls of {own}", "code", "changed", _shown(diff_lines(answer.lines, [])))

    def _other_changes(self, others: Sequence[Playback]) -> Iterator[Change]:
        """The lock has only digests of these cases, so only today's side can be shown."""
        requests, results = [], []
        for each in others:
            if (locked := self._others[each.case.hash]).state == "unsteady":
                continue
            if not all(call.is_same for call in each.calls) or not (
                each.has_asked_all or self._has_failed(each)
            ):
                requests.append(each)
            elif not self._has_failed(each) and all(
                e.digest(each.outcome) != locked.outcome for e in self._digesters
            ):
                results.append(each)
        if requests:
            known = set(self._recording.lines)
            lines = [
                f"+{line}"
                for e in requests[0].calls
                if not e.is_same
                for line in e.lines
                if line not in known
            ]
            yield Change(
                f"requests for {listed((e.case.id for e in requests), 3, '')}",
                "code",
                "changed",
                _shown(lines),
            )
        if results:
            lines = [f"+{line}" for line in results[0].outcome]
            yield Change(
                f"outputs for {listed((e.case.id for e in results), 3, '')}", "code", "changed", lines
            )

    def _changes(self, prompt: FoundPrompt, found: Sequence[FoundPrompt], run: _Pass) -> list[PromptChange]:
        locked = {each.name: each for each in self._recording.prompts}
        old, today = locked.get(prompt.name), prompt.sent
        if not old or (old.slots is None) != (today.slots is None):
            return []
        old = aligned(old, prompt, self._player.matcher)
        prefix = prefix_of(prompt.name, [*locked, *(each.name for each in found)])
        changes = [
            PromptChange(prompt, old, each, replace(each, name=prefix + each.name))
            for each in old.diff(today)
            # What these do to a request shows in the request.
            if not (each.kind == "code" and (each.how == "edited" or each.name == "parameters"))
        ]
        return [
            each
            if self._can_undo(each, changes, found, run)
            else replace(each, shown=replace(each.shown, kind="code", name=_as_code(each.shown)))
            for each in changes
        ]

    def _can_undo(
        self, change: PromptChange, changes: Sequence[PromptChange], found: Sequence[FoundPrompt], run: _Pass
    ) -> bool:
        if (
            change.own.kind == "code"
            or not change.prompt.is_editable
            or (change.own.name == "model" and self._player.tested)
        ):
            return False
        try:
            edits = _restored(found, changes, [each for each in changes if each is not change])
            for playback in (*run.samples, *run.others)[:_TRIED]:
                for each in playback.calls:
                    if each.wire and each.call.protocol != EMBEDDINGS:
                        edits.request(each.wire, each.call)
        except (Misfit, UsageError):
            return False
        return True


def _restored(
    found: Sequence[FoundPrompt], changes: Sequence[PromptChange], kept: Sequence[PromptChange]
) -> Edits:
    edits = Edits(found)
    for prompt, old in {each.prompt: each.old for each in changes if each not in kept}.items():
        edits = edits.restored(prompt, old, [each.own for each in kept if each.prompt is prompt])
    return edits


def _as_code(change: Change) -> str:
    return f"setting {change.name}" if change.kind == "setting" else change.name


def _unexplained(residue: Sequence[Change], changes: Sequence[PromptChange]) -> list[Change]:
    """The first of each name, apart from those that a change which can't be undone accounts for."""
    stuck = {f"data in {each.prompt.name}" for each in changes if each.shown.kind == "code"}
    first = {each.name: each for each in reversed(residue)}
    return [
        change
        for name, change in reversed(first.items())
        if name not in stuck and not (stuck and name.startswith("requests for "))
    ]


def _shown(diff: Sequence[str]) -> list[str]:
    return [line[:1] + line[1:].removeprefix(TEXT_MARK) for line in diff]
