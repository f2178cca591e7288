"""Record the cases that are not samples.

A reply that the function only passes on is replaced by a sample's, which keeps its text out of the lock.
A reply that decides something, such as a label, a tool's arguments or a vector, is held.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from promptboard.capture.sent import TEXT_MARK
from promptboard.capture.wire import EMBEDDINGS
from promptboard.datasets.case import Case
from promptboard.evals.plan import Plan
from promptboard.experiments.replay.others import OtherCase, State, digester_for, with_call_ids
from promptboard.experiments.replay.player import Playback, Player
from promptboard.experiments.replay.script import Answer, Script
from promptboard.lockfile.recording import RecordedCall, Recording

# In characters. Above it, the remaining cases borrow every reply.
MAX_HELD = 2_000_000


class OthersRecorder:
    """``labelling`` prompts have short replies that repeat. Code may act on those later, so they are held."""

    def __init__(self, plan: Plan, player: Player, recording: Recording, labelling: Collection[str]) -> None:
        self._plan, self._player, self._recording, self._labelling = plan, player, recording, labelling
        self._digester = digester_for(recording)
        self._sampled = [_bare(call) for sample in recording.samples for call in sample.calls]
        self._replies: dict[RecordedCall, int] = {}
        self._size = 0

    def record(self, cases: Mapping[str, tuple[Case, list[Answer]]]) -> tuple[Recording, list[Playback]]:
        others, played = {}, []
        for key, (case, answers) in cases.items():
            other, playback = self._record_case(case, [Answer(_bare(e.call), e.lines) for e in answers])
            others[key] = other.line()
            played.append(playback)
            if playback.has_hung:
                break
        return replace(self._recording, others=others, replies=list(self._replies)), played

    def _record_case(self, case: Case, own: Sequence[Answer]) -> tuple[OtherCase, Playback]:
        state: State = "exact"
        if self._size > MAX_HELD:
            vectors = [Answer(each, []) for each in self._sampled if each.protocol == EMBEDDINGS][:1]
            state, playback = "borrowed", self._play(case, [*map(self._borrowed, own), *vectors])
        else:
            playback = self._play(case, own, sends_embeddings=True)
            answers = playback.script.answers
            texts = [self._borrowed(each) if self._is_free_text(each) else each for each in answers]
            if any(a.call.reply.text != b.call.reply.text for a, b in zip(answers, texts, strict=True)):
                borrowing = self._play(case, texts)
                playback = (
                    borrowing if self._around_texts(borrowing) == self._around_texts(playback) else playback
                )
        # The ids of tool calls go by this order, so the script is run once more as check will run it.
        other = self._case_of(playback, state)
        recording = replace(self._recording, replies=list(self._replies))
        again = self._player.play_whole(self._plan, case, partial(other.script, recording, [self._digester]))
        if (
            again.has_hung
            or not again.is_as_recorded
            or self._digester.digest(again.outcome) != other.outcome
        ):
            other = replace(other, state="unsteady")
        return other, again

    def _play(self, case: Case, answers: Sequence[Answer], *, sends_embeddings: bool = False) -> Playback:
        numbered = [Answer(with_call_ids(each.call, turn), each.lines) for turn, each in enumerate(answers)]
        return self._player.play_whole(
            self._plan, case, partial(Script, numbered), sends_embeddings=sends_embeddings
        )

    def _case_of(self, playback: Playback, state: State) -> OtherCase:
        # Embeddings come last, where they were added, so every other answer keeps its position.
        order = {answer: at for at, answer in enumerate(playback.script.answers)}
        answered = [(each.answer, each.lines) for each in playback.calls if each.answer]
        calls = [
            (self._digester.digest(lines), self._position(with_call_ids(_bare(answer.call), None)))
            for answer, lines in sorted(answered, key=lambda pair: order[pair[0]])
        ]
        return OtherCase(state, bool(playback.error), self._digester.digest(playback.outcome), calls)

    def _position(self, call: RecordedCall) -> int:
        if call not in self._replies:
            self._size += len(call.whole) + len(call.reply.text)
            self._size += sum(len(each.arguments) for each in call.reply.tool_calls)
        return self._replies.setdefault(call, len(self._replies))

    def _is_free_text(self, answer: Answer) -> bool:
        call = answer.call
        return (
            bool(call.reply.text.strip()) and not call.reply.tool_calls and call.prompt not in self._labelling
        )

    def _borrowed(self, answer: Answer) -> Answer:
        own = answer.call
        kind = own.prompt, own.status, bool(own.reply.tool_calls)
        alike = (e for e in self._sampled if (e.prompt, e.status, bool(e.reply.tool_calls)) == kind)
        return Answer(next(alike, own), answer.lines)

    def _around_texts(self, playback: Playback) -> list[str]:
        """Digests of what the function sent and returned, apart from the free text of its replies."""
        texts = {each.call.reply.text.strip() for each in playback.script.answers if self._is_free_text(each)}
        forms = {
            form
            for text in texts
            for form in (text.replace("\n", f"\n{TEXT_MARK}"), json.dumps(text, ensure_ascii=False)[1:-1])
        }

        def without_texts(lines: Sequence[str]) -> str:
            whole = "\n".join(lines)
            for form in sorted(forms, key=len, reverse=True):
                whole = whole.replace(form, "")
            return self._digester.digest([line.strip() for line in whole.split("\n") if line.strip()])

        return [
            *sorted(without_texts(each.lines) for each in playback.calls),
            without_texts(playback.outcome),
        ]


def _bare(call: RecordedCall) -> RecordedCall:
    """A whole response is kept only where a reply can't stand for it."""
    is_reply = call.status < 300 and call.protocol != EMBEDDINGS
    return replace(call, function="", request="", whole="" if is_reply else call.whole)
