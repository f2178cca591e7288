"""The harness of a trial whose requests go into batches."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NoReturn

from promptboard.capture.forward import Send
from promptboard.capture.listening import current_listener, interrupted
from promptboard.capture.places import Place, started_from
from promptboard.capture.wire import EMBEDDINGS, WireRequest, WireResponse, error_response
from promptboard.core.concurrency import Abandoned
from promptboard.core.jsondata import digest
from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.evals.batch.dispatcher import Dispatcher
from promptboard.evals.batch.orders import Order
from promptboard.evals.batch.reruns import CodePass, current_pass
from promptboard.evals.deferred import Deferred
from promptboard.evals.meter import Stopped
from promptboard.evals.recorder import Recorder
from promptboard.models.model import Adapter, Model
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.runtime.scope import Caller
from promptboard.store.replies import StoredReply

# In seconds. The requests that code sends side by side get this long to join the same round.
SIBLING_WAIT = 0.05

_is_nested: ContextVar[bool] = ContextVar("is_nested", default=False)


@dataclass(eq=False, kw_only=True)
class BatchRecorder(Recorder):
    """With ``own_prompt``, the requests of any other prompt come from inside the user's code."""

    dispatcher: Dispatcher
    wait_for: Callable[[Collection[Order]], Awaitable[None]]
    code_pass: CodePass
    own_prompt: CompiledPrompt | None = None

    @property
    def request_counts(self) -> Counter[str]:
        """How often each request has been asked, which is a part of its reply's key."""
        return self._request_counts

    def connect(self, model: Model, caller: Caller | None = None) -> Backend:
        backend = super().connect(model, caller)
        if self.own_prompt and not (caller and caller.prompt is self.own_prompt):
            return _NestedBackend(backend)
        return backend

    async def _fetch(self, model: Model, adapter: Adapter, request: Request) -> StoredReply:
        current = self.code_pass
        if current.is_closed:
            current.count_late_request()
            self.count_refusal()
            self._interrupt(request)
        if key := self._key(adapter, request):
            current.asked.add(key)
        try:
            while order := self.dispatcher.order_for(model, adapter, request, key, self.since):
                order.raise_error(model)
                if not (current.may_wait and asyncio.current_task() is current.task and not _is_nested.get()):
                    await self._defer(order, request)
                with self.waits.running():
                    await self.wait_for([order])
            return await self.cache.get(model, adapter, request, key, self.since, self.waits)
        except (ProviderError, Stopped) as error:
            current.has_failed |= not isinstance(error, Deferred)
            raise

    async def _defer(self, order: Order, request: Request) -> NoReturn:
        current = self.code_pass
        current.missing[order.key] = order
        interrupted.add(self)
        try:
            if asyncio.current_task() is not current.task and not self._is_main_flow():
                await asyncio.sleep(SIBLING_WAIT)
        finally:
            current.is_closed = True
        self._interrupt(request)

    def _is_main_flow(self) -> bool:
        """Whether the user's code itself asks, and not a thread or a task that it has started."""
        is_followed = current_listener.get() is self and current_pass.get() is self.code_pass
        return is_followed and not started_from.get()

    def _interrupt(self, request: Request | None = None) -> NoReturn:
        """``except Exception`` misses Abandoned, so no retry sleeps and no fallback runs.

        A thread, a task or a stream gets an ordinary error, or its caller could wait for ever.
        """
        if self._is_main_flow() and not (request and request.on_text):
            raise Abandoned
        raise Deferred(self.code_pass.reopen)

    def takes(self, wire: WireRequest) -> bool:
        return True

    async def answer(self, wire: WireRequest, place: Place, send: Send) -> WireResponse:
        if self.code_pass.is_closed:
            self.code_pass.count_late_request()
            try:
                self._interrupt()
            except Deferred as error:
                self.count_refusal()
                return error_response(str(error))
        if wire.protocol == EMBEDDINGS or not self.observation:
            return await self._send_once(wire, send)
        return await super().answer(wire, place, send)

    async def _send_once(self, wire: WireRequest, send: Send) -> WireResponse:
        """A direct run neither counts nor stores these requests. Later passes must not pay for them again."""
        current, content = self.code_pass, digest([wire.address, wire.body])
        current.response_counts[content] += 1
        slot = (content, current.response_counts[content])
        if slot in current.responses:
            return current.responses[slot]
        if (response := await send(wire)).status < 300:
            current.responses[slot] = response
        return response

    def _missed(self, reason: str, *, is_certain: bool) -> None:
        if self.code_pass.is_closed and is_certain:
            self._interrupt()
        if self.observation:
            super()._missed(reason, is_certain=is_certain)


class _NestedBackend:
    """For a prompt that a tool, a section or a check calls."""

    def __init__(self, inner: Backend) -> None:
        self.name, self._inner = inner.name, inner

    async def complete(self, request: Request) -> Reply:
        token = _is_nested.set(True)
        try:
            return await self._inner.complete(request)
        finally:
            _is_nested.reset(token)
