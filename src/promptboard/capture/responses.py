"""Read a response as a reply, and write a reply as the response that a client expects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from promptboard.capture.wire import WireRequest, WireResponse
from promptboard.core.messages import Reply
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.hosted import PROTOCOLS
from promptboard.models.providers.remote import Json, ProtocolAdapter
from promptboard.models.providers.turns import arguments_of

_EVENT_DATA = re.compile(rb"\ndata: ?(\{.*)")
_ID = "promptboard"


def reader_for(wire: WireRequest, price: tuple[float, float] | None = None) -> ProtocolAdapter:
    """The adapter that reads and prices this request's responses. It never sends."""
    key = next(iter(wire.secrets), None)
    model = ModelConfig(wire.model_name, base_url=wire.address, api_key=key, price=price)
    return PROTOCOLS[wire.protocol](model, wire.provider[1], wire.model)


def events_of(body: bytes) -> list[bytes] | None:
    """The JSON of each server-sent event, or None if the body came in one piece."""
    return None if body.lstrip()[:1] in (b"{", b"[", b"<") else _EVENT_DATA.findall(b"\n" + body) or None


def read_reply(reader: ProtocolAdapter, response: WireResponse) -> Reply:
    """Raises the ProviderError that the response stands for, if it is one."""
    events = events_of(response.body) if response.status < 300 else None
    return reader.read(response.status, response.headers, events or response.body)


def response_for(wire: WireRequest, reply: Reply, whole: str = "") -> WireResponse:
    """``whole`` is the response that the reply was read from, which has more than a reply holds."""
    write = _WRITERS[wire.protocol][0]
    if not wire.is_stream:
        return WireResponse(200, (whole or json.dumps(write(reply, wire.model))).encode(errors="replace"))
    return as_stream(wire, write(reply, wire.model))


def as_stream(wire: WireRequest, data: Json) -> WireResponse:
    """A whole response's data, as the events that would have made it up."""
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in _WRITERS[wire.protocol][1](data, wire.body)
    ]
    if wire.protocol == "chat":
        lines.append("data: [DONE]\n\n")
    return WireResponse(200, "".join(lines).encode(), {"content-type": "text/event-stream"})


def _chat(reply: Reply, model: str) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    finish = "length" if reply.finish == "length" else "stop"
    if reply.finish == "refusal":
        message |= {"content": None, "refusal": reply.text}
    elif reply.tool_calls:
        finish = "tool_calls" if finish == "stop" else finish
        message["content"] = reply.text or None
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in reply.tool_calls
        ]
    sent, written = reply.usage.input_tokens, reply.usage.output_tokens
    return {
        "id": _ID,
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written},
    }


def _chat_events(data: Json, body: Json) -> Iterator[Json]:
    chunk = data | {"object": "chat.completion.chunk", "usage": None}
    for number, choice in enumerate(data["choices"]):
        delta = dict(choice.get("message") or {})
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(calls)]
        logprobs = {"logprobs": choice["logprobs"]} if choice.get("logprobs") else {}
        finish = choice.get("finish_reason") or "stop"
        yield chunk | {"choices": [{"index": number, "delta": delta, "finish_reason": None, **logprobs}]}
        yield chunk | {"choices": [{"index": number, "delta": {}, "finish_reason": finish}]}
    # Code that didn't ask for this chunk would fail on its empty list of choices.
    if (body.get("stream_options") or {}).get("include_usage"):
        yield chunk | {"choices": [], "usage": data.get("usage")}


def _message(reply: Reply, model: str) -> Json:
    blocks: list[Json] = [{"type": "text", "text": reply.text}] if reply.text or not reply.tool_calls else []
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
        for call in reply.tool_calls
    ]
    ending = "tool_use" if reply.tool_calls else "end_turn"
    return {
        "id": _ID,
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(reply.finish, ending),
        "stop_sequence": None,
        "usage": {"input_tokens": reply.usage.input_tokens, "output_tokens": reply.usage.output_tokens},
    }


def _message_events(data: Json, body: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": data | {"content": [], "stop_reason": None}}
    for index, block in enumerate(data["content"]):
        texts = [name for name in ("text", "thinking", "signature") if name in block]
        empty = block | dict.fromkeys(texts, "")
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in texts]
        if "input" in block:
            empty["input"] = {}
            deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": data["stop_reason"], "stop_sequence": data.get("stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": data.get("usage")}
    yield {"type": "message_stop"}


def _response(reply: Reply, model: str) -> Json:
    part: Json = {"type": "output_text", "text": reply.text, "annotations": []}
    if reply.finish == "refusal":
        part = {"type": "refusal", "refusal": reply.text}
    items: list[Json] = []
    if reply.text or not reply.tool_calls:
        items.append({"type": "message", "role": "assistant", "content": [part]})
    items += [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in reply.tool_calls
    ]
    sent, written, is_cut = reply.usage.input_tokens, reply.usage.output_tokens, reply.finish == "length"
    return {
        "id": _ID,
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "output": [item | {"id": f"{_ID}_{n}", "status": "completed"} for n, item in enumerate(items)],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sent + written,
        },
    }


def _response_events(data: Json, body: Json) -> Iterator[Json]:
    events: list[tuple[str, Json]] = [
        ("created", {"response": data | {"status": "in_progress", "output": []}})
    ]
    for index, item in enumerate(data["output"]):
        at = {"output_index": index, "item_id": item.get("id")}
        if item["type"] == "message":
            events.append(("output_item.added", at | {"item": item | {"content": []}}))
            for position, part in enumerate(item["content"]):
                key = "refusal" if part["type"] == "refusal" else "text"
                within = at | {"content_index": position}
                events += [
                    ("content_part.added", within | {"part": part | {key: ""}}),
                    (f"{part['type']}.delta", within | {"delta": part[key], "logprobs": []}),
                    (f"{part['type']}.done", within | {key: part[key], "logprobs": []}),
                    ("content_part.done", within | {"part": part}),
                ]
        elif item["type"] != "function_call":
            events.append(("output_item.added", at | {"item": item}))
        else:
            events += [
                ("output_item.added", at | {"item": item | {"arguments": ""}}),
                ("function_call_arguments.delta", at | {"delta": item["arguments"]}),
                ("function_call_arguments.done", at | {"name": item["name"], "arguments": item["arguments"]}),
            ]
        events.append(("output_item.done", at | {"item": item}))
    events.append((data.get("status") or "completed", {"response": data}))
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


_WRITERS = {
    "chat": (_chat, _chat_events),
    "messages": (_message, _message_events),
    "responses": (_response, _response_events),
}
