"""What the batch APIs share: their requests and results, and how an SDK is called."""

from __future__ import annotations

import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from promptboard.core.credentials import mask_secrets, secrets_in
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.batch.secrets import Fingerprint, find_secrets, fingerprints_of
from promptboard.models.providers.clients import in_thread
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.connection import Connection
from promptboard.models.providers.faults import ErrorReader
from promptboard.models.providers.registry import Provider
from promptboard.models.providers.remote import Json
from promptboard.models.providers.sizes import lift_limit
from promptboard.models.providers.transport import is_own_request

# Both providers bill a batch at this share of the price of direct calls.
PRICE_SHARE = 0.5
# In seconds: for a request that carries no file, and for one that does.
TIMEOUT, TRANSFER_TIMEOUT = 60.0, 600.0
PAGE_SIZE = 100
_NO_ROUTE = (404, 405, 501)
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Ending = Literal["answered", "expired", "cancelled", "missing", "failed", "queue full"]


@dataclass(frozen=True)
class BatchResult:
    """What became of one request. An answer has an HTTP status and a body; otherwise ``body`` is a reason."""

    ending: Ending
    status: int = 0
    body: str = ""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


@dataclass(frozen=True)
class BatchLine:
    """One request, as JSON. If the server rejects a setting, a reply takes several lines.

    ``corrections`` says how the model's profile had been corrected before the first of them.
    """

    path: str
    model: str
    corrections: str
    body: bytes = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class RemoteBatch:
    """A batch as its provider reports it. ``rest`` is the result of each request that has none of its own."""

    id: str
    status: str
    has_ended: bool
    done: int = 0
    result_files: tuple[str, ...] = ()
    rest: BatchResult = BatchResult("missing")


@dataclass(frozen=True)
class ListMark:
    """The newest batch at some moment, by the server's own clock. A search for a later one ends there."""

    id: str = ""
    created: float = 0.0


@dataclass(frozen=True)
class BatchIntent:
    """All that is known of a batch before it is created, and so all that can find it again."""

    token: str
    size: int
    mark: ListMark = ListMark()
    file: str = ""

    def custom_id(self, position: int) -> str:
        """Anthropic allows 64 letters, digits, hyphens and underscores."""
        return f"{self.token}-{position}"


class UnreadableAnswer(ProviderError):
    """The server answered, but not as a batch API does."""


def encoded(body: Json) -> bytes:
    """Without the fields for streaming, which a batch refuses."""
    fields = {name: value for name, value in body.items() if name not in ("stream", "stream_options")}
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace")


