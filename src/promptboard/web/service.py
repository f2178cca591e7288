"""The routes' work, apart from any framework."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

from promptboard.core.jsondata import as_json, plain
from promptboard.errors import ConfigError, DefinitionError, FlowError
from promptboard.flows.flow import Flow, graph_of, mark_mounted, session_manager
from promptboard.flows.manager import full_digest, new_id
from promptboard.flows.record import Receipt, SessionRecord
from promptboard.flows.session import advance, new_record, read_state
from promptboard.flows.step import Step
from promptboard.runtime.prompt import Prompt
from promptboard.web import problems
from promptboard.web.bodies import Body, check_askable
from promptboard.web.events import Emit, events, format_event
from promptboard.web.visits import SESSION_HEADER, ClientRequest


@dataclass
class HttpResponse:
    """The first piece of the body is ``text``, and ``rest`` has the others if it is a stream."""

    status: int
    text: str
    headers: dict[str, str] = field(default_factory=dict)
    rest: AsyncGenerator[str, None] | None = None


class Service:
    def __init__(self, target: Flow | Prompt[..., Any], max_body: int, has_context: bool) -> None:
        if isinstance(target, Prompt):
            self.flow = Flow(target.name)
            self.flow.step(target)
        elif isinstance(target, Flow):
            self.flow = target
        else:
            raise DefinitionError(f"Only a flow or a prompt can be served, and {target!r:.60} is neither.")
        self.flow.check()
        self.graph, self.max_body = graph_of(self.flow), max_body
        for step in self.graph:
            check_askable(step)
            if (hidden := {*step.inputs.context} & {*step.inputs.required}) and not has_context:
                raise DefinitionError(
                    f'"{hidden.pop()}" of {step.name} is a pb.Context, which no client may set. '
                    "Mount it with context=, a function that gives a dict of such values."
                )
        # A prompt that is no chat has nothing to remember.
        self.stateful = target is self.flow or any(step.inputs.history for step in self.graph)
        mark_mounted(self.flow)

    async def answer(
        self,
        visit: ClientRequest,
        work: Callable[[ClientRequest], Awaitable[HttpResponse]],
        own: type[Exception],
    ) -> HttpResponse:
        """With errors as problems, except those of the class ``own``, which the framework handles."""
        try:
            if not isinstance(visit.user, str | int | UUID | None):
                raise ConfigError(f"user= must give the user's id, and not a {type(visit.user).__name__}.")
            answer = await work(visit)
        except Exception as error:
            for each in (error, error.__cause__):
                if isinstance(each, own):
                    raise each from None
            body, headers = problems.problem(error)
            answer = HttpResponse(
                body["status"], as_json(body), {"Content-Type": problems.MEDIA_TYPE, **headers}
            )
            if body["code"] == "SESSION_NOT_FOUND":
                visit.session = ""
        usual = {"Content-Type": "application/json", "Cache-Control": "no-store"}
        answer.headers = usual | answer.headers | visit.session_headers(self.flow.name)
        return answer

    async def state(self, visit: ClientRequest) -> HttpResponse:
        record = None
        if id := visit.claimed(self.flow.name):
            try:
                record, visit.session = await session_manager(self.flow, visit.user, id).read(), id
            except FlowError as error:
                # A page that comes back with an old cookie starts afresh.
                if error.code != "SESSION_NOT_FOUND" or visit.headers.get(SESSION_HEADER):
                    raise
        now = await read_state(self.graph, record or await self._begin(visit))
        steps = {name: self.graph.steps[name][version] for name, version in now.versions.items()}
        body = {
            "state": now.state,
            "next": now.next,
            "outputs": {name: steps[name].shown(output) for name, output in now.outputs.items()},
            "versions": now.versions,
            "histories": now.histories,
        }
        return HttpResponse(200, as_json(body))

    async def end(self, visit: ClientRequest) -> HttpResponse:
        if id := visit.claimed(self.flow.name):
            await session_manager(self.flow, visit.user, id).drop()
        visit.session = ""
        return HttpResponse(204, "")

    async def step(
        self, name: str, read: Callable[[], Awaitable[Body]], visit: ClientRequest
    ) -> HttpResponse:
        body = await read()
        visit.refuse_cross_site_form()
        fresh = not (self.stateful and visit.claimed(self.flow.name))
        if fresh and self.stateful:
            await self._begin(visit)
        work = partial(self._do, name, body, visit, fresh)
        accept, newest = visit.headers.get("Accept", ""), self.graph.newest(name)
        is_chat = newest.prompt and newest.inputs.history
        if "text/event-stream" in accept or (is_chat and "application/json" not in accept):
            headers = {"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
            if not (newest.prompt or inspect.iscoroutinefunction(newest.function)):
                # A blocking function has no events and can't be stopped, but may need the request's thread.
                return HttpResponse(200, format_event("result", await work(None)), headers)
            return HttpResponse(200, await anext(stream := events(work)), headers, stream)
        return HttpResponse(200, as_json(await work(None)))

    async def _do(
        self, name: str, body: Body, visit: ClientRequest, fresh: bool, emit: Emit | None
    ) -> dict[str, Any]:
        key = visit.headers.get("Idempotency-Key")
        request = full_digest(name, body.identity) if key else ""

        def arguments(step: Step) -> dict[str, Any]:
            context = visit.context or {}
            if lacking := {*step.inputs.context} & {*step.inputs.required} - context.keys():
                raise ConfigError(f'{name} needs "{lacking.pop()}", and context= doesn\'t give it.')
            return body.arguments(step) | {
                each: context[each] for each in step.inputs.context if each in context
            }

        async def once(record: SessionRecord) -> dict[str, Any]:
            if key and (receipt := record.receipts.get(full_digest(key))):
                if receipt.request != request:
                    raise FlowError("This Idempotency-Key was used for another request.", "KEY_REUSED")
                return receipt.answer
            done = await advance(self.graph, record, name, arguments, emit)
            output = self.graph.steps[name][done.version].shown(done.output)
            answer = {"output": output, "state": done.state, "next": done.next, "version": done.version}
            answer |= {"id": done.result.id, "degraded": done.result.degraded} if done.result else {}
            if key:
                record.receipts[full_digest(key)] = Receipt(request=request, answer=answer)
            return answer

        async def first() -> tuple[dict[str, Any], SessionRecord]:
            # The client that repeats a first request never got its id. It gets a copy of that session, and
            # not the id, so that two clients with one key never share a session.
            caller = full_digest(plain(visit.context)) if visit.user is None else ""
            manager = session_manager(self.flow, visit.user, key, request, caller)
            await manager.create(new_record(self.graph))
            async with manager.held() as record:
                return await once(record), record

        if not self.stateful:
            return (await first())[0] if key else await once(new_record(self.graph))
        id = visit.session or visit.claimed(self.flow.name)
        # Held from the start, as a stream gives out the id before the step ends.
        async with session_manager(self.flow, visit.user, id).held() as own:
            visit.session = id
            if not (fresh and key):
                return await once(own)
            answer, record = await first()
            vars(own).update(vars(record))
            return answer

    async def _begin(self, visit: ClientRequest) -> SessionRecord:
        await session_manager(self.flow, visit.user, id := new_id()).create(record := new_record(self.graph))
        visit.session = id
        return record
