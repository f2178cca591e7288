"""What a request says to the model, in one form whichever library and protocol sent it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from promptboard.capture.wire import WireRequest, without_secrets
from promptboard.core.credentials import credential_values, masked, secrets_in
from promptboard.core.jsondata import digest, plain
from promptboard.core.messages import Request
from promptboard.models.providers.remote import Json

SYSTEM_ROLES = ("system", "developer")
# Starts each line of a message's text, so that no text can pass for a role or a setting.
TEXT_MARK = "  "
_TEXT_PARTS = ("text", "input_text", "output_text")
_BINARY = re.compile(r"[A-Za-z0-9+/]{500,}={0,2}")


@dataclass(frozen=True, slots=True)
class SentMessage:
    """``texts`` are its blocks of text. ``other`` is the JSON of all else, such as images and tool calls."""

    role: str
    texts: tuple[str, ...]
    other: str = ""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [*self.texts, self.other]))


@dataclass(frozen=True, slots=True)
class SentRequest:
    """It holds no credentials. ``settings`` include the tools and the schema."""

    model: str
    messages: tuple[SentMessage, ...]
    settings: Mapping[str, Any]

    def lines(self) -> list[str]:
        """Two requests with the same lines ask the same of a model."""
        lines = [f"model = {self.model}"]
        lines += [f"{name} = {_json(value)}" for name, value in sorted(self.settings.items())]
        for message in self.messages:
            for text in message.texts or [None]:
                lines.append(f"{message.role}:")
                lines += [] if text is None else [TEXT_MARK + line for line in text.split("\n")]
            if message.other:
                lines.append(f"with {message.other}")
        return lines


def sent_of_wire(wire: WireRequest) -> SentRequest:
    secrets = wire.all_secrets
    messages = tuple(map(_message, without_secrets(wire.turns, secrets)))
    return SentRequest(wire.model, messages, _ordered(without_secrets(masked(wire.settings), secrets)))


def sent_of_request(model: str, request: Request) -> SentRequest:
    """For a call of one of our own prompts."""
    turns = [
        {
            "role": each.role,
            "content": each.content,
            "images": [image.url for image in each.images],
            "tool_calls": [[call.name, call.arguments] for call in each.tool_calls],
        }
        for each in request.messages
    ]
    settings = {
        **masked(request.settings),
        "schema": request.schema,
        "tools": list(map(asdict, request.tools)),
    }
    data = without_secrets([turns, plain(settings)], secrets_in(*credential_values(request.settings)))
    used = {name: value for name, value in data[1].items() if value not in (None, [])}
    return SentRequest(model, tuple(map(_message, data[0])), _ordered(used))


def is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _TEXT_PARTS and isinstance(part.get("text"), str)


def texts_of(turn: Json) -> list[str]:
    content = turn.get("content") or []
    return [content] if isinstance(content, str) else [part["text"] for part in content if is_text_part(part)]


def with_texts(turn: Json, texts: Sequence[str]) -> Json:
    """The turn with other text in each of its blocks. Providers refuse an empty block, so it is dropped."""
    if isinstance(content := turn["content"], str):
        return turn | {"content": texts[0]}
    queue = iter(texts)
    parts = [part | {"text": next(queue)} if is_text_part(part) else part for part in content]
    return turn | {"content": [part for part in parts if not is_text_part(part) or part["text"]]}


def _message(turn: Json) -> SentMessage:
    content = turn.get("content") or []
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    other = {
        name: value
        for name, value in turn.items()
        if name not in ("role", "content")
        and value not in (None, [])
        and (name, value) != ("type", "message")
    }
    if not all(map(is_text_part, parts)):
        other["content"] = ["text" if is_text_part(part) else part for part in parts]
    texts = tuple(part["text"] for part in parts if is_text_part(part))
    return SentMessage(
        str(turn.get("role") or turn.get("type")), texts, _json(_ordered(other)) if other else ""
    )


def _ordered(value: Any, name: str = "") -> Any:
    """Only the order of a schema's properties means something: the model writes them in that order."""
    if isinstance(value, list):
        return list(map(_ordered, value))
    if isinstance(value, dict):
        keys = list(value) if name == "properties" else sorted(value)
        return {key: _ordered(value[key], key) for key in keys}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _json(value: Any) -> str:
    return _BINARY.sub(lambda data: f"<{digest(data[0])}>", json.dumps(value, ensure_ascii=False))