def text_field(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise TypeError(value)
    return value


class BatchApi(ABC):
    """One account on one server. Creating one is cheap and does no I/O."""

    sdk: ClassVar[str]
    max_requests: ClassVar[int]
    max_bytes: ClassVar[int]

    def __init__(self, model: ModelConfig, provider: Provider) -> None:
        self._provider, self._connection = provider, Connection(model, provider, self.sdk)
        self.address, self.headers = self._connection.address, model.headers or {}
        # The credentials in the requests' bodies, which a result may repeat.
        self.sent_secrets: set[str] = set()

    @cached_property
    def account(self) -> str:
        """A hash of the address and the credentials. Another account may not see this one's batches."""
        identity = [self.sdk, self._connection.endpoint, *self._connection.secrets, *self._connection.payer]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]

    @cached_property
    def _hash_key(self) -> bytes:
        return hashlib.sha256(json.dumps(self._connection.secrets).encode()).digest()

    def fingerprints(self, lines: Sequence[BatchLine]) -> list[Fingerprint]:
        """Of the credentials in the lines' bodies."""
        sent = {each for line in lines for each in line.secrets if each.encode(errors="replace") in line.body}
        return fingerprints_of(sent, self._hash_key)

    def masked(self, results: list[BatchResult], fingerprints: Sequence[Sequence[Any]]) -> list[BatchResult]:
        """Without the credentials of the requests that this run has not made. Its own are masked already."""
        known = set(fingerprints_of(self.sent_secrets, self._hash_key))
        unknown = [(length, hash) for length, hash in fingerprints if (length, hash) not in known]
        secrets = find_secrets((each.body for each in results), unknown, self._hash_key)
        return [replace(each, body=mask_secrets(each.body, secrets)) for each in results]

    async def list_mark(self) -> ListMark:
        """Raises a ConfigError if the server has no batch API."""
        try:
            return await self._newest()
        except ProviderError as error:
            if error.status not in _NO_ROUTE and not isinstance(error, UnreadableAnswer):
                raise
            raise ConfigError(
                tr(
                    "The server at {address} has no batch API, so no batch was sent to it. "
                    "Check the address, or leave out --batch.",
                    address=self.address,
                )
            ) from None

    @abstractmethod
    async def _newest(self) -> ListMark: ...

    @abstractmethod
    async def upload(self, intent: BatchIntent, lines: Sequence[BatchLine]) -> str:
        """The id of the file, if the provider takes one. Nothing is billed yet."""

    @abstractmethod
    async def create(self, intent: BatchIntent, lines: Sequence[BatchLine]) -> RemoteBatch:
        """It is sent once, since the server may have accepted a request that seems to have failed."""

    @abstractmethod
    async def find(self, intent: BatchIntent, others: Collection[str]) -> tuple[RemoteBatch, bool] | None:
        """The batch that was created for this intent, and whether that is certain. ``others`` are not it."""

    @abstractmethod
    async def retrieve(self, id: str) -> RemoteBatch: ...

    @abstractmethod
    async def results(self, batch: RemoteBatch) -> dict[str, BatchResult]:
        """Of a batch that has ended, by custom id. A missing file or an unreadable line is left out."""

    @abstractmethod
    def _result(self, line: Json) -> BatchResult: ...

    @abstractmethod
    async def delete(self, intent: BatchIntent, id: str, result_files: Sequence[str]) -> None:
        """Remove the requests and the results from the provider. ``id`` is empty if no batch was created."""

    def _answer(self, status: int, body: Any) -> BatchResult:
        is_error = status >= 300 or (isinstance(body, dict) and body.get("error"))
        secrets = secrets_in(*self.sent_secrets, *(self._connection.secrets if is_error else ()))
        return BatchResult("answered", status, mask_secrets(json.dumps(body, ensure_ascii=False), secrets))

    async def _call(self, use: Callable[[Any, Json], Any], timeout: float = TIMEOUT) -> Any:
        """``use`` gets the SDK's client, async or blocking, and the options for its method."""
        import aiohttp
        import httpx2

        transport = await self._connection.transport()
        # The SDK's own retry of a create could make a second batch.
        client = transport.client
        client = client.with_options(max_retries=0) if client.max_retries else client
        options = {"extra_headers": transport.headers, "timeout": timeout}
        token = is_own_request.set(True)
        try:
            with self._reading():
                if inspect.iscoroutinefunction(client.post):
                    return await use(client, options)
                return await in_thread(lambda: use(client, options))
        except transport.sdk.APIStatusError as error:
            errors = ErrorReader(
                self.address, self._provider, (*self._connection.secrets, *self.sent_secrets)
            )
            raise errors.rejection(error.status_code, error.body, error.response.headers) from None
        except (transport.sdk.APIError, httpx2.RequestError, aiohttp.ClientError) as error:
            raise self._connection.failure(error) from None
        finally:
            is_own_request.reset(token)

    async def _call_if_found(self, use: Callable[[Any, Json], Any]) -> None:
        try:
            await self._call(use)
        except ProviderError as error:
            if error.status != 404:
                raise

    async def _download(self, path: str) -> dict[str, BatchResult]:
        """The readable results in a JSON Lines file. A transfer that breaks off is an error."""
        import httpx2

        async def read(answer: Any) -> bytes:
            lift_limit(response := await answer)  # That limit is for one reply.
            try:
                return bytes(await response.aread())
            finally:
                await response.aclose()

        def get(client: Any, given: Json) -> Any:
            options = {"headers": given["extra_headers"], "timeout": given["timeout"]}
            if self.sdk == "openai":
                options["security"] = {"bearer_auth": True}
            answer = client.get(path, cast_to=httpx2.Response, options=options, stream=True)
            if inspect.isawaitable(answer):
                return read(answer)
            with closing(answer):
                return answer.read()

        try:
            content = await self._call(get, TRANSFER_TIMEOUT)
        except ProviderError as error:
            if error.status in (404, 410):
                return {}
            raise
        found = {}
        for line in content.split(b"\n"):
            with suppress(*_UNREADABLE):
                data = json.loads(line)
                found[text_field(data["custom_id"])] = self._result(data)
        return found

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """The SDKs don't validate what they receive."""
        try:
            yield
        except _UNREADABLE:
            raise UnreadableAnswer(
                tr("The batch API at {address} sent an answer that can't be read.", address=self.address)
            ) from None
