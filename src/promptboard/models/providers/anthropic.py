"""Anthropic's Messages protocol."""

from __future__ import annotations

import json
from contextlib import suppress

from promptboard.core.messages import Message, Picture, Reply, Request, ToolCall, Usage
from promptboard.models.profiles import thinking_budget
from promptboard.models.providers.finishes import finish_of
from promptboard.models.providers.remote import Json, ProtocolAdapter
from promptboard.models.providers.sizes import count_of
from promptboard.models.providers.turns import arguments_of, fit_messages, parse_tool_call, text_parts
from promptboard.models.strict import count_unions, is_recursive, strict_schema, with_object_root

# The protocol has no default.
DEFAULT_MAX_TOKENS = 8192

_THINKING = ("thinking", "redacted_thinking")
_DELTAS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}


class _MessageAssembler:
    def __init__(self) -> None:
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._usage: Json = {}
        self._stop: str | None = None

    def add(self, event: Json) -> str:
        kind = event.get("type")
        if kind == "message_start":
            self._usage = event["message"].get("usage") or {}
        elif kind == "message_delta":
            self._stop = event["delta"].get("stop_reason") or self._stop
            self._usage |= {name: count for name, count in (event.get("usage") or {}).items() if count}
        elif kind == "content_block_start":
            block = self._blocks[event["index"]] = event["content_block"]
            return block.get("text") or ""
        elif kind == "content_block_delta" and (field := _DELTAS.get(event["delta"]["type"])):
            self._pieces.setdefault((event["index"], field), []).append(event["delta"][field])
            return event["delta"]["text"] if field == "text" else ""
        return ""

    def result(self) -> Json | None:
        if not self._stop:
            return None
        for (index, field), pieces in self._pieces.items():
            block, text = self._blocks[index], "".join(pieces)
            if field != "partial_json":
                block[field] = (block.get(field) or "") + text
            elif text:
                block["input"] = text
                with suppress(ValueError):  # A call that was cut off stays as it was written.
                    block["input"] = json.loads(text)
        return {"content": list(self._blocks.values()), "stop_reason": self._stop, "usage": self._usage}


class AnthropicMessages(ProtocolAdapter):
    sdk = "anthropic"
    path = "/v1/messages"
    assembler = _MessageAssembler

    def _build_body(self, request: Request) -> Json:
        schema = self._enforceable(request)
        messages = fit_messages(request, self._provider, show_schema=schema is None)
        body: Json = {"model": self._served_name}
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": dict(tool.parameters)}
                for tool in request.tools
            ]
        turns: list[Json] = []
        for message in messages:
            role, blocks = "user" if message.role == "tool" else message.role, self._blocks(message)
            if not blocks:
                continue
            if role == "system":
                body["system"] = blocks
            elif turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
        body |= {"messages": turns} | self._settings(request)
        # Thinking counts towards the limit.
        thinking = thinking_budget(request.settings) + self._profile.room_to_reason(request.settings)
        body.setdefault("max_tokens", DEFAULT_MAX_TOKENS + thinking)
        if stop := body.pop("stop", None):
            body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
        if isinstance(choice := body.get("tool_choice"), str):
            body["tool_choice"] = {"type": _CHOICES.get(choice, choice)}
        if schema is not None:
            output_format = {"type": "json_schema", "schema": schema}
            body["output_config"] = {"format": output_format, **body.get("output_config", {})}
        return body

    def _enforceable(self, request: Request) -> Json | None:
        if request.schema is None or not self._profile.takes_schema:
            return None
        schema = strict_schema(with_object_root(request.schema))
        if schema is None or is_recursive(schema):
            return None
        limit = self._profile.max_unions
        return None if limit is not None and count_unions(schema) > limit else schema

    def _blocks(self, message: Message) -> list[Json]:
        mark, images = self._cache_mark(), [_image(each) for each in message.images]
        if message.role == "tool":
            block: Json = {"type": "tool_result", "tool_use_id": message.call_id, "is_error": message.failed}
            content = [*text_parts(message, "text", {}), *images]
            blocks = [block | {"content": content} if content else block]
        elif message.role == "assistant":
            blocks = self._assistant_blocks(message)
        else:
            whole = message.boundary is None or message.boundary >= len(message.content)
            blocks = [*text_parts(message, "text", {} if whole else mark), *images]
            if not blocks and message.role == "user":
                blocks = [{"type": "text", "text": "(empty)"}]  # The API rejects a blank turn.
            if not whole:
                return blocks
        if message.boundary is not None and blocks and blocks[-1]["type"] not in _THINKING:
            blocks[-1] = blocks[-1] | mark
        return blocks

    def _assistant_blocks(self, message: Message) -> list[Json]:
        native: list[Json] = self._native(message) or []
        ids = [block["id"] for block in native if block["type"] == "tool_use"]
        if native and ids == [call.id for call in message.tool_calls]:
            return list(native)
        calls = [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
            for call in message.tool_calls
        ]
        return [*text_parts(message, "text", {}), *calls]

    def _parse_reply(self, data: Json, body: Json) -> Reply:
        called = any(block["type"] == "tool_use" for block in data["content"])
        finish = finish_of(self.name, data["stop_reason"], lacks_calls="tools" in body and not called)
        counts = data.get("usage") or {}
        uncached, output, cache_reads, cache_writes = (
            count_of(counts.get(f"{name}_tokens"))
            for name in ("input", "output", "cache_read_input", "cache_creation_input")
        )
        # Anthropic counts cache reads and writes apart from input_tokens.
        usage = Usage(uncached + cache_reads + cache_writes, output, cache_reads)
        blocks = data["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls: list[ToolCall] = []
        for block in blocks:
            if block["type"] == "tool_use":
                calls.append(parse_tool_call(block.get("id"), block["name"], block.get("input"), calls))
                block |= {"id": calls[-1].id, "input": arguments_of(calls[-1])}
        # Thinking must come back in its place among the other blocks.
        non_blank = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        native = {self._origin: non_blank} if any(block["type"] in _THINKING for block in blocks) else None
        cost = self.cost(usage, cache_writes) if counts else None
        return Reply(text, finish, usage, cost, tuple(calls), native)


def _image(picture: Picture) -> Json:
    if not picture.url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": picture.url}}
    head, _, data = picture.url.removeprefix("data:").partition(",")
    return {"type": "image", "source": {"type": "base64", "media_type": head.partition(";")[0], "data": data}}
