"""Run a function on one case, and answer its requests from a script. No request reaches a model."""

from __future__ import annotations

import asyncio
import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.capture.calls import Observation, SeenCall, outcome_of
from promptboard.capture.clock import TimeShift, local_now
from promptboard.capture.edits import Edits
from promptboard.capture.forward import Send
from promptboard.capture.hooks import hooked, listening
from promptboard.capture.matching import LineMatcher
from promptboard.capture.places import Place
from promptboard.capture.responses import response_for
from promptboard.capture.rewrite import Misfit
from promptboard.capture.sent import sent_of_request
from promptboard.capture.wire import (
    EMBEDDINGS,
    WireRequest,
    WireResponse,
    error_response,
    without_secrets,
)
from promptboard.core.concurrency import Abandoned, run_sync, use_threads
from promptboard.core.credentials import secrets_in
from promptboard.core.i18n import cut_message, edit_message, error_with_type, tr
from promptboard.core.jsondata import as_json
from promptboard.core.messages import Backend, Reply, Request
from promptboard.datasets.case import Case
from promptboard.errors import ProviderError
from promptboard.evals.harness import TrialHarness
from promptboard.evals.plan import Plan
from promptboard.evals.stand_ins import StandIns
from promptboard.experiments.replay.others import DigestScript
from promptboard.experiments.replay.script import Answer, Script, answer_of
from promptboard.models.model import Model
from promptboard.models.providers.connection import public_url
from promptboard.runtime.scope import Caller, scoped

CASE_SECONDS = 60.0
# Beyond twice the recorded number, so many more requests of a case are answered.
_SPARE_CALLS = 50
_TRIES = 3
# It stands for the model of a prompt that names none, and is never reached.
_NO_MODEL = Model("replay", base_url="http://replay.invalid")


@dataclass(frozen=True)
class PlayedCall:
    """``is_same`` says that the request was the one that ``answer`` had answered."""

    call: SeenCall
    lines: list[str]
    answer: Answer | None
    is_same: bool
    wire: WireRequest | None


@dataclass
class Player:
    """What the runs of one replay share.

    If the function passed on a ``tested`` model, that name stands for each of its ``own_models``.

    """

    tested: str = ""
    own_models: Collection[str] = ()
    one_thread: bool = False

    matcher: LineMatcher = field(default_factory=lambda: LineMatcher(TimeShift(local_now(), local_now())))
    # What a simulated user said, by its case's hash.
    user_messages: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The models that the code has named.
    models: set[str] = field(default_factory=set)
    prompts_by_place: defaultdict[Hashable, set[str]] = field(default_factory=lambda: defaultdict(set))

    def play(
        self,
        plan: Plan,
        case: Case,
        script: Script,
        edits: Edits | None = None,
        *,
        sends_embeddings: bool = False,
    ) -> Playback:
        """With ``sends_embeddings``, those requests are sent, and their answers join the script."""
        playback = Playback(
            case=case,
            stand_ins=plan.stand_ins,
            edits=edits,
            observation=Observation(case.inputs),
            player=self,
            script=script,
            sends_embeddings=sends_embeddings,
        )
        with hooked(), _seeded(case.hash), playback.listening():
            run_sync(playback.run(plan))
        return playback

    def play_whole(
        self,
        plan: Plan,
        case: Case,
        script: Callable[[], Script],
        edits: Edits | None = None,
        *,
        sends_embeddings: bool = False,
    ) -> Playback:
        """A run that lacks a request is repeated: one that another task cancels is only sometimes sent."""
        runs: list[Playback] = []
        while len(runs) < _TRIES and not (runs and runs[-1].has_hung):
            runs.append(self.play(plan, case, script(), edits, sends_embeddings=sends_embeddings))
            if runs[-1].has_asked_all:
                return runs[-1]
            if not runs[-1].calls:
                break
        return runs[0]

    def model_name(self, own: str) -> str:
        self.models.add(own)
        is_known = own in (*self.own_models, self.tested, self.tested.partition(":")[2] or None)
        return self.tested if self.tested and is_known else own


