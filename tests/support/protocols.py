"""Make a scripted server answer in the protocol of each request, whole or as a stream."""

import itertools
import json
from dataclasses import dataclass

from tests.support.scripted_server import Raw

_ids = itertools.count()


@dataclass
class Calling:
    tool: str
    arguments: dict


def speak(server, decide):
    """`decide` maps a request's body to text, a Calling or a Raw."""

    def answer(body):
        path = server.current.path.partition("?")[0].rpartition("/")[2]
        if path == "embeddings":
            vector = [len(str(body["input"])) % 7, 1.0]
            return {"object": "list", "model": "e", "data": [{"index": 0, "embedding": vector}]}
        if isinstance(reply := decide(body), Raw):
            return reply
        whole, events = {"completions": _chat, "messages": _messages, "responses": _responses}[path](reply)
        if not body.get("stream"):
            return whole | {"model": body.get("model", "m")}
        named = [
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events
        ]
        done = "data: [DONE]\n\n" if path == "completions" else ""
        return Raw(200, "".join(named) + done, {"Content-Type": "text/event-stream"})

    server.answer = answer


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(reply):
    head = {"id": f"c{next(_ids)}", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    if isinstance(reply, Calling):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"id": f"call_{next(_ids)}", "type": "function", "function": function}
        message, finish = {"content": None, "tool_calls": [call]}, "tool_calls"
        deltas = [{"tool_calls": [call | {"index": 0}]}]
    else:
        message, finish, deltas = {"content": reply}, "stop", [{"content": each} for each in _halves(reply)]
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    choices = [{"index": 0, "delta": {"role": "assistant", **each}} for each in deltas]
    events = [head | {"object": "chat.completion.chunk", "choices": [each]} for each in choices]
    events.append(
        events[0] | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}
    )
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, events


def _messages(reply):
    if isinstance(reply, Calling):
        block = {
            "type": "tool_use",
            "id": f"toolu_{next(_ids)}",
            "name": reply.tool,
            "input": reply.arguments,
        }
        pieces = _halves(json.dumps(reply.arguments))
        empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": e} for e in pieces]
    else:
        block, empty = {"type": "text", "text": reply}, {"text": ""}
        deltas = [{"type": "text_delta", "text": each} for each in _halves(reply)]
    stop = {"stop_reason": "tool_use" if isinstance(reply, Calling) else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    head = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return head | stop | {"content": [block]}, [
        {"type": "message_start", "message": head | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        *({"type": "content_block_delta", "index": 0, "delta": each} for each in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 100}},
        {"type": "message_stop"},
    ]


def _responses(reply):
    item = {"id": f"item_{next(_ids)}", "status": "completed"}
    at, deltas = {"output_index": 0, "content_index": 0, "item_id": item["id"]}, []
    if isinstance(reply, Calling):
        item |= {"type": "function_call", "call_id": f"call_{next(_ids)}", "name": reply.tool}
        item["arguments"] = json.dumps(reply.arguments)
    else:
        part = {"type": "output_text", "text": reply, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        deltas = [{"type": "response.output_text.delta", "delta": each, **at} for each in _halves(reply)]
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    whole = {"id": f"resp_{next(_ids)}", "object": "response", "created_at": 1, "status": "completed"}
    whole |= {"output": [item], "usage": usage}
    return whole, [
        {"type": "response.output_item.added", "item": item, **at},
        *deltas,
        {"type": "response.output_item.done", "item": item, **at},
        {"type": "response.completed", "response": whole},
    ]
