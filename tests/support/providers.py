"""What the provider tests share: replies in each protocol, and a check against the SDKs' own types."""

import asyncio
import json
import types
import typing
from collections import abc
from dataclasses import replace

import typing_extensions
from anthropic.types.message_create_params import MessageCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams

import promptboard as pb
from promptboard.core.messages import Message, Request, ToolSpec
from tests.support.scripted_server import Raw, completion

KEY = "sk-secret-key-456"
CHAT, RESPONSES, CLAUDE = PROTOCOLS = [
    "openai:gpt-5-mini",
    "openai-responses:gpt-5-mini",
    "anthropic:claude-sonnet-4-5",
]
PARAMS = {CHAT: CompletionCreateParams, RESPONSES: ResponseCreateParams, CLAUDE: MessageCreateParams}
HELLO = Request((Message("user", "Hello"),))
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = ToolSpec("weather", "Today's weather.", CITY)


def model_at(server, name):
    url = server.url.removesuffix("/v1") if name.startswith("anthropic:") else server.url
    return pb.Model(name, base_url=url, api_key=KEY)


def ask(model, request=HELLO, pieces=None):
    """With a list for `pieces`, the reply is streamed into it."""
    streamed = request if pieces is None else replace(request, on_text=pieces.append)
    return asyncio.run(model._connect().complete(streamed))


def said(name, text="ok"):
    if name.startswith("anthropic:"):
        return claude([{"type": "text", "text": text}])
    return response([output_text(text)]) if name.startswith("openai-responses:") else completion(text)


def claude(blocks, stop="end_turn", **usage):
    return {"content": blocks, "stop_reason": stop, "usage": {"input_tokens": 9, "output_tokens": 2, **usage}}


def response(items, status="completed", **more):
    return {"output": items, "status": status, "usage": {"input_tokens": 9, "output_tokens": 2}, **more}


def output_text(text, **more):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {
        "type": "message",
        "id": "m",
        "status": "completed",
        "role": "assistant",
        "content": [part],
        **more,
    }


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def block(index, start, *deltas):
    pieces = [{"type": "content_block_delta", "index": index, "delta": each} for each in deltas]
    return [{"type": "content_block_start", "index": index, "content_block": start}, *pieces]


def framed(events):
    names = [f"event: {each['type']}\n" if "type" in each else "" for each in events]
    datas = [f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in events]
    return "".join(name + data for name, data in zip(names, datas, strict=True))


def stream(*events):
    return Raw(200, framed(events), {"Content-Type": "text/event-stream"})


TEXTS = ["Hi ", "小\u2028明"]
# Each protocol's reasoning and text, and then the events that finish them.
BEGUN = {
    CHAT: [chunk(reasoning_content="Hm."), *(chunk(content=each) for each in TEXTS)],
    RESPONSES: [
        {"type": "response.reasoning_summary_text.delta", "delta": "Hm."},
        *({"type": "response.output_text.delta", "delta": each} for each in TEXTS),
    ],
    CLAUDE: [
        {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}},
        *block(0, {"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": "Hm."}),
        *block(1, {"type": "text", "text": ""}, *({"type": "text_delta", "text": each} for each in TEXTS)),
    ],
}
ENDED = {
    CHAT: [chunk("stop"), {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}],
    RESPONSES: [{"type": "response.completed", "response": response([output_text("".join(TEXTS))])}],
    CLAUDE: [
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    ],
}


def fits(value, hint):
    """Unlike pydantic, this refuses unknown keys and looks inside an `Iterable`."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, each) for each in arguments)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin is typing.Literal:
        return value in arguments
    if typing_extensions.is_typeddict(hint):
        fields = typing_extensions.get_type_hints(hint, include_extras=True)
        required = {name for name, each in fields.items() if typing.get_origin(each) is typing.Required}
        keys_fit = isinstance(value, dict) and required <= value.keys() <= fields.keys()
        return keys_fit and all(fits(each, fields[name]) for name, each in value.items())
    if origin in (list, abc.Iterable, abc.Sequence) or "SequenceNotStr" in str(origin):
        return isinstance(value, list) and all(fits(each, arguments[0]) for each in value)
    return isinstance(value, int | float if hint is float else origin or hint)
