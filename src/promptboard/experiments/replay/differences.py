"""How the requests and outputs of a replay differ from the lock's, and what it could not run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from promptboard.capture.digests import Digester
from promptboard.capture.matching import LineMatcher
from promptboard.capture.sent import TEXT_MARK
from promptboard.capture.wire import EMBEDDINGS
from promptboard.core.i18n import tr
from promptboard.core.text.listing import listed
from promptboard.experiments.replay.others import OtherCase
from promptboard.experiments.replay.player import Playback
from promptboard.lockfile.recording import Recording
from promptboard.prompts.spec import Change, diff_lines


@dataclass
class ReplayPass:
    """One run of the samples, and maybe of the other cases."""

    samples: list[Playback]
    others: list[Playback] = field(default_factory=list)

    @property
    def everything(self) -> list[Playback]:
        return [*self.samples, *self.others]


class LockComparison:
    """``name`` is the function's. A digest that any of the ``digesters`` gives is the same as the lock's."""

    def __init__(
        self, recording: Recording, name: str, matcher: LineMatcher, digesters: Sequence[Digester]
    ) -> None:
        self._recording, self._name, self._matcher, self._digesters = recording, name, matcher, digesters
        self.samples = {each.case: each for each in recording.samples}
        self.others = {case: OtherCase.parse(line) for case, line in recording.others.items()}

    def compared(self, run: ReplayPass) -> list[Playback]:
        return [
            *run.samples,
            *(each for each in run.others if self.others[each.case.hash].state != "unsteady"),
        ]

    def _has_failed(self, playback: Playback) -> bool:
        """It could not run to its end, as it did for the lock."""
        if playback.blocked or not playback.error:
            return bool(playback.blocked)
        if sample := self.samples.get(playback.case.hash):
            return self._recording.unpack(sample.outcome) != playback.outcome
        other = self.others[playback.case.hash]
        return other.state != "unsteady" and not other.has_raised

    def failures(self, run: ReplayPass) -> Iterator[str]:
        failed = [each for each in run.everything if self._has_failed(each)]
        if not failed:
            return
        first = failed[0]
        unreached = {e.call.prompt for p in failed for e in p.script.answers if e not in p.script.given}
        cases, reason = _ids(failed), first.blocked or first.error
        if first in run.samples and (names := sorted(filter(None, unreached))):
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

    def changes(self, run: ReplayPass) -> Iterator[Change]:
        """Every difference from the lock, as a change of code or data."""
        matcher, has_diff = self._matcher, False
        for playback in run.samples:
            changes = list(self._request_changes(playback))
            locked = self._recording.unpack(self.samples[playback.case.hash].outcome)
            if not changes and not self._has_failed(playback) and not matcher.same(locked, playback.outcome):
                diff = diff_lines(matcher.resolve(locked, playback.outcome), playback.outcome)
                changes.append(Change(f"output of {self._name}", "code", "changed", diff))
            has_diff |= bool(changes)
            yield from changes
        if not has_diff:
            yield from self._other_changes(self.compared(run)[len(run.samples) :])

    def _request_changes(self, playback: Playback) -> Iterator[Change]:
        given, own = playback.script.given, self._name
        for each in playback.calls:
            if each.is_same:
                continue
            name = EMBEDDINGS if each.call.protocol == EMBEDDINGS else each.call.prompt or own
            is_new = (
                not each.answer or given[each.answer] or len(playback.calls) > len(playback.script.answers)
            )
            old = self._matcher.resolve(each.answer.lines, each.lines) if each.answer else []
            diff = _shown(diff_lines([] if is_new else old, each.lines))
            yield Change(f"calls of {own}" if is_new else f"data in {name}", "code", "changed", diff)
        for answer in playback.script.answers if not self._has_failed(playback) else ():
            if answer not in given:
                yield Change(f"calls of {own}", "code", "changed", _shown(diff_lines(answer.lines, [])))

    def _other_changes(self, others: Sequence[Playback]) -> Iterator[Change]:
        """The lock has only digests of these cases, so only today's side can be shown."""
        requests, outputs = [], []
        for each in others:
            has_failed, outcome = self._has_failed(each), self.others[each.case.hash].outcome
            if not all(call.is_same for call in each.calls) or not (each.has_asked_all or has_failed):
                requests.append(each)
            elif not has_failed and outcome not in (e.digest(each.outcome) for e in self._digesters):
                outputs.append(each)
        if requests:
            known = set(self._recording.lines)
            changed = (line for each in requests[0].calls if not each.is_same for line in each.lines)
            lines = _shown([f"+{line}" for line in changed if line not in known])
            yield Change(f"requests for {_ids(requests)}", "code", "changed", lines)
        if outputs:
            lines = [f"+{line}" for line in outputs[0].outcome]
            yield Change(f"outputs for {_ids(outputs)}", "code", "changed", lines)


def _ids(playbacks: Sequence[Playback]) -> str:
    return listed((each.case.id for each in playbacks), 3, "")


def _shown(diff: Sequence[str]) -> list[str]:
    return [line[:1] + line[1:].removeprefix(TEXT_MARK) for line in diff]