@dataclass(eq=False, kw_only=True)
class Playback(TrialHarness):
    """``error`` says what the function raised, and ``blocked`` why a request could not be answered."""

    observation: Observation
    player: Player
    script: Script
    calls: list[PlayedCall] = field(default_factory=list)
    outcome: list[str] = field(default_factory=list)
    error: str = ""
    blocked: str = ""
    has_hung: bool = False
    sends_embeddings: bool = False

    @property
    def has_asked_all(self) -> bool:
        return len(self.script.given) == len(self.script.answers)

    @property
    def is_as_recorded(self) -> bool:
        return self.has_asked_all and all(each.is_same for each in self.calls)

    @contextmanager
    def listening(self) -> Iterator[None]:
        with scoped(models=(_NO_MODEL,), harness=self), listening(self):
            yield

    async def run(self, plan: Plan) -> None:
        if not self.player.one_thread:
            use_threads()
        timer = asyncio.timeout(CASE_SECONDS)
        try:
            async with timer:
                output = await self._output(plan)
            self.outcome = lines_of(output, self.observation.secrets)
        except (Exception, SystemExit, Abandoned) as error:
            self.outcome, self.has_hung = [f"raises {type(error).__name__}"], timer.expired()
            secrets = secrets_in(*self.observation.secrets)
            self.error = cut_message(
                edit_message(error_with_type(error), lambda e: without_secrets(e, secrets)), 300
            )
            if self.has_hung:
                self.error = tr("It did not end within {seconds:g} s.", seconds=CASE_SECONDS)

    async def _output(self, plan: Plan) -> Any:
        if not (case := self.case).is_conversation:
            return await plan.target(case.inputs)
        from promptboard.evals.conversation import replay_turns

        try:
            return await replay_turns(
                plan.target, case, self.begin, self.player.user_messages.get(case.hash, ())
            )
        finally:
            self.case = case

    def connect(self, model: Model, caller: Caller | None = None) -> Backend:
        other = self.edits.model(caller) if self.edits and caller else None
        own = caller.own_model if caller else ""
        return _ScriptedBackend(self.player.model_name(other.name if other else own), self, caller)

    def reply_to(self, model: str, request: Request, caller: Caller | None) -> Reply:
        call = self.observation.add_call(sent_of_request(model, request), caller=caller)
        if not (answer := self._choose(call, None)):
            raise ProviderError(tr("The lock has no reply to this request."), "request")
        return answer.reply

    def takes(self, wire: WireRequest) -> bool:
        return True

    async def answer(self, wire: WireRequest, place: Place, send: Send) -> WireResponse:
        try:
            edited, call = self.edited(wire, place)
        except Misfit:
            edited, call = wire, self.observation.calls[-1]
        if wire.protocol != EMBEDDINGS:
            call.request = replace(call.request, model=self.player.model_name(wire.model))
            if call.edited:
                call.edited = replace(call.edited, model=self.player.model_name(edited.model))
        elif self.sends_embeddings:
            response = await send(wire)
            call.status, call.whole = response.status, _on_one_line(response.body)
            self.script.answers = [*self.script.answers, answer_of(call, call.request.lines())]
        if not (answer := self._choose(call, wire)):
            return error_response(tr("The lock has no reply to this request."))
        recorded = answer.call
        whole = recorded.whole if recorded.protocol == wire.protocol else ""
        if recorded.status >= 300 or wire.protocol == EMBEDDINGS:
            return WireResponse(recorded.status, recorded.whole.encode(errors="replace"))
        return response_for(wire, answer.reply, whole)

    def unreadable(self, url: str) -> None:
        self.blocked = tr(
            "It asks a model at {address}, in a protocol or through a client that promptboard can't follow.",
            address=public_url(url),
        )
        self.count_refusal()
        raise ConnectionRefusedError(self.blocked)

    def stray(self, is_ours: bool) -> None:
        self.blocked = tr("A model was asked from a thread that began before the case did.")
        if is_ours:
            raise ConnectionRefusedError(self.blocked)

    def _choose(self, call: SeenCall, wire: WireRequest | None) -> Answer | None:
        lines, answer, is_same = (call.edited or call.request).lines(), None, False
        prompts = self.player.prompts_by_place[call.site]
        if len(self.calls) < 2 * len(self.script.answers) + _SPARE_CALLS:
            answer, is_same = self.script.choose(call, lines, self.player.matcher, prompts)
        self.calls.append(PlayedCall(call, lines, answer, is_same, wire))
        if answer is None:
            self.count_refusal()
            return None
        call.reply = answer.reply
        if is_same or not isinstance(self.script, DigestScript):
            call.prompt = answer.call.prompt
            prompts.add(call.prompt)
        return answer


@dataclass
class _ScriptedBackend:
    name: str
    playback: Playback
    caller: Caller | None

    async def complete(self, request: Request) -> Reply:
        reply = self.playback.reply_to(self.name, request, self.caller)
        if request.on_text and reply.text:
            request.on_text(reply.text)
        return reply


@contextmanager
def no_model_in_reach() -> Iterator[None]:
    """For importing the function's module, which may ask a model too."""
    playback = Playback(
        case=bare_case({}),
        stand_ins=StandIns(),
        observation=Observation({}),
        player=Player(),
        script=Script([]),
    )
    with hooked(), playback.listening():
        yield


def lines_of(output: Any, secrets: Collection[str]) -> list[str]:
    return as_json(without_secrets(outcome_of(output), secrets_in(*secrets)), 1).split("\n")


def bare_case(inputs: Mapping[str, Any]) -> Case:
    return Case("", inputs, {}, {}, (), "", "", "")


@contextmanager
def _seeded(seed: str) -> Iterator[None]:
    """Examples that ``random`` picks are then the same in every replay, and can be compared."""
    state, writes_bytecode = random.getstate(), sys.dont_write_bytecode
    random.seed(seed)
    # Python trusts bytecode of the same size and second, which hides a quick edit of a late import.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        random.setstate(state)
        sys.dont_write_bytecode = writes_bytecode


def _on_one_line(body: bytes) -> str:
    try:
        return json.dumps(json.loads(body), separators=(",", ":"))
    except ValueError:
        return body.decode(errors="replace")
