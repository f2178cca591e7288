"""Where a trial's replies come from: the store if it has them, and else the model."""

from __future__ import annotations

import asyncio
import hashlib
import json
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Backend, Message, Reply, Request
from promptboard.datasets.case import Case
from promptboard.errors import ProviderError
from promptboard.evals.meter import Meter, Metered, Stopped
from promptboard.evals.pacing import Stopwatch, Throttle
from promptboard.evals.prices import Prices
from promptboard.evals.stand_ins import StandIns
from promptboard.models.middleware.protect import protect
from promptboard.models.middleware.retry import RetryBackend
from promptboard.models.model import Adapter, Model, adapter_of
from promptboard.runtime.scope import Action
from promptboard.store.database import Database
from promptboard.store.replies import StoredReply, find_reply, save_reply


class ResponseCache:
    def __init__(self, database: Database, meter: Meter, prices: Prices) -> None:
        self._database, self._meter, self.prices = database, meter, prices
        # What the replies warned of, in the order in which it first came.
        self.warnings: dict[str, None] = {}
        self._throttles: dict[tuple[str, str | None], Throttle] = {}
        self._estimated: set[str] = set()
        self._pending: dict[tuple[Any, str], asyncio.Event] = {}

    async def get(
        self,
        model: Model,
        adapter: Adapter,
        request: Request,
        key: str | None,
        since: float,
        waits: Stopwatch,
    ) -> StoredReply:
        """A reply that arrived at ``since`` or later. With no key it is neither looked up nor stored."""
        if key is None:
            return await self._ask(model, adapter, request, waits)
        # Equal requests share one reply now, as they will when the run is replayed.
        slot = (asyncio.get_running_loop(), key)
        while slot in self._pending:
            with waits.running():
                await self._pending[slot].wait()
        if (stored := find_reply(self._database, key)) and stored.created >= since:
            self._meter.reached.add(adapter.name)
            return stored
        if self._meter.dry:
            if key in self._estimated:
                raise Stopped(tr("This is a dry run."))
            self._estimated.add(key)
        self._pending[slot] = asyncio.Event()
        try:
            save_reply(self._database, key, stored := await self._ask(model, adapter, request, waits))
            return stored
        finally:
            self._pending.pop(slot).set()

    async def _ask(self, model: Model, adapter: Adapter, request: Request, waits: Stopwatch) -> StoredReply:
        if not self._meter.dry:
            # Importing an SDK or loading a model doesn't count towards a prompt's timeout.
            with waits.running():
                await adapter.prepare()
        # Keys and rate limits hold as in production. A breaker would turn the rest of the run into errors.
        backend = RetryBackend(
            protect(model, lambda each: Metered(each, self._meter), breaker=False), paced=True
        )
        if (place := (adapter.name, adapter.endpoint)) not in self._throttles:
            self._throttles.setdefault(place, Throttle(adapter.name, self._meter))
        try:
            reply, latency = await self._throttles[place].complete(backend, request, waits)
        except ProviderError as error:
            self._meter.gave_up(adapter.name, error)
            raise
        return StoredReply(reply, latency, time.time())


@dataclass
class Recorder:
    """The harness of one trial. It sees every prompt that runs in it, however deep in the user's code."""

    cache: ResponseCache
    repeat: int
    since: float
    case: Case
    stand_ins: StandIns
    tools: list[str] = field(default_factory=list)
    skipped_tools: set[str] = field(default_factory=set)
    received: list[StoredReply] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    models: set[str] = field(default_factory=set)
    failure: ProviderError | Stopped | None = None
    waits: Stopwatch = field(default_factory=Stopwatch)
    _request_counts: Counter[str] = field(default_factory=Counter)

    def connect(self, model: Model) -> Backend:
        self.models.add(model.name)
        return _CachedBackend(self.cache.prices.given_to(model), self)

    def waited(self) -> float:
        return self.waits.seconds()

    def rejected(self, reason: str) -> None:
        self.rejections.append(reason)

    def tool(self, name: str, arguments: Mapping[str, Any], real: Action, harmless: bool) -> Action:
        self.tools.append(name)
        allowed = harmless or name in self.stand_ins.real
        if not allowed and name not in self.stand_ins.given:
            self.skipped_tools.add(name)
        return self.stand_ins.action(name, arguments, self.case, real if allowed else None)

    def section(self, name: str, arguments: Mapping[str, Any], real: Action) -> Action:
        return self.stand_ins.action(name, arguments, self.case, real)

    def key(self, adapter: Adapter, request: Request) -> str | None:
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
    def __init__(self, model: Model, recorder: Recorder) -> None:
        self.name, self._model, self._adapter, self._recorder = model.name, model, adapter_of(model), recorder

    async def complete(self, request: Request) -> Reply:
        recorder = self._recorder
        key = recorder.key(self._adapter, request)
        try:
            stored = await recorder.cache.get(
                self._model, self._adapter, request, key, recorder.since, recorder.waits
            )
        except (ProviderError, Stopped) as error:
            recorder.failure = error
            raise
        recorder.received.append(stored)
        recorder.cache.warnings.update(dict.fromkeys(stored.reply.warnings))
        return stored.reply


def _extras(message: Message) -> list[str]:
    calls = [f"{call.name} {call.arguments}" for call in message.tool_calls]
    return [*(picture.url for picture in message.images), *calls]
