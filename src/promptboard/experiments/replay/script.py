"""The replies for one run of a function, and which request gets which."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from promptboard.capture.calls import SeenCall
from promptboard.capture.matching import LineMatcher
from promptboard.capture.places import function_of
from promptboard.capture.wire import EMBEDDINGS
from promptboard.core.messages import Reply
from promptboard.core.text.words import HAN
from promptboard.lockfile.recording import RecordedCall, RecordedReply, Recording, Sample

_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
# Beside the share of common words: a request that was rewritten still comes from its function, in its turn.
_SAME_FUNCTION, _NEXT_IN_TURN = 0.5, 0.3


@dataclass(frozen=True, eq=False)
class Answer:
    """A recorded call, with its request unpacked."""

    call: RecordedCall
    lines: Sequence[str]

    @property
    def reply(self) -> Reply:
        recorded = self.call.reply
        return Reply(recorded.text, recorded.finish, tool_calls=recorded.tool_calls)

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.lines)


def answer_of(call: SeenCall, lines: Sequence[str]) -> Answer:
    reply = call.reply or Reply("")
    recorded = RecordedCall(
        prompt=call.prompt,
        function=function_of(call.place),
        request="",
        reply=RecordedReply(reply.text, reply.finish, reply.tool_calls),
        protocol=call.protocol,
        status=call.status,
        whole=call.whole,
    )
    return Answer(recorded, lines)


def answers_of(recording: Recording, sample: Sample) -> list[Answer]:
    return [Answer(call, recording.unpack(call.request)) for call in sample.calls]


@dataclass
class Script:
    """A case's own replies. Each is given once, if possible to the request that it answered."""

    answers: Sequence[Answer]
    # The answers that were given, each with whether its request was the recorded one.
    given: dict[Answer, bool] = field(default_factory=dict)

    def choose(
        self, call: SeenCall, lines: Sequence[str], matcher: LineMatcher, prompts: Collection[str]
    ) -> tuple[Answer | None, bool]:
        """The answer, and whether the request is the recorded one. The call's place has sent ``prompts``."""
        answers = self.of_kind(call)
        for answer in answers:
            if not self.given.get(answer) and matcher.same(answer.lines, lines):
                self.given[answer] = True
                return answer, True
        free = [each for each in answers if each not in self.given]
        words, function = _words(lines), function_of(call.place)

        def fit(answer: Answer) -> float:
            hints = _SAME_FUNCTION * (answer.call.function == function) + _NEXT_IN_TURN * (answer in free[:1])
            return _overlap(words, answer.words) + hints

        if best := max(free or answers, key=fit, default=None):
            self.given.setdefault(best, False)
        return best, False

    def of_kind(self, call: SeenCall) -> list[Answer]:
        wants_vectors = call.protocol == EMBEDDINGS
        return [each for each in self.answers if (each.call.protocol == EMBEDDINGS) == wants_vectors]


def _words(lines: Sequence[str]) -> frozenset[str]:
    return frozenset(_WORD.findall("\n".join(lines)))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
