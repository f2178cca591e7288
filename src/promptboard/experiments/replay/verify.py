"""Replay a locked function, and say how what it sends and returns differs from the lock."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from promptboard.capture.clock import TimeShift, local_now
from promptboard.capture.discovery import FoundPrompt, find_prompts
from promptboard.capture.edits import Edits
from promptboard.capture.matching import LineMatcher
from promptboard.capture.project import file_digests, text_of, used_files, watch_files
from promptboard.capture.wire import EMBEDDINGS
from promptboard.core.i18n import tr
from promptboard.evals.plan import Plan
from promptboard.experiments.old_entries import revisions_in
from promptboard.experiments.replay.caches import cache_error
from promptboard.experiments.replay.differences import LockComparison, ReplayPass
from promptboard.experiments.replay.others import digester_for
from promptboard.experiments.replay.player import Playback, Player
from promptboard.experiments.replay.prompt_changes import PromptChange, changes_to, restored
from promptboard.experiments.replay.script import Script, answers_of
from promptboard.lockfile.recording import Recording
from promptboard.prompts.revisions import REVISIONS, Tested
from promptboard.prompts.spec import Change, changed_keys
from promptboard.runtime.target import note_replayed


@dataclass
class Verification:
    """``residue`` is what still differs when every change to a prompt that can be undone is undone.

    ``unverified`` says what could not be run. ``cases`` counts the cases that were compared.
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
        return restored(self.found, self.prompt_changes, kept)


class Verifier:
    """``known_files`` were in use before the function was loaded, so they say nothing of it.

    ``revision`` is that of the lock's entry.
    """

    def __init__(
        self,
        recording: Recording,
        tested: str,
        plan: Plan,
        root: Path,
        known_files: set[str] | None = None,
        revision: int = len(REVISIONS),
    ) -> None:
        watch_files()
        self._recording, self._plan, self._root = recording, plan, root
        self._revision = revision
        self._known_files = used_files(root) if known_files is None else known_files
        self._cases = {case.hash: case for case in plan.cases}
        # Today's date in a request may be the clock's, or data that was there when it was locked.
        self._digesters = digester_for(recording, local_now()), digester_for(recording)
        self._edited = changed_keys(recording.files, file_digests(root, recording.files))
        matcher = LineMatcher(TimeShift(recording.recorded, local_now()), text_of(root, self._edited))
        self._player = Player(
            tested, recording.models, recording.one_thread, matcher, recording.user_messages
        )
        self._comparison = LockComparison(recording, plan.target.name, matcher, self._digesters)

    def own_models(self) -> set[str]:
        if self._has_new_cache(self._play_samples()):
            note_replayed(self._plan.target, self._comparison.samples)
            raise cache_error(self._plan)
        return self._player.models

    def verify(self, *, thorough: bool = False) -> Verification:
        """Unless it is ``thorough``, the other cases are run only if a sample or a file has changed."""
        # A revision may change only the requests of cases that are not samples.
        thorough |= self._revision < len(REVISIONS) and any(e.slots is None for e in self._recording.prompts)
        run = ReplayPass(self._play_samples())
        result = Verification(edited_files=self._edited_files(), models=self._player.models)
        result.addresses = {
            e.call.address for p in run.samples for e in p.calls if e.call.protocol != EMBEDDINGS
        }
        differs = any(self._comparison.changes(run))
        is_stuck = any(each.has_hung for each in run.samples) or (
            any(self._comparison.failures(run)) and not differs
        )
        result.has_cache = self._recording.has_cache
        if (differs or thorough or result.edited_files) and not is_stuck and not result.has_cache:
            result.has_cache = self._has_new_cache(run.samples)
            run.others = [] if result.has_cache else self._play_others()
        if result.has_cache:
            note_replayed(self._plan.target, self._comparison.samples)
        result.cases, result.unverified = (
            len(self._comparison.compared(run)),
            list(self._comparison.failures(run)),
        )
        if result.has_cache and not self._recording.has_cache:
            result.unverified.append(
                tr("It now keeps answers between calls, so its other cases were not replayed. Lock it again.")
            )
        if not run.samples:
            result.unverified = [tr("None of the cases whose replies the lock holds is there any more.")]
        if differs or thorough or result.edited_files:
            self._explain(result, run, may_rerun=not is_stuck)
        return result

    def _explain(self, result: Verification, run: ReplayPass, *, may_rerun: bool) -> None:
        result.found = find_prompts((each.observation for each in run.everything), self._plan.target.name)
        residue = list(self._comparison.changes(run))
        # Only our own prompts have parts that no request shows, such as a tool's code or a rare branch.
        suspects = [each for each in result.found if residue or each.caller]
        result.prompt_changes = [
            each
            for prompt in suspects
            for each in changes_to(prompt, result.found, self._recording, self._player, run.everything)
        ]
        if result.has_cache:
            # A second replay would be answered from the function's cache.
            residue = [] if result.prompt_changes else residue
        elif residue and may_rerun and any(each.shown.kind != "code" for each in result.prompt_changes):
            edits = result.restored()
            residue = list(
                self._comparison.changes(ReplayPass(self._play_samples(edits), self._play_others(edits)))
            )
        result.residue = _unexplained(residue, result.prompt_changes)
        if any(each.kind == "code" for each in result.changes):
            own = (Tested(each.caller.prompt.definition) for each in result.found if each.caller)
            revised = [Change(each.part, "code", "changed") for each in revisions_in(self._revision, own)]
            result.residue = [*result.residue, *revised]

    def _has_new_cache(self, samples: Sequence[Playback]) -> bool:
        """Replayed replies must not get into it, or they would answer for the model afterwards."""
        pairs = zip(samples, self._play_samples(), strict=False)
        return any(len(second.calls) < len(first.calls) for first, second in pairs)

    def _edited_files(self) -> list[str]:
        source = self._plan.source and self._plan.source.path
        new = used_files(self._root) - self._known_files - self._recording.files.keys()
        return [*self._edited, *sorted(e for e in new if not source or self._root / e != source.resolve())]

    def _play_samples(self, edits: Edits | None = None) -> list[Playback]:
        scripts = {
            case: partial(Script, answers_of(self._recording, each))
            for case, each in self._comparison.samples.items()
        }
        return list(self._play(scripts, edits))

    def _play_others(self, edits: Edits | None = None) -> list[Playback]:
        scripts = {
            case: partial(each.script, self._recording, self._digesters)
            for case, each in self._comparison.others.items()
        }
        return list(self._play(scripts, edits))

    def _play(self, scripts: Mapping[str, Callable[[], Script]], edits: Edits | None) -> Iterator[Playback]:
        for case, script in scripts.items():
            if case in self._cases:
                yield (playback := self._player.play_whole(self._plan, self._cases[case], script, edits))
                if playback.has_hung:
                    return


def _unexplained(residue: Sequence[Change], changes: Sequence[PromptChange]) -> list[Change]:
    """The first of each name, apart from those that a change which can't be undone accounts for."""
    stuck = {f"data in {each.prompt.name}" for each in changes if each.shown.kind == "code"}
    first = {each.name: each for each in reversed(residue)}
    return [
        change
        for name, change in reversed(first.items())
        if name not in stuck and not (stuck and name.startswith("requests for "))
    ]
