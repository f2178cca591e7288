"""OpenAI's Chat Completions, through the official SDK."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from promptboard.errors import ConfigError, ProviderError
from promptboard.messages import Finish, Reply, Request, Usage
from promptboard.models.clients import shared_client
from promptboard.models.faults import public_url, status_error
from promptboard.models.prices import cost_of
from promptboard.models.providers import Provider
from promptboard.models.strict import strict_schema, with_object_root

if TYPE_CHECKING:
    from promptboard.models.model import Model

_FINISHES: dict[str, Finish] = {"length": "length", "content_filter": "refusal"}


class Chat:
    concurrency = 8

    def __init__(self, model: Model, provider: Provider, served_name: str) -> None:
        self.name, self._model, self._provider, self._served_name = model.name, model, provider, served_name
        self._url = model.base_url or os.environ.get(provider.url_variable) or provider.url
        self._key = (model.api_key or os.environ.get(provider.key_variable, "")).strip()

    @property
    def endpoint(self) -> str:
        return public_url(self._url)

    async def prepare(self) -> None:
        await self._client()

    def cost(self, usage: Usage) -> float | None:
        return cost_of(usage, self._served_name, self._provider.prices, self._model.price)

    def token_counter(self) -> Callable[[str], int] | None:
        return None

    async def complete(self, request: Request) -> Reply:
        import httpx2
        import openai

        client = await self._client()
        content = json.dumps(self._body(request), ensure_ascii=False).encode(errors="replace")
        try:
            # The typed `create` spends a third of a call's CPU on copying its arguments and its result.
            response = await client.post("/chat/completions", cast_to=httpx2.Response, content=content)
        except openai.APIStatusError as error:
            raise status_error(
                self.name, error.status_code, error.body, error.response.headers, self._key
            ) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol):
                said = f"{self.name} can't be reached at {self.endpoint}. Check the address and the server."
                raise ProviderError(said, "unreachable") from error
            raise ProviderError(f"{self.name} broke off ({type(cause).__name__}).") from error
        try:
            return self._reply(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ProviderError(
                f"{self.name} sent no chat completion, but {response.text[:120]!r}."
            ) from None

    async def _client(self) -> Any:
        return await shared_client((self._url, self._key), self._new_client)

    def _new_client(self) -> Any:
        if not self._key and self._provider.key_variable and not self._model.base_url:
            raise ConfigError(
                f"{self.name} needs a key. Set {self._provider.key_variable}, or try the model local."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(f"The key for {self.name} holds a character that no key has. Copy it again.")
        if not re.fullmatch(r"https?://([^/\s]*@)?([^/:\s]+|\[[\w:.]+\])(:\d{1,5})?([/?]\S*)?", self._url):
            raise ConfigError(
                f'The address of {self.name}, "{self.endpoint}", is no http:// or https:// URL.'
            )
        import openai

        # Given no key, the SDK would send OPENAI_API_KEY to whichever server this is.
        return openai.AsyncOpenAI(base_url=self._url, api_key=self._key or "none", max_retries=0)

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._served_name,
            "messages": [{"role": message.role, "content": message.content} for message in request.messages],
        }
        if request.schema is not None:
            schema = with_object_root(request.schema)
            strict = strict_schema(schema)
            described = {"name": "output", "schema": strict or schema, "strict": strict is not None}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        for name, value in request.settings.items():
            body[self._provider.limit if name == "max_tokens" else name] = value
        return body

    def _reply(self, data: dict[str, Any]) -> Reply:
        choice, counts = data["choices"][0], data.get("usage") or {}
        message = choice["message"]
        usage = Usage(
            int(counts.get("prompt_tokens") or 0),
            int(counts.get("completion_tokens") or 0),
            int((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
        )
        if choice.get("finish_reason") in ("error", "insufficient_system_resource"):
            raise ProviderError(f"{self.name} failed in the middle of its reply.")
        cost = self.cost(usage) if counts else None
        if refusal := message.get("refusal"):
            return Reply(str(refusal), "refusal", usage, cost)
        if not isinstance(text := message.get("content") or "", str):
            raise TypeError(text)
        return Reply(text, _FINISHES.get(choice.get("finish_reason"), "stop"), usage, cost)
