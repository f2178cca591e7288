"""An application's own request as a line of a batch, sent with the application's own credentials."""

from __future__ import annotations

import json
import re
from dataclasses import replace

from promptboard.capture.forward import PASSING_HEADER, Exchange, ForwardedModel
from promptboard.capture.responses import as_stream
from promptboard.capture.wire import WireRequest, WireResponse
from promptboard.core.messages import Reply, Request
from promptboard.models.batch.adapter import Answers, batch_api
from promptboard.models.batch.api import BatchApi, BatchLine, encoded
from promptboard.models.model import adapter_of
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.hosted import PROTOCOLS

# The client that sends the batch sets these itself.
_CLIENT_HEADER = re.compile(
    r"accept(-encoding)?|connection|content-(type|encoding)|transfer-encoding|user-agent|x-stainless-.*"
)


def batch_api_for(wire: WireRequest) -> BatchApi | None:
    headers = {
        name: value
        for name, value in wire.headers.items()
        if not _CLIENT_HEADER.fullmatch(name) and not PASSING_HEADER.search(name)
    }
    query = wire.url.partition("?")[2]
    address = f"{wire.address}?{query}" if query else wire.address
    # The key is among the headers. The environment's may be another account's.
    provider = replace(wire.provider[1], key_variable="")
    return batch_api(ModelConfig(wire.model_name, base_url=address, headers=headers), provider)


async def forward_from(model: ForwardedModel, request: Request, answers: Answers) -> Reply:
    """The response is left in the model's exchange, as if the application's client had received it."""
    wire = model.exchange.wire
    result = answers(
        BatchLine(PROTOCOLS[wire.protocol].path, wire.model, "", encoded(wire.body), wire.all_secrets)
    )
    response = WireResponse(result.status, result.body.encode(errors="replace"))
    model.exchange.response = response
    # Read whole first, so that only a reply that is known to be well formed is turned into a stream.
    reply = await _read(model, wire.with_fields({"stream": None}), response, request)
    if not wire.is_stream or response.status >= 300:
        return reply
    model.exchange.response = response = as_stream(wire, json.loads(response.body))
    return await _read(model, wire, response, request)


async def _read(model: ForwardedModel, wire: WireRequest, response: WireResponse, request: Request) -> Reply:
    async def send(_: WireRequest) -> WireResponse:
        return response

    return await adapter_of(replace(model, exchange=Exchange(wire, send))).complete(request)
