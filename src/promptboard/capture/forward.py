"""The application's own model, behind our cache, meter and retries. Its own client does the sending."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from promptboard.capture.responses import read_reply, reader_for
from promptboard.capture.wire import WireRequest, WireResponse
from promptboard.core.credentials import mask_secrets
from promptboard.core.i18n import tr
from promptboard.core.messages import Reply, Request, Usage
from promptboard.errors import ProviderError
from promptboard.models.model import Adapter, Model
from promptboard.models.providers.connection import NEUTRAL_HEADER, with_hash
from promptboard.models.providers.remote import ProtocolAdapter

Send = Callable[[WireRequest], Awaitable[WireResponse]]

# These differ from call to call or from machine to machine, and pick no model.
PASSING_HEADER = re.compile(r"trace|baggage|request-id|idempotency|^(cookie|date|host|content-length)$")
_NATIVE_KEY = "response"


@dataclass
class Exchange:
    """``response`` is the last one that came."""

    wire: WireRequest
    send: Send
    response: WireResponse | None = None


@dataclass(frozen=True, kw_only=True)
class ForwardedModel(Model):
    exchange: Exchange = field(repr=False, compare=False)

    def _connect(self) -> Adapter:
        return _Forwarder(self.exchange, self.price)


def model_for(exchange: Exchange) -> ForwardedModel:
    wire = exchange.wire
    key = next(iter(wire.secrets), "none").replace(",", "")
    return ForwardedModel(wire.model_name, base_url=wire.address, api_key=key, exchange=exchange)


def original_response(reply: Reply) -> WireResponse | None:
    """The response that a forwarded request's reply was read from. It is stored with the reply."""
    if not (stored := (reply.native or {}).get(_NATIVE_KEY)):
        return None
    return WireResponse(stored["status"], stored["body"].encode(), {"content-type": stored["type"]})


class _Forwarder:
    concurrency = ProtocolAdapter.concurrency

    def __init__(self, exchange: Exchange, price: tuple[float, float] | None) -> None:
        self.name, self._exchange = exchange.wire.model_name, exchange
        self._reader = reader_for(exchange.wire, price)

    @property
    def endpoint(self) -> str:
        wire = self._exchange.wire
        routing = [
            pair
            for pair in sorted(wire.headers.items())
            if not NEUTRAL_HEADER.fullmatch(pair[0]) and not PASSING_HEADER.search(pair[0])
        ]
        return with_hash(wire.address, [wire.url.partition("?")[2], *routing])

    async def prepare(self) -> None:
        pass

    def cost(self, usage: Usage) -> float | None:
        return self._reader.cost(usage)

    def token_counter(self) -> Callable[[str], int] | None:
        return None

    async def complete(self, request: Request) -> Reply:
        exchange, wire = self._exchange, self._exchange.wire
        try:
            response = exchange.response = await exchange.send(wire)
        except Exception as error:
            # Each HTTP library has its own exceptions, and all of them use this word.
            if "Connect" in (kind := type(error).__name__):
                message = tr(
                    "{name} can't be reached at {address}. Check the address and the server.",
                    name=self.name,
                    address=wire.address,
                )
                raise ProviderError(message, "unreachable") from None
            raise ProviderError(tr("{name} broke off ({type}).", name=self.name, type=kind)) from None
        secrets = wire.all_secrets
        reply = read_reply(self._reader.masking(secrets), response)
        calls = tuple(replace(e, arguments=mask_secrets(e.arguments, secrets)) for e in reply.tool_calls)
        masked = replace(reply, text=mask_secrets(reply.text, secrets), tool_calls=calls)
        if wire.is_stream and masked != reply:
            # A stream may split a key between events, where masking misses it, so its body is not stored.
            return replace(masked, native=None)
        body = mask_secrets(response.body.decode(errors="replace"), secrets)
        kind = response.headers.get("content-type", "application/json")
        return replace(masked, native={_NATIVE_KEY: {"status": response.status, "type": kind, "body": body}})
