"""The harness of a trial that a model answers. Every request goes through the one cache and meter."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from promptboard.capture.calls import SeenCall
from promptboard.capture.forward import Exchange, Send, model_for, original_response
from promptboard.capture.places import Place
from promptboard.capture.project import variables_of
from promptboard.capture.responses import response_for
from promptboard.capture.rewrite import Misfit
from promptboard.capture.sent import sent_of_request
from promptboard.capture.translate import to_request
from promptboard.capture.wire import EMBEDDINGS, WireRequest, WireResponse, error_response
from promptboard.core.credentials import mask_secrets
from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import digest
from promptboard.core.messages import Backend, Message, Reply, Request, Usage
from promptboard.errors import ConfigError, ProviderError, StoreError
from promptboard.evals.cache import ResponseCache
from promptboard.evals.examples import answers_in_lines, answers_in_turns
from promptboard.evals.harness import TrialHarness
from promptboard.evals.meter import Stopped
from promptboard.evals.pacing import Stopwatch
from promptboard.evals.sdk_steps import SdkSteps
from promptboard.models.model import Adapter, Model, adapter_of
from promptboard.models.providers.connection import public_url
from promptboard.models.providers.registry import PROVIDERS
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.runtime.scope import Caller
from promptboard.store.replies import StoredReply


@dataclass(eq=False, kw_only=True)
class Recorder(TrialHarness):
    """``swap`` answers in the place of the application's models.

    With ``must_see``, a request that can't be followed ends the run, as no swap or limit would reach it.
    ``fatal`` ends the run too. It is kept here because the function may catch what is raised inside it.
    """

    cache: ResponseCache
    repeat: int
    since: float
    context_inputs: Collection[str] = ()
    swap: Model | None = None
    must_see: bool = False
    is_locking: bool = False
    received: list[StoredReply] = field(default_factory=list)
    messages: Sequence[Message] = ()
    parameters: dict[str, Collection[str]] = field(default_factory=dict)
    has_all_steps: bool = True
    # The answers of the examples that the requests held for this very case.
    shown_answers: list[str] = field(default_factory=list)
    models: set[str] = field(default_factory=set)
    failure: ProviderError | Stopped | None = None
    fatal: ConfigError | StoreError | None = None
    waits: Stopwatch = field(default_factory=Stopwatch)
    _request_counts: Counter[str] = field(default_factory=Counter)

    @cached_property
    def _sdk_steps(self) -> SdkSteps:
        return SdkSteps(self.steps)

    def connect(self, model: Model, caller: Caller | None = None) -> Backend:
        if self.edits and caller and not self.swap:
            model = self.edits.model(caller) or model
        return _CachedBackend(model, self, caller)

    def prompt(self, compiled: CompiledPrompt) -> CompiledPrompt:
        compiled = super().prompt(compiled)
        self.shown_answers += answers_in_turns(self.case, self.context_inputs, compiled)
        return compiled

    def waited(self) -> float:
        return self.waits.seconds()

    async def ask(self, model: Model, request: Request, call: SeenCall | None) -> Reply:
        self.models.add(model.name)
        adapter = adapter_of(model := self.cache.prices.given_to(model))
        try:
            stored = await self._fetch(model, adapter, request)
        except (ProviderError, Stopped) as error:
            self.failure = error
            raise
        # A reply may have been stored before its model had this price.
        if stored.reply.usage != Usage() and (model.price or stored.reply.cost is None):
            stored = replace(stored, reply=replace(stored.reply, cost=adapter.cost(stored.reply.usage)))
        self.received.append(stored)
        self.cache.count_use(stored.reply)
        self.shown_answers += answers_in_lines(self.case, self.context_inputs, request.messages)
        self.messages = request.messages
        self.parameters |= {each.name: each.parameters.get("properties", ()) for each in request.tools}
        self.cache.warnings.update(dict.fromkeys(stored.reply.warnings))
        if call:
            call.model, call.reply = model.name, replace(stored.reply, native=None)
        return stored.reply

    def _fetch(self, model: Model, adapter: Adapter, request: Request) -> Awaitable[StoredReply]:
        return self.cache.get(model, adapter, request, self._key(adapter, request), self.since, self.waits)

    def takes(self, wire: WireRequest) -> bool:
        return wire.protocol != EMBEDDINGS

    async def answer(self, wire: WireRequest, place: Place, send: Send) -> WireResponse:
        # A library may try again in another form when its request is rejected. Nothing else is retried.
        if isinstance(self.failure, ProviderError) and self.failure.fault == "request":
            self.failure = None
        if not (self.failure or self.fatal):
            try:
                return await self._answer(wire, place, send)
            except Misfit:
                reason = tr("The edit can't be made, as this request doesn't fit its prompt's template.")
                self.failure = ProviderError(reason, "held")
            except (ConfigError, StoreError) as error:
                self.fatal = error
        self.count_refusal()
        return error_response(str(self.fatal or self.failure))

    async def _answer(self, seen: WireRequest, place: Place, send: Send) -> WireResponse:
        wire, call = self.edited(seen, place)
        if self.observation and self.is_locking:
            self.observation.environment |= variables_of(wire)
        swap = self.swap
        if swap and (name := _name_on_same_server(swap, wire)):
            wire, swap = wire.with_fields({"model": name}), None
        request, lost = to_request(wire)
        if swap and lost:
            raise ConfigError(
                tr(
                    "{model} can't answer in the place of {own}: the request uses {parts}, which can't be "
                    "passed on to another server. Change the model in the code instead.",
                    model=swap.name,
                    own=wire.model_name,
                    parts=comma_list(lost),
                )
            )
        # The calls of OpenAI's older "functions" are not read.
        self.has_all_steps &= "functions" not in lost
        self._sdk_steps.add_results(request)
        exchange = Exchange(wire, send)
        if not swap:
            # The translation is only for estimates, so the key of the stored reply covers the whole request.
            whole = digest([wire.protocol, wire.is_stream, json.dumps([wire.turns, wire.settings])])
            request = replace(request, settings={**request.settings, "request": whole})
        try:
            reply = await self.ask(swap or model_for(exchange), request, call)
        except (ProviderError, Stopped) as error:
            self.count_refusal()
            rejection = exchange.response if getattr(error, "fault", "") == "request" else None
            response = rejection or error_response(str(error))
        else:
            self._sdk_steps.add_calls(request, reply)
            response = exchange.response or original_response(reply) or response_for(wire, reply)
        call.status = response.status
        if not swap and (response.status >= 300 or not wire.is_stream):
            call.whole = mask_secrets(response.body.decode(errors="replace"), wire.all_secrets)
        return response

    def unreadable(self, url: str) -> None:
        self._missed(
            tr(
                "The function also asks a model at {address}, in a protocol or through a client that "
                "promptboard can't follow.",
                address=public_url(url),
            ),
            is_certain=True,
        )

    def stray(self, is_ours: bool) -> None:
        self._missed(
            tr(
                "A model was asked from a thread that began before the case did, so the request belongs to "
                "no case. For a command, --concurrency 1 lets an SDK's request be followed there."
            ),
            is_certain=is_ours,
        )

    def _missed(self, reason: str, *, is_certain: bool) -> None:
        assert self.observation
        self.observation.unseen = reason
        if self.must_see and is_certain:
            self.fatal = ConfigError(
                tr(
                    "{reason} No other model, edit or limit would reach it, so it was not sent.",
                    reason=reason,
                )
            )
            self.count_refusal()
            raise self.fatal

    def _key(self, adapter: Adapter, request: Request) -> str | None:
        if (endpoint := adapter.endpoint) is None:
            return None
        messages = [[each.role, each.content, *_extras(each)] for each in request.messages]
        # The order of a schema's fields is the order in which they are written, so keys aren't sorted.
        content = json.dumps(
            [endpoint, adapter.name, messages, request.schema, sorted(request.settings.items())]
        )
        content += "".join(
            json.dumps([each.name, each.description, each.parameters]) for each in request.tools
        )
        # Code that asks the same thing twice, to take a vote, wants two replies.
        self._request_counts[content] += 1
        return hashlib.sha256(f"{content} {self.repeat} {self._request_counts[content]}".encode()).hexdigest()


class _CachedBackend:
    def __init__(self, model: Model, recorder: Recorder, caller: Caller | None) -> None:
        self.name, self._model, self._recorder, self._caller = model.name, model, recorder, caller

    async def complete(self, request: Request) -> Reply:
        call = None
        if self._caller and (observation := self._recorder.observation):
            sent = sent_of_request(self._caller.own_model, request)
            call = observation.add_call(sent, caller=self._caller)
        return await self._recorder.ask(self._model, request, call)


def _name_on_same_server(model: Model, wire: WireRequest) -> str:
    """Then only the name is changed, so nothing is lost, and the application's own key is used."""
    prefix, _, name = model.name.partition(":")
    if prefix not in PROVIDERS:
        name = model.name
    is_plain = not (model.api_key or model.client or model.price or model.rpm or model.headers)
    if is_plain and adapter_of(model).endpoint == wire.address and wire.body.get("model") == wire.model:
        return name
    return ""


def _extras(message: Message) -> list[str]:
    calls = [f"{call.name} {call.arguments}" for call in message.tool_calls]
    return [*(picture.url for picture in message.images), *calls]
