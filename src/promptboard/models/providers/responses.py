"""OpenAI's Responses protocol."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Finish, Message, Reply, Request, ToolCall, Usage
from promptboard.errors import ProviderError
from promptboard.models.profiles import TOKEN_LIMITS
from promptboard.models.providers.remote import Json, ProtocolAdapter
from promptboard.models.providers.sizes import count_of
from promptboard.models.providers.turns import (
    arguments_text,
    fit_messages,
    parse_tool_call,
    result_text,
    text_parts,
)
from promptboard.models.strict import openai_format

_ENDS = ("response.completed", "response.incomplete", "response.failed")
# The settings of Chat Completions that have no counterpart here.
CHAT_ONLY = frozenset(
    {"stop", "seed", "n", "presence_penalty", "frequency_penalty", "logit_bias", "logprobs", "prediction"}
)


def from_chat_settings(settings: Mapping[str, Any]) -> Json:
    """The same settings for this protocol. It would store each response, which Chat Completions doesn't."""
    result: Json = {"store": False, "include": ["reasoning.encrypted_content"]}
    result |= {"max_tokens" if name in TOKEN_LIMITS else name: value for name, value in settings.items()}
    for name, group, member in (
        ("reasoning_effort", "reasoning", "effort"),
        ("verbosity", "text", "verbosity"),
    ):
        if name in result:
            result[group] = {**result.get(group, {}), member: result.pop(name)}
    if isinstance(response_format := result.pop("response_format", None), dict):
        flat = {"type": response_format.get("type"), **response_format.get("json_schema", {})}
        result["text"] = {**result.get("text", {}), "format": flat}
    if isinstance(choice := result.get("tool_choice"), dict) and "function" in choice:
        result["tool_choice"] = {"type": "function", **choice["function"]}
    return result


class _ResponseAssembler:
    def __init__(self) -> None:
        self._items: list[Json] = []
        self._response: Json | None = None
        self._answering = True

    def add(self, event: Json) -> str:
        kind = event.get("type")
        if kind == "response.output_item.added" and event["item"].get("type") == "message":
            self._answering = _is_answer(event["item"])
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in _ENDS:
            self._response = {"status": kind.removeprefix("response."), **event["response"]}
        return event["delta"] if kind == "response.output_text.delta" and self._answering else ""

    def result(self) -> Json | None:
        return self._response and self._response | {"output": self._response.get("output") or self._items}


def _is_answer(item: Json) -> bool:
    """A model may comment on its work in messages of their own."""
    return item.get("type") == "message" and item.get("phase") != "commentary"


class Responses(ProtocolAdapter):
    path = "/responses"
    assembler = _ResponseAssembler

    def _build_body(self, request: Request) -> Json:
        body: Json = {"model": self._served_name}
        if request.tools:
            # Strict is the default here, and would make every optional parameter required.
            body["tools"] = [
                {"type": "function", "name": tool.name, "description": tool.description}
                | {"parameters": dict(tool.parameters), "strict": False}
                for tool in request.tools
            ]
        messages = _marks_on_input(
            fit_messages(request, self._provider, show_schema=not self._profile.takes_schema)
        )
        body["input"] = [item for message in messages for item in self._items(message)]
        body |= self._settings(request)
        if request.schema is not None and self._profile.takes_schema:
            body["text"] = {
                "format": {"type": "json_schema", **openai_format(request.schema)},
                **body.get("text", {}),
            }
        return body

    def _items(self, message: Message) -> list[Json]:
        if message.role == "assistant":
            return self._assistant_items(message)
        images = [{"type": "input_image", "image_url": each.url, "detail": "auto"} for each in message.images]
        if message.role == "tool":
            text = result_text(message)
            output = [{"type": "input_text", "text": text}, *images] if images else text
            return [{"type": "function_call_output", "call_id": message.call_id, "output": output}]
        parts = [*text_parts(message, "input_text", self._cache_mark()), *images]
        return [{"type": "message", "role": message.role, "content": parts or message.content}]

    def _assistant_items(self, message: Message) -> list[Json]:
        # A reasoning item is accepted only with exactly the items that followed it.
        native: list[Json] = self._native(message) or []
        ids = [item["call_id"] for item in native if item["type"] == "function_call"]
        if native and ids == [call.id for call in message.tool_calls]:
            return native
        text_items = [{"type": "message", "role": "assistant", "content": message.content}]
        calls = [
            {
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": arguments_text(call),
            }
            for call in message.tool_calls
        ]
        return text_items + calls if message.content or not calls else calls

    def _parse_reply(self, data: Json, body: Json) -> Reply:
        if (status := data.get("status") or "completed") not in ("completed", "incomplete"):
            raise ProviderError(tr("{name} left its reply {status}.", name=self.name, status=status))
        counts = data.get("usage") or {}
        details = counts.get("input_tokens_details") or {}
        usage = Usage(
            count_of(counts.get("input_tokens")),
            count_of(counts.get("output_tokens")),
            count_of(details.get("cached_tokens")),
        )
        cost = self.cost(usage, count_of(details.get("cache_write_tokens"))) if counts else None
        items = data["output"]
        parts = [part for item in items if _is_answer(item) for part in item["content"]]
        if refusal := "".join(part["refusal"] for part in parts if part["type"] == "refusal"):
            return Reply(refusal, "refusal", usage, cost)
        calls: list[ToolCall] = []
        for item in items:
            if item["type"] == "function_call":
                calls.append(parse_tool_call(item.get("call_id"), item["name"], item.get("arguments"), calls))
                item["call_id"] = calls[-1].id
        finish: Finish = "stop"
        if status == "incomplete" or any(item.get("status") == "incomplete" for item in items):
            reason = (data.get("incomplete_details") or {}).get("reason")
            finish = "refusal" if reason == "content_filter" else "length"
        elif (
            "incomplete_details" not in data
            and 0 < (body.get("max_output_tokens") or 0) <= usage.output_tokens
        ):
            finish = "length"  # llama.cpp marks a reply that it cut off as completed.
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        needs_native = any(item["type"] == "reasoning" or item.get("phase") for item in items)
        return Reply(text, finish, usage, cost, tuple(calls), {self._origin: items} if needs_native else None)


def _marks_on_input(messages: list[Message]) -> list[Message]:
    """Only input text takes a mark, so one on the model's own turn moves back to the input before it."""
    result = list(messages)
    for n in range(len(result) - 1, 0, -1):
        before = result[n - 1]
        if result[n].role in ("assistant", "tool") and result[n].boundary is not None and not before.boundary:
            result[n - 1] = replace(before, boundary=len(before.content))
    return result
