"""A model that runs on this machine, on llama.cpp."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import replace

from promptboard.core.i18n import tr
from promptboard.core.messages import Message, Reply, Request, Usage
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.local import llama_server, weights
from promptboard.models.providers.chat import ChatCompletions
from promptboard.models.providers.clients import in_thread
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.registry import COMPATIBLE

# A small model may never stop by itself.
DEFAULT_MAX_TOKENS = 1024
# llama.cpp's JSON grammar ends a number after 16 digits, and a token may hold three.
_LONG_NUMBER = re.compile(r'(?<![\w".])[0-9]{14,16}(?![\w"])')
_CONTROL_TOKEN = re.compile(r"<(?=[|｜][\w▁]+[|｜]>)")

_servers: dict[tuple[int, str], llama_server.LlamaServer] = {}


class LocalAdapter:
    concurrency = 1

    def __init__(self, name: str, source: str) -> None:
        self.name, self._source = name, weights.resolve(source)

    @property
    def endpoint(self) -> str:
        return weights.identity(self._source)

    async def prepare(self) -> None:
        await self._server()

    def cost(self, usage: Usage) -> float:
        return 0.0

    def token_counter(self) -> Callable[[str], int] | None:
        try:
            path = weights.cached_gguf_path(self._source)
            return llama_server.token_counter(path) if path else None
        except ConfigError:
            return None

    async def complete(self, request: Request) -> Reply:
        server = await self._server()
        if request.tools and not server.takes_tools:
            raise ConfigError(
                tr(
                    "{name} can't call tools: its chat template has no place for them. Name another model.",
                    name=self.name,
                )
            )
        settings = {"max_tokens": DEFAULT_MAX_TOKENS, **request.settings}
        # A grammar would rule tool calls out, so with tools the schema is only shown.
        schema, shown = (None, request.schema) if request.tools else (request.schema, None)
        if schema is not None and "enum" in schema:
            # A bare label takes half the time of JSON, and is what the examples show.
            labels = (each if isinstance(each, str) else json.dumps(each) for each in schema["enum"])
            settings["grammar"] = "root ::= " + " | ".join(
                json.dumps(each, ensure_ascii=False) for each in labels
            )
        elif schema is not None:
            # llama.cpp takes any schema, with any root.
            settings["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
        model = ModelConfig(self.name, base_url=server.base_url, api_key=server.api_key, price=(0, 0))
        messages = tuple(map(_without_control_tokens, request.messages))
        try:
            reply = await ChatCompletions(model, COMPATIBLE, "local").complete(
                replace(request, messages=messages, schema=shown, settings=settings)
            )
        except ProviderError as error:
            if error.status is None and (reason := await in_thread(server.exit_reason)):
                raise ProviderError(
                    tr(
                        "The process that runs {name} ended ({reason}). The next call starts it again.",
                        name=self.name,
                        reason=reason,
                    )
                ) from error
            raise
        constrained = [call.arguments for call in reply.tool_calls] + ([reply.text] if schema else [])
        _check_long_numbers(" ".join(constrained), request)
        return reply

    async def _server(self) -> llama_server.LlamaServer:
        # A forked child starts a server of its own.
        key = (os.getpid(), self.endpoint)
        if key not in _servers or not _servers[key].running:
            await in_thread(lambda: self._start(key))
        return _servers[key]

    def _start(self, key: tuple[int, str]) -> None:
        llama_server.check_installed()
        _servers[key] = llama_server.serve(weights.gguf_path(self._source))


def _without_control_tokens(message: Message) -> Message:
    """llama.cpp would read a user's ``<|end_of_text|>`` as the turn's end. A zero-width space splits it."""
    if message.role not in ("user", "tool"):
        return message
    return replace(message, content=_CONTROL_TOKEN.sub("<\u200b", message.content))


def _check_long_numbers(written: str, request: Request) -> None:
    for number in _LONG_NUMBER.findall(written):
        given = [n for each in request.messages for n in re.findall(rf"(?<!\d){number}\d*", each.content)]
        if number not in given and (whole := next((each for each in given if len(each) > 16), None)):
            raise ProviderError(
                tr(
                    "A local model's typed numbers have at most 16 digits, so {whole} was cut to {number}. "
                    "Declare the field or the argument as str.",
                    whole=whole,
                    number=number,
                ),
                "request",
            )
