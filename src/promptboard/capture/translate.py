"""Translate an application's request into our own, so that any model can answer it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.capture.sent import SYSTEM_ROLES, is_text_part
from promptboard.capture.wire import WireRequest
from promptboard.core.messages import Message, Picture, Request, ToolCall, ToolSpec
from promptboard.models.profiles import TOKEN_LIMITS
from promptboard.models.providers.remote import Json

_SETTINGS = {
    **{name: name for name in ("temperature", "top_p", "top_k", "seed", "stop", "reasoning_effort")},
    **{name: name for name in ("presence_penalty", "frequency_penalty")},
    **dict.fromkeys(TOKEN_LIMITS, "max_tokens"),
    "stop_sequences": "stop",
}
# They concern only the provider that the application wrote them for.
_DROPPED = ("parallel_tool_calls", "service_tier", "include", "truncation", "cache_control")
_THINKING = ("reasoning", "thinking", "redacted_thinking")


def to_request(wire: WireRequest) -> tuple[Request, list[str]]:
    """The request, and the name of each of its parts that another model can't be given."""
    translation = _Translation()
    try:
        for turn in wire.turns:
            translation.add_turn(turn)
        for name, value in wire.settings.items():
            translation.add_setting(name, value)
    except (LookupError, TypeError, AttributeError):
        translation.lost.append(wire.protocol)
    return translation.request(), list(dict.fromkeys(translation.lost))


@dataclass
class _Translation:
    messages: list[Message] = field(default_factory=list)
    settings: Json = field(default_factory=dict)
    tools: list[ToolSpec] = field(default_factory=list)
    schema: Json | None = None
    forced_tool: str = ""
    lost: list[str] = field(default_factory=list)

    def request(self) -> Request:
        # One tool that must be called is the form of a named choice that every protocol has.
        tools = [each for each in self.tools if self.forced_tool in ("", each.name)]
        return Request(tuple(self.messages), self.schema, self.settings, tuple(tools))

    def add_turn(self, turn: Json) -> None:
        kind, role = turn.get("type") or "message", turn.get("role")
        if kind == "function_call":
            call = ToolCall(turn["call_id"], turn["name"], turn["arguments"])
            is_open = self.messages and self.messages[-1].role == "assistant"
            last = self.messages.pop() if is_open else Message("assistant", "")
            self.messages.append(replace(last, tool_calls=(*last.tool_calls, call)))
        elif kind == "function_call_output":
            self._add_message("tool", turn["output"], turn["call_id"])
        elif kind == "message" and role in (*SYSTEM_ROLES, "user", "assistant", "tool"):
            calls = [
                ToolCall(each["id"], each["function"]["name"], each["function"]["arguments"])
                for each in turn.get("tool_calls") or ()
            ]
            role = "system" if role in SYSTEM_ROLES else role
            self._add_message(role, turn.get("content"), turn.get("tool_call_id", ""), calls)
        elif kind not in _THINKING:
            self.lost.append(str(role or kind))

    def _add_message(
        self, role: Any, content: Any, call_id: str, calls: list[ToolCall] | None = None
    ) -> None:
        texts, images, calls = [], [], calls or []
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content or ():
            if is_text_part(part):
                texts.append(part["text"])
            elif url := _image_url(part):
                images.append(Picture(url))
            elif part["type"] == "tool_use":
                calls.append(
                    ToolCall(part["id"], part["name"], json.dumps(part["input"], ensure_ascii=False))
                )
            elif part["type"] == "tool_result":
                self._add_message("tool", part.get("content"), part["tool_use_id"])
            elif part["type"] not in _THINKING:
                self.lost.append(part["type"])
        if texts or images or calls or role == "tool":
            text = "\n\n".join(texts)
            self.messages.append(
                Message(role, text, images=tuple(images), tool_calls=tuple(calls), call_id=call_id)
            )

    def add_setting(self, name: str, value: Any) -> None:
        if name in _SETTINGS:
            self.settings[_SETTINGS[name]] = value
        elif name == "tools":
            for tool in value:
                self._add_tool(tool)
        elif name == "tool_choice":
            choice = {"type": value} if isinstance(value, str) else value
            self.forced_tool = choice.get("function", choice).get("name", "")
            if choice["type"] != "auto":
                self.settings[name] = "none" if choice["type"] == "none" else "required"
        elif name in ("text", "output_config", "reasoning"):
            for member, each in value.items():
                self.add_setting({"effort": "reasoning_effort"}.get(member, member), each)
        elif name in ("response_format", "format", "output_format"):
            if value["type"] != "text":
                self.schema = value.get("json_schema", value).get("schema") or {"type": "object"}
        elif name not in _DROPPED and value not in (None, False):
            self.lost.append(name)

    def _add_tool(self, tool: Json) -> None:
        if tool.get("type", "function") != "function" and "input_schema" not in tool:
            self.lost.append(tool["type"])  # The provider runs it.
            return
        function = tool.get("function", tool)
        schema = function.get("parameters") or function.get("input_schema") or {"type": "object"}
        self.tools.append(ToolSpec(function["name"], function.get("description") or "", schema))


def _image_url(part: Json) -> str:
    if part["type"] == "image":
        source = part["source"]
        is_inline = source["type"] == "base64"
        return f"data:{source['media_type']};base64,{source['data']}" if is_inline else source.get("url", "")
    url = part.get("image_url") or ""
    return str(url["url"] if isinstance(url, dict) else url)
