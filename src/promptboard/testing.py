"""Test prompts offline: a model that follows a script, and a block in which it answers every prompt."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from promptboard.core.jsondata import as_json, as_text
from promptboard.core.messages import Reply, Request, ToolCall, Usage
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import ConfigError
from promptboard.models.model import Adapter, Model, ModelChoice, chain_of
from promptboard.runtime.scope import scoped

__all__ = ["Reply", "Request", "ScriptedModel", "calling", "use_model"]

M = TypeVar("M", bound=ModelChoice)

_calls = itertools.count(1)


class ScriptedModel(Model):
    """Gives its replies in order, and then the last one again and again.

    A reply is text, a value that is sent as JSON, a ``Reply``, an exception to raise, or a function from
    the ``Request`` to any of those. ``requests`` holds what it was asked. Its replies are never stored.
    """

    requests: list[Request]
    _replies: tuple[Any, ...]
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, *replies: Any, name: str = "scripted") -> None:
        if not replies:
            raise ConfigError('A ScriptedModel needs at least one reply, as in ScriptedModel("yes").')
        vars(self).update(name=name, requests=[], _replies=replies)

    def _connect(self) -> Adapter:
        return _Player(self)


class _Player:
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
            text, asked = as_text(reply), "".join(message.content for message in request.messages)
            reply = Reply(text, "stop", Usage(estimate_tokens(asked), estimate_tokens(text)), 0.0)
        for start in range(0, len(reply.text) if request.on_text else 0, 4):
            assert request.on_text
            request.on_text(reply.text[start : start + 4])
        return reply


def calling(tool: str, /, **arguments: Any) -> Reply:
    """A reply that calls a tool."""
    return Reply("", cost=0.0, tool_calls=(ToolCall(f"call_{next(_calls)}", tool, as_json(arguments)),))


@contextmanager
def use_model(model: M) -> Iterator[M]:
    """Every prompt uses ``model`` inside the block, and in the tasks that inherit its context."""
    with scoped(models=chain_of(model)):
        yield model
