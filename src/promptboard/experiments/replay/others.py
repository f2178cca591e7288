"""The cases that are not samples. The lock holds digests of their requests, and a few replies."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, cast

from promptboard.capture.calls import SeenCall
from promptboard.capture.digests import Digester
from promptboard.capture.matching import LineMatcher
from promptboard.experiments.replay.script import Answer, Script
from promptboard.lockfile.recording import RecordedCall, Recording

# A case that is "borrowed" gets a sample's replies although its own would matter. One that is "unsteady"
# sends or returns something else in every run, and only shows which text belongs to the templates.
State = Literal["exact", "borrowed", "unsteady"]


@dataclass(frozen=True)
class OtherCase:
    """``calls`` pairs each request's digest with the position of its reply in ``Recording.replies``."""

    state: State
    has_raised: bool
    outcome: str
    calls: Sequence[tuple[str, int]]

    @classmethod
    def parse(cls, line: str) -> OtherCase:
        state, ending, outcome, *calls = line.split()
        pairs = [(digest, int(at)) for digest, _, at in (each.partition(":") for each in calls)]
        return cls(cast(State, state), ending == "raises", outcome, pairs)

    def line(self) -> str:
        calls = (f"{digest}:{at}" for digest, at in self.calls)
        return " ".join([self.state, "raises" if self.has_raised else "returns", self.outcome, *calls])

    def script(self, recording: Recording, digesters: Sequence[Digester]) -> DigestScript:
        answers = [
            Answer(with_call_ids(recording.replies[at], turn), [digest])
            for turn, (digest, at) in enumerate(self.calls)
        ]
        return DigestScript(answers, digesters=digesters)


@dataclass
class DigestScript(Script):
    """Each answer's only line is the digest of its request."""

    digesters: Sequence[Digester] = field(default=(), kw_only=True)

    def choose(
        self, call: SeenCall, lines: Sequence[str], matcher: LineMatcher, prompts: Collection[str]
    ) -> tuple[Answer | None, bool]:
        answers = self.of_kind(call)
        for digest in (each.digest(lines) for each in self.digesters):
            if answer := next((e for e in answers if e.lines[0] == digest and not self.given.get(e)), None):
                self.given[answer] = True
                return answer, True
        best = min(
            answers, key=lambda each: (each.call.prompt not in prompts, each in self.given), default=None
        )
        if best:
            self.given.setdefault(best, False)
        return best, False


def with_call_ids(call: RecordedCall, turn: int | None) -> RecordedCall:
    """Ids differ in every reply, so equal replies are held once and without them."""
    tools = (
        replace(each, id="" if turn is None else f"call_{turn}_{n}")
        for n, each in enumerate(call.reply.tool_calls)
    )
    return replace(call, reply=replace(call.reply, tool_calls=tuple(tools)))


def digester_for(recording: Recording, *later: datetime) -> Digester:
    samples = [
        [
            line
            for packed in (*(c.request for c in each.calls), each.outcome)
            for line in recording.unpack(packed)
        ]
        for each in recording.samples
        if each.calls
    ]
    return Digester(samples, [recording.recorded, *later])
