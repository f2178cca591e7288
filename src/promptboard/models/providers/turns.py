"""Fit a conversation to a provider's rules, whatever its protocol."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from promptboard.core.messages import Message, Request, ToolCall
from promptboard.models.providers.registry import Provider
from promptboard.models.strict import resolve_root, with_object_root


def fit_messages(request: Request, provider: Provider, *, show_schema: bool) -> list[Message]:
    """The messages to send. Each ``boundary`` in them is a place for a cache mark: three at most."""
    messages = list(request.messages)
    if not provider.later_system:
        messages = _system_first(messages)
    # A label or a list is asked for as it is. A schema that wraps it would contradict that.
    if (
        show_schema
        and request.schema is not None
        and not (request.schema_described and needs_wrapping(request))
    ):
        messages = _with_schema(messages, request.schema, bool(request.tools))
    if provider.call_ids:
        messages = _with_ids(messages, provider.call_ids)
    return _with_marks(messages, ends=bool(request.tools) and not provider.marks_end)


def needs_wrapping(request: Request) -> bool:
    """The output is not an object, so its schema is sent as that of ``{"value": ...}``."""
    return request.schema is not None and resolve_root(request.schema).get("type") != "object"


def text_parts(message: Message, kind: str, mark: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The text, split at the boundary, with the mark on the first part. Servers reject blank parts."""
    text, at = message.content, message.boundary
    if not text.strip():
        return []
    if not mark or at is None or not text[:at].strip():
        return [{"type": kind, "text": text}]
    if not text[at:].strip():
        return [{"type": kind, "text": text, **mark}]
    return [{"type": kind, "text": text[:at], **mark}, {"type": kind, "text": text[at:]}]


def result_text(message: Message) -> str:
    """A tool's result, for a protocol that has no flag for failure."""
    needs_prefix = message.failed and not message.content.lower().startswith("error")
    return f"Error: {message.content}" if needs_prefix else message.content


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Servers parse the calls in a history, and refuse the whole request for one that is broken."""
    try:
        parsed = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def arguments_text(call: ToolCall) -> str:
    return call.arguments if arguments_of(call) else "{}"


def parse_tool_call(given_id: Any, name: Any, arguments: Any, earlier: Sequence[ToolCall]) -> ToolCall:
    """A call from a reply, with an id of its own even if the server gave it none."""
    if not given_id or any(each.id == given_id for each in earlier):
        given_id = f"call_{secrets.token_hex(12)}"
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return ToolCall(str(given_id), str(name or ""), arguments or "{}")


def _system_first(messages: list[Message]) -> list[Message]:
    """A later system message opens the next user turn, as some templates also want roles to alternate."""
    result: list[Message] = []
    moved = False
    for message in messages:
        late = message.role == "system" and bool(result)
        message = replace(message, role="user") if late else message
        if moved and message.role == "user":
            first = result.pop()
            head = f"{first.content}\n\n"
            boundary = first.boundary if message.boundary is None else len(head) + message.boundary
            message = replace(message, content=head + message.content, boundary=boundary)
        result.append(message)
        moved = late
    return result


def _with_schema(messages: list[Message], schema: Mapping[str, Any], tools: bool) -> list[Message]:
    """The schema is the same in every call, so it goes on the static side of the boundary."""
    shown = json.dumps(with_object_root(schema), ensure_ascii=False, separators=(",", ":"))
    answer = "final answer" if tools else "answer"
    note = f"Give your {answer} as one json object that fits this JSON Schema:\n{shown}"
    if not messages or (first := messages[0]).role != "system":
        return [Message("system", note), *messages]
    at = len(first.content) if first.boundary is None else first.boundary
    head, rest = f"{first.content[:at]}\n\n{note}", first.content[at:]
    gap = "\n\n" if rest and not rest.startswith("\n") else ""
    boundary = None if first.boundary is None else len(head)
    return [replace(first, content=head + gap + rest, boundary=boundary), *messages[1:]]


def _with_ids(messages: list[Message], pattern: str) -> list[Message]:
    """Rename calls whose ids are refused or used twice, the same way in every request."""
    result: list[Message] = []
    names: dict[str, str] = {}
    for message in messages:
        if message.tool_calls:
            for call in message.tool_calls:
                is_valid = call.id not in names and re.fullmatch(pattern, call.id, re.ASCII)
                digest = hashlib.sha256(ascii((names.get(call.id), call.id)).encode()).hexdigest()
                names[call.id] = call.id if is_valid else f"call_{digest[:24]}"
            calls = tuple(replace(call, id=names[call.id]) for call in message.tool_calls)
            message = replace(message, tool_calls=calls)
        elif message.role == "tool":
            message = replace(message, call_id=names.get(message.call_id, message.call_id))
        result.append(message)
    return result


def _with_marks(messages: list[Message], *, ends: bool) -> list[Message]:
    """Keep the boundary, and mark what the next request will repeat. Writing to a cache costs extra."""
    static = max((n for n, each in enumerate(messages) if each.boundary is not None), default=-1)
    # The latest user turn holds text for this turn only, so a chat's next request differs from there on.
    history = max((n for n, each in enumerate(messages) if each.role == "user"), default=0) - 1
    repeated = {len(messages) - 1} if ends else set()
    if history > static and messages[history].role != "system":
        repeated.add(history)
    result = []
    for n, message in enumerate(messages):
        if n > static and n in repeated:
            message = replace(message, boundary=len(message.content))
        elif n < static and message.boundary is not None:
            message = replace(message, boundary=None)
        result.append(message)
    return result
