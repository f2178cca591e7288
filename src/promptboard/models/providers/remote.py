"""What the three protocols share: sending a request, and reading its reply or its error."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any, ClassVar, Protocol, Self

from promptboard.core.credentials import credential_values, mask_secrets
from promptboard.core.i18n import marked, tr
from promptboard.core.messages import Message, Reply, Request, Usage
from promptboard.errors import ProviderError
from promptboard.models.prices import cost_of
from promptboard.models.profiles import Profile
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.connection import Connection
from promptboard.models.providers.faults import ErrorReader, Filtered
from promptboard.models.providers.registry import Provider
from promptboard.models.providers.sizes import MAX_DEPTH, TooLarge, check_depth

Json = dict[str, Any]

# The statuses that a proxy gives by itself.
_PROXY_STATUSES = (407, 502, 503, 504)


class Assembler(Protocol):
    """Puts a stream's events together as the reply that would have come in one piece."""

    def add(self, event: Json) -> str:
        """The answer text that the event adds."""

    def result(self) -> Json | None:
        """None if the stream has not said that it is finished."""


class ProtocolAdapter(ABC):
    concurrency = 8
    sdk: ClassVar[str] = "openai"
    path: ClassVar[str]
    assembler: ClassVar[Callable[[], Assembler]]

    _sent_secrets: tuple[str, ...] = ()

    def __init__(
        self, model: ModelConfig, provider: Provider, served_name: str, profile: Profile | None = None
    ) -> None:
        self.name, self._model, self._provider, self._served_name = model.name, model, provider, served_name
        self._profile, self._connection = profile or Profile(), Connection(model, provider, self.sdk)

    @property
    def endpoint(self) -> str:
        return self._connection.endpoint

    async def prepare(self) -> None:
        await self._connection.transport()

    def cost(self, usage: Usage, cache_writes: int = 0) -> float | None:
        return cost_of(usage, self._served_name, self._provider.prices, self._model.price, cache_writes)

    def token_counter(self) -> Callable[[str], int] | None:
        return None

    def masking(self, secrets: Iterable[str]) -> Self:
        """A copy whose errors hide these too, such as the credentials in one request's body."""
        adapter = copy(self)
        adapter._sent_secrets = tuple(secrets)
        return adapter

    async def complete(self, request: Request) -> Reply:
        found = credential_values(request.settings)
        adapter = self.masking(found) if found else self
        try:
            return await adapter._exchange(request)
        except Filtered as error:
            return self._filtered_reply(error)
        except TooLarge as error:
            raise ProviderError(tr(error.message, name=self.name, limit=error.limit)) from None

    def read(
        self, status: int, headers: Mapping[str, str], content: bytes | list[bytes], sent: Json | None = None
    ) -> Reply:
        """The reply in a response that another client got. ``content`` is its body, or a stream's events."""
        try:
            with self._reading(content):
                if isinstance(content, list):
                    data = self._assemble(content)
                elif status < 300:
                    data = json.loads(content)
                else:
                    raise self._errors.rejection(status, _error_body(content), headers)
                self._raise_if_error(data)
                return self._parse_reply(data, sent or {})
        except Filtered as error:
            return self._filtered_reply(error)
        except TooLarge as error:
            raise ProviderError(tr(error.message, name=self.name, limit=error.limit)) from None

    def _assemble(self, events: list[bytes]) -> Json:
        assembler = type(self).assembler()
        for event in json.loads(b"[" + b",".join(events) + b"]"):  # Much quicker than one at a time.
            self._raise_if_error(event)
            assembler.add(event)
        return self._finished(assembler)

    def _finished(self, assembler: Assembler) -> Json:
        if (data := assembler.result()) is None:
            raise ProviderError(tr("{name} ended its stream before the reply was finished.", name=self.name))
        return data

    async def _exchange(self, request: Request) -> Reply:
        transport, assembler = await self._connection.transport(), type(self).assembler()
        on_text, body = request.on_text, self._build_body(request)

        def feed(event: Json) -> None:
            with self._reading(event):
                self._raise_if_error(event)
                text = assembler.add(event)
                if not isinstance(text, str):
                    raise TypeError(text)
            if text and on_text:
                on_text(text)
            elif request.on_event:
                request.on_event()

        with self._sending(transport.sdk):
            raw = await transport.post(self.path, body, feed if on_text else None)
        with self._reading(raw):
            data = json.loads(raw) if raw or not on_text else self._finished(assembler)
            if not raw or raw.count(b"{") + raw.count(b"[") >= MAX_DEPTH:
                check_depth(data)
            self._raise_if_error(data)
            reply = self._parse_reply(data, body)
        if raw and on_text and reply.text and reply.finish != "refusal":
            on_text(reply.text)
        return reply

    @abstractmethod
    def _build_body(self, request: Request) -> Json: ...

    @abstractmethod
    def _parse_reply(self, data: Json, body: Json) -> Reply: ...

    def _filtered_reply(self, error: Filtered) -> Reply:
        # A rejected request is free. No usage comes for a reply that was stopped midway.
        return Reply(str(error), "refusal", cost=self.cost(Usage()) if error.status else None)

    @property
    def _errors(self) -> ErrorReader:
        return ErrorReader(self.name, self._provider, (*self._connection.secrets, *self._sent_secrets))

    @property
    def _origin(self) -> str:
        """The key of ``native`` data. A signature is valid only at the host that made it."""
        prefix = self.name.removesuffix(self._served_name)
        host = re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", self._connection.address)
        return f"{self._provider.protocol}:{prefix}{host}"

    def _native(self, message: Message) -> Any:
        return (message.native or {}).get(self._origin)

    def _cache_mark(self) -> Json:
        return dict(self._provider.mark) if re.match(self._provider.marked_models, self._served_name) else {}

    def _settings(self, request: Request) -> Json:
        limit = self._profile.token_limit or self._provider.limit
        named = {limit if name == "max_tokens" else name: value for name, value in request.settings.items()}
        return named | ({"stream": True} if request.on_text else {})

    def _raise_if_error(self, data: Json) -> None:
        if data.get("error") or data.get("type") == "error":
            check_depth(data)
            raise self._errors.event(data)

    @contextmanager
    def _reading(self, sent: object) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise TooLarge(
                marked("{name} sent JSON that is nested too deeply, which is over the limit for a reply.")
            ) from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            text = sent[:1000].decode(errors="replace") if isinstance(sent, bytes) else str(sent)
            shown = mask_secrets(text, self._errors.secrets)[:120]
            raise ProviderError(
                tr("{name} sent no model's reply, but {shown!r}.", name=self.name, shown=shown)
            ) from None

    @contextmanager
    def _sending(self, sdk: Any) -> Iterator[None]:
        import aiohttp
        import httpx2

        try:
            yield
        except sdk.APIStatusError as error:
            raise self._rejection(error.status_code, error.body, error.response.headers) from None
        except (sdk.APIConnectionError, httpx2.RequestError, aiohttp.ClientError) as error:
            if isinstance(error.__cause__, TooLarge):
                raise error.__cause__ from None
            raise self._connection.failure(error) from None
        except sdk.APIError as error:
            raise self._errors.event(error.body or error.message) from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise ProviderError(tr("{name} sent a stream that can't be read.", name=self.name)) from None

    def _rejection(self, status: int, body: Any, headers: Any) -> ProviderError:
        check_depth([body])
        if status == 200:
            return self._errors.event(body)
        error = self._errors.rejection(status, body, headers)
        if status in _PROXY_STATUSES and (proxy := self._connection.proxy()):
            error.args = (
                tr(
                    "{error} The answer may be from the proxy {proxy}, which no_proxy can bypass.",
                    error=error,
                    proxy=proxy,
                ),
            )
        return error


def _error_body(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return content.decode(errors="replace")
