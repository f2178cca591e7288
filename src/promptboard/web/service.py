"""The route handlers, independent of any framework."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json
from promptboard.errors import ConfigError, DefinitionError, FlowError
from promptboard.flows.flow import Flow, graph_of, mark_mounted, place_of_flow, session_manager
from promptboard.flows.manager import SessionManager, full_digest, new_id
from promptboard.flows.origin import place_of
from promptboard.flows.owner import SessionOwner
from promptboard.flows.record import Receipt, SessionRecord
from promptboard.flows.session import advance, new_record, read_state
from promptboard.flows.step import Step
from promptboard.prompts.contracts.context import parameter_names
from promptboard.prompts.tools.caller import WebCaller, serving
from promptboard.runtime.prompt import Prompt, compiled_of, models_of
from promptboard.tracing.labels import default_labels
from promptboard.web import problems
from promptboard.web.bodies import Body, check_parameters
from promptboard.web.client import SESSION_HEADER, ClientRequest
from promptboard.web.events import Emit, events, format_event
from promptboard.web.identity import PER_REQUEST
from promptboard.web.scopes import ScopeReader
from promptboard.web.selectors import check_selectors


@dataclass
class HttpResponse:
    """The first piece of the body is ``text``, and ``rest`` has the others if it is a stream."""

    status: int
    text: str
    headers: dict[str, str] = field(default_factory=dict)
    rest: AsyncGenerator[str, None] | None = None


class Service:
    def __init__(
        self,
        target: Flow | Prompt[..., Any],
        max_body: int,
        has_context: bool,
        unscoped: Collection[str] | None,
        allow_from_client: Collection[str],
    ) -> None:
        if isinstance(target, Prompt):
            self.flow, place = Flow(target.name), place_of(target)
            self.flow.step(target)
        elif isinstance(target, Flow):
            self.flow, place = target, place_of_flow(target)
        else:
            raise DefinitionError(
                tr("Only a flow or a prompt can be served, and {target!r:.60} is neither.", target=target)
            )
        self.flow.check()
        self.graph, self.max_body = graph_of(self.flow), max_body
        self._target = full_digest(target.name, place)
        self._allowed = parameter_names(allow_from_client, "allow_from_client=")
        self.scopes = ScopeReader(
            target.name, PER_REQUEST if unscoped is None else parameter_names(unscoped, "unscoped=")
        )
        check_selectors(self.graph, self._allowed)
        for step in self.graph:
            check_parameters(step)
            if (hidden := {*step.inputs.context} & {*step.inputs.required}) and not has_context:
                raise DefinitionError(
                    tr(
                        '"{hidden}" of {step} is a pb.Context, which no client may set. '
                        "Mount it with context=, a function that gives a dict of such values.",
                        hidden=hidden.pop(),
                        step=step.name,
                    )
                )
        # A prompt that is not a chat needs no session.
        self.stateful = target is self.flow or any(step.inputs.history for step in self.graph)
        mark_mounted(self.flow)

    async def answer(
        self,
        client: ClientRequest,
        work: Callable[[ClientRequest], Awaitable[HttpResponse]],
        framework_error: type[Exception],
    ) -> HttpResponse:
        """Errors become problem JSON, except a ``framework_error``, which the framework handles."""
        try:
            if not isinstance(client.user, str | int | UUID | None):
                raise ConfigError(
                    tr("user= must give the user's id, and not a {type}.", type=type(client.user).__name__)
                )
            answer = await work(client)
        except Exception as error:
            for each in (error, error.__cause__):
                if isinstance(each, framework_error):
                    raise each from None
            body, headers = problems.problem(error)
            answer = HttpResponse(
                body["status"], as_json(body), {"Content-Type": problems.MEDIA_TYPE, **headers}
            )
            if body["code"] == "SESSION_NOT_FOUND":
                client.session = ""
        defaults = {"Content-Type": "application/json", "Cache-Control": "no-store"}
        answer.headers = defaults | answer.headers | client.session_headers(self.flow.name)
        return answer

    async def state(self, client: ClientRequest) -> HttpResponse:
        record = None
        if id := client.session_id(self.flow.name):
            try:
                record, client.session = await self._session(client, id).read(), id
            except FlowError as error:
                # A page that comes back with an old cookie gets a new session.
                if error.code != "SESSION_NOT_FOUND" or client.headers.get(SESSION_HEADER):
                    raise
        state = await read_state(self.graph, record or await self._start_session(client))
        steps = {name: self.graph.steps[name][version] for name, version in state.versions.items()}
        body = {
            "state": state.state,
            "next": state.next,
            "outputs": {name: steps[name].for_client(output) for name, output in state.outputs.items()},
            "versions": state.versions,
            "histories": state.histories,
        }
        return HttpResponse(200, as_json(body))

    async def end(self, client: ClientRequest) -> HttpResponse:
        if id := client.session_id(self.flow.name):
            await self._session(client, id).delete()
        client.session = ""
        return HttpResponse(204, "")

    async def step(
        self, name: str, read: Callable[[], Awaitable[Body]], client: ClientRequest
    ) -> HttpResponse:
        body = await read()
        client.refuse_cross_site_form()
        is_new = not (self.stateful and client.session_id(self.flow.name))
        if is_new and self.stateful:
            await self._start_session(client)
        work = partial(self._run_step, name, body, client, is_new)
        accept, newest = client.headers.get("Accept", ""), self.graph.newest(name)
        is_chat = newest.prompt and newest.inputs.history
        if "text/event-stream" in accept or (is_chat and "application/json" not in accept):
            headers = {"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
            if not (newest.prompt or inspect.iscoroutinefunction(newest.function)):
                # A blocking function has no events and can't be stopped, but may need the request's thread.
                return HttpResponse(200, format_event("result", await work(None)), headers)
            return HttpResponse(200, await anext(stream := events(work)), headers, stream)
        return HttpResponse(200, as_json(await work(None)))

    async def _run_step(
        self, name: str, body: Body, client: ClientRequest, is_new: bool, emit: Emit | None
    ) -> dict[str, Any]:
        key = client.headers.get("Idempotency-Key")
        request = full_digest(name, body.identity) if key else ""

        def arguments(step: Step) -> dict[str, Any]:
            context = client.context or {}
            if missing := {*step.inputs.context} & {*step.inputs.required} - context.keys():
                raise ConfigError(
                    tr(
                        '{name} needs "{missing}", and context= doesn\'t give it.',
                        name=name,
                        missing=missing.pop(),
                    )
                )
            return body.arguments(step) | {
                each: context[each] for each in step.inputs.context if each in context
            }

        async def run_once(record: SessionRecord) -> dict[str, Any]:
            if key and (receipt := record.receipts.get(full_digest(key))):
                if receipt.request != request:
                    raise FlowError(tr("This Idempotency-Key was used for another request."), "KEY_REUSED")
                return receipt.answer
            caller = self._caller(client)
            with serving(caller), default_labels(client.session or None, caller.user, self.flow.name):
                outcome = await advance(self.graph, record, name, arguments, emit)
            output = self.graph.steps[name][outcome.version].for_client(outcome.output)
            answer = {
                "output": output,
                "state": outcome.state,
                "next": outcome.next,
                "version": outcome.version,
            }
            if outcome.result:
                answer |= {"id": outcome.result.id, "degraded": outcome.result.degraded}
            if key:
                record.receipts[full_digest(key)] = Receipt(request=request, answer=answer)
            return answer

        async def run_first_request() -> tuple[dict[str, Any], SessionRecord]:
            # The client that repeats a first request never got its id. It gets a copy of that session, and
            # not the id, so that two clients with one key never share a session.
            contents = _contents(self.graph.newest(name))
            scope = full_digest(client.scope.digest, client.scope.state, self._target, contents)
            manager = self._session(client, key, request, scope)
            await manager.create(new_record(self.graph))
            async with manager.lock() as record:
                return await run_once(record), record

        # With no session id, the scope alone keeps one tenant from another's answer.
        is_repeatable = key and not client.scope.is_doubtful
        if not self.stateful:
            return (await run_first_request())[0] if is_repeatable else await run_once(new_record(self.graph))
        id = client.session or client.session_id(self.flow.name)
        # Locked from the start, as a stream sends the id before the step ends.
        async with self._session(client, id).lock() as session:
            client.session = id
            if not (is_new and is_repeatable):
                return await run_once(session)
            answer, record = await run_first_request()
            for field_name, value in record:
                setattr(session, field_name, value)
            return answer

    async def _start_session(self, client: ClientRequest) -> SessionRecord:
        await self._session(client, id := new_id()).create(record := new_record(self.graph))
        client.session = id
        return record

    def _session(self, client: ClientRequest, *id: str) -> SessionManager:
        may_claim = not client.has_cookie_from_other_mount(self.flow.name, id[0])
        owner = SessionOwner(self.graph, client.scope.mount, client.scope.context, may_claim)
        return session_manager(self.flow, owner, client.user, *id)

    def _caller(self, client: ClientRequest) -> WebCaller:
        user = None if client.user is None else str(client.user)
        scope = full_digest(user, client.scope.digest)
        return WebCaller(scope, self._target, user, self._allowed, trusted=client.context or {})


def _contents(step: Step) -> list[list[str]]:
    """Two applications may serve prompts from one factory at the same path, which differ only in this.

    Not their fingerprints, which hold the globals of tools, and so may differ from worker to worker.
    """
    return [
        [*(slot.part.text for slot in compiled_of(prompt).slots), *(each.name for each in models_of(prompt))]
        for prompt in step.prompts
    ]
