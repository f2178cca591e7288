"""A model that follows a script, for tests."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text
from promptboard.core.messages import Reply, Request, Usage
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import ConfigError
from promptboard.models.model import Adapter, Model


class ScriptedModel(Model):
    """Gives its replies in order, and then repeats the last one.

    A reply is text, a value that is sent as JSON, a ``Reply``, an exception to raise, or a function from
    the ``Request`` to any of those. ``requests`` holds what it was asked. Its replies are never stored.
    """

    requests: list[Request]
    _replies: tuple[Any, ...]
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, *replies: Any, name: str = "scripted") -> None:
        if not replies:
            raise ConfigError(tr('A ScriptedModel needs at least one reply, as in ScriptedModel("yes").'))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "requests", [])
        object.__setattr__(self, "_replies", replies)

    def _connect(self) -> Adapter:
        return _ScriptedAdapter(self)


class _ScriptedAdapter:
    endpoint = None
    concurrency = 1

    def __init__(self, model: ScriptedModel) -> None:
        self.name, self._replies, self._requests = model.name, model._replies, model.requests

    async def prepare(self) -> None:
        pass

    def cost(self, usage: Usage) -> float:
        return 0.0

    def token_counter(self) -> Callable[[str], int] | None:
        return None

    async def complete(self, request: Request) -> Reply:
        reply = self._replies[min(len(self._requests), len(self._replies) - 1)]
        self._requests.append(request)
        if callable(reply) and inspect.isawaitable(reply := reply(request)):
            reply = await reply
        if isinstance(reply, BaseException):
            raise reply
        if not isinstance(reply, Reply):
            text, prompt = as_text(reply), "".join(message.content for message in request.messages)
            reply = Reply(text, "stop", Usage(estimate_tokens(prompt), estimate_tokens(text)), 0.0)
        if request.on_text:
            for start in range(0, len(reply.text), 4):
                request.on_text(reply.text[start : start + 4])
        return reply
