"""Send a thinking block back only after exactly the conversation that produced it.

Recent Claude models refuse a block if the system prompt, the tools or any message before it has changed,
but accept a conversation from which such blocks were removed. So each reply records a hash of its request.
"""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import astuple, replace

from promptboard.core.messages import Message, Reply, Request
from promptboard.models.providers.faults import Rejected

# The hash's key in ``native``, beside the providers' own data.
_PREFIX = "prefix"
_REFUSED = re.compile(r"(?=.*thinking)(?=.*(signature|prefix|conversation))", re.IGNORECASE)


def with_valid_thinking(request: Request) -> tuple[Request, str]:
    """The request without the thinking whose prefix has changed, and its hash."""
    # The schema may be written into the system prompt.
    start = [[astuple(tool) for tool in request.tools], request.schema, request.schema_described]
    prefix = hashlib.sha256(json.dumps(start).encode())
    messages = []
    for message in request.messages:
        if message.native and message.native.get(_PREFIX) != prefix.hexdigest():
            message = replace(message, native=None)
        messages.append(message)
        prefix.update(_serialised(message))
    return replace(request, messages=tuple(messages)), prefix.hexdigest()


def with_prefix(reply: Reply, prefix: str) -> Reply:
    return replace(reply, native={**reply.native, _PREFIX: prefix}) if reply.native else reply


def refuses_thinking(error: Rejected) -> bool:
    return error.status == 400 and bool(_REFUSED.match(error.server_message))


def without_any_thinking(request: Request) -> Request:
    return replace(request, messages=tuple(replace(each, native=None) for each in request.messages))


def _serialised(message: Message) -> bytes:
    # A cache mark may move, but one inside a text splits it into two blocks.
    split = message.boundary if (message.boundary or 0) < len(message.content) else None
    return json.dumps(astuple(replace(message, boundary=split))).encode()
