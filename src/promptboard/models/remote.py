"""What the three protocols share: the address, the key, the client and the errors."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from promptboard.errors import ConfigError, ProviderError, require
from promptboard.messages import Message, Reply, Request, Usage
from promptboard.models.clients import shared_client
from promptboard.models.faults import event_error, hidden, public_url, status_error
from promptboard.models.prices import cost_of
from promptboard.models.providers import Provider
from promptboard.models.transport import Transport

if TYPE_CHECKING:
    from promptboard.models.model import Model

Json = dict[str, Any]

# The SDKs keep only 100 idle connections, and would open the rest again and again.
_CONNECTIONS = 1000
# What the HTTP stack would import on the loop, during the first request.
_LATE_IMPORTS = ("aiohttp", "anyio._backends._asyncio", "anyio.to_thread")


class Assembler(Protocol):
    """Puts a stream's events together as the reply that would have come in one piece."""

    def add(self, event: Json) -> str:
        """The answer text that the event adds."""

    def whole(self) -> Json | None:
        """None if the stream has not said that it is finished."""


class Remote(ABC):
    concurrency = 8
    sdk: ClassVar[str] = "openai"
    path: ClassVar[str]
    assembler: ClassVar[Callable[[], Assembler]]

    def __init__(self, model: Model, provider: Provider, served_name: str) -> None:
        self.name, self._model, self._provider, self._served_name = model.name, model, provider, served_name
        if model.client is not None:
            self._url = str(model.client.base_url)
            self._key: str = str(getattr(model.client, "api_key", None) or "")
        else:
            self._url = model.base_url or os.environ.get(provider.url_variable) or provider.url
            keys = model.api_key or os.environ.get(provider.key_variable, "")
            listed = keys.split(",") if isinstance(keys, str) else keys
            self._key = next(filter(None, map(str.strip, listed)), "")

    @property
    def endpoint(self) -> str:
        return public_url(self._url)

    async def prepare(self) -> None:
        await self._transport()

    def cost(self, usage: Usage, written: int = 0) -> float | None:
        return cost_of(usage, self._served_name, self._provider.prices, self._model.price, written)

    def token_counter(self) -> Callable[[str], int] | None:
        return None

    async def complete(self, request: Request) -> Reply:
        transport, parts = await self._transport(), type(self).assembler()
        on_text, body = request.on_text, self._body(request)

        def feed(event: Json) -> None:
            with self._reading(event):
                self._check(event)
                text = parts.add(event)
                if not isinstance(text, str):
                    raise TypeError(text)
            if text and on_text:
                on_text(text)
            elif request.on_event:
                request.on_event()

        with self._sending(transport.sdk):
            raw = await transport.post(self.path, body, feed if on_text else None)
        with self._reading(raw):
            data = json.loads(raw) if raw or not on_text else parts.whole()
            if data is None:
                raise ProviderError(f"{self.name} ended its stream before the reply was finished.")
            self._check(data)
            reply = self._reply(data, body)
        if raw and on_text and reply.text and reply.finish != "refusal":
            on_text(reply.text)
        return reply

    @abstractmethod
    def _body(self, request: Request) -> Json: ...

    @abstractmethod
    def _reply(self, data: Json, body: Json) -> Reply: ...

    @property
    def _origin(self) -> str:
        """The name under which ``native`` data is kept. Signatures are good only where they were made."""
        prefix = self.name.removesuffix(self._served_name)
        host = re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", self.endpoint)
        return f"{self._provider.protocol}:{prefix}{host}"

    def _native(self, message: Message) -> Any:
        return (message.native or {}).get(self._origin)

    def _mark(self) -> Json:
        return dict(self._provider.mark) if re.match(self._provider.marked_models, self._served_name) else {}

    def _settings(self, request: Request) -> Json:
        limit = self._provider.limit
        named = {limit if name == "max_tokens" else name: value for name, value in request.settings.items()}
        return named | ({"stream": True} if request.on_text else {})

    def _check(self, data: Json) -> None:
        if data.get("error") or data.get("type") == "error":
            raise event_error(self.name, data, self._key)

    @contextmanager
    def _reading(self, sent: object) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            text = sent.decode(errors="replace") if isinstance(sent, bytes) else str(sent)
            shown = hidden(text, self._key)[:120]
            raise ProviderError(f"{self.name} sent no model's reply, but {shown!r}.") from None

    @contextmanager
    def _sending(self, sdk: Any) -> Iterator[None]:
        import aiohttp
        import httpx2

        try:
            yield
        except sdk.APIStatusError as error:
            if error.status_code == 200:
                raise event_error(self.name, error.body, self._key) from None
            headers = error.response.headers
            raise status_error(self.name, error.status_code, error.body, headers, self._key) from None
        except (sdk.APIConnectionError, httpx2.RequestError, aiohttp.ClientError) as error:
            cause = (error.__cause__ or error) if isinstance(error, sdk.APIConnectionError) else error
            # The SDKs' aiohttp transport calls every lost connection a timeout in connecting.
            cause = cause.__cause__ if isinstance(cause.__cause__, aiohttp.ClientError) else cause
            unreachable = (
                *(httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol),
                *(aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL),
            )
            if isinstance(cause, unreachable):
                said = f"{self.name} can't be reached at {self.endpoint}. Check the address and the server."
                raise ProviderError(said, "unreachable") from error
            raise ProviderError(f"{self.name} broke off ({type(cause).__name__}).") from None
        except sdk.APIError as error:
            raise event_error(self.name, error.body or error.message, self._key) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise ProviderError(f"{self.name} sent a stream that can't be read.") from None

    async def _transport(self) -> Transport:
        if (client := self._model.client) is None:
            client = await shared_client((self.sdk, self._url, self._key, self._provider.prices), self._new)
        else:
            await shared_client((self.sdk, self._provider.prices), self._load)
        return Transport(sys.modules[self.sdk], client, self._model.client is not None)

    def _load(self) -> None:
        require(self.sdk, self.sdk)
        for name in _LATE_IMPORTS:
            with suppress(ImportError):
                importlib.import_module(name)
        cost_of(Usage(1, 1), self._served_name, self._provider.prices, None)

    def _new(self) -> Any:
        if not self._key and self._provider.needs_key and not self._model.base_url:
            raise ConfigError(
                f"{self.name} needs a key. Set {self._provider.key_variable}, or try the model local."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(f"The key for {self.name} holds a character that no key has. Copy it again.")
        if not re.fullmatch(r"https?://([^/\s]*@)?([^/:\s]+|\[[\w:.]+\])(:\d{1,5})?([/?]\S*)?", self._url):
            raise ConfigError(
                f'The address of {self.name}, "{self.endpoint}", is no http:// or https:// URL.'
            )
        self._load()
        from urllib.request import getproxies

        import httpx2

        sdk = sys.modules[self.sdk]
        limits = httpx2.Limits(max_connections=_CONNECTIONS, max_keepalive_connections=_CONNECTIONS)
        # aiohttp takes a third less CPU for a call than the SDKs' default, but knows no SOCKS.
        socks = any(each.startswith("socks") for each in getproxies().values())
        http = sdk.DefaultAsyncHttpxClient if socks else sdk.DefaultAioHttpClient
        client = (sdk.AsyncOpenAI if self.sdk == "openai" else sdk.AsyncAnthropic)(
            base_url=self._url,
            # Given no key, the SDK would send its own vendor's to whichever server this is.
            api_key=self._key or "none",
            max_retries=0,
            http_client=http(limits=limits),
        )
        if self.sdk == "openai" and self._provider.prices != "openai":
            # The SDK fills these from OPENAI_ variables, which are not meant for other providers.
            client.organization, client.project, client._custom_headers = None, None, {}
        return client
