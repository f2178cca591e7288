"""Put rendered sections, examples and the input into messages."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from promptboard.messages import Message
from promptboard.sections.section import Lifetime
from promptboard.sections.template import as_text


class Part(NamedTuple):
    """A section with its text filled in."""

    name: str
    lifetime: Lifetime
    text: str
    gap: str = "\n\n"


def delimit(values: Mapping[str, Any]) -> str:
    """Each value, unchanged, between tags that it can't close."""
    blocks = []
    for name, value in values.items():
        tag, text = name, as_text(value)
        if "<" in text and re.search(rf"</\s*+(?:{'|'.join(map(re.escape, values))})\s*+>", text, re.I):
            # A text can't hold its own hash, and the request stays the same from call to call.
            tag = f"{name}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
        blocks.append(f"<{tag}>\n{text}\n</{tag}>" if "\n" in text else f"<{tag}>{text}</{tag}>")
    return "\n".join(blocks)


def static_prefix(parts: Sequence[Part], examples: Sequence[Message]) -> tuple[Message, ...]:
    """The messages that every call shares, with the boundary at their end."""
    messages = [*([Message("system", text)] if (text := _joined(parts, "static")) else []), *examples]
    if messages:
        last = messages[-1]
        messages[-1] = Message(last.role, last.content, len(last.content))
    return tuple(messages)


def for_cache(prefix: Sequence[Message], parts: Sequence[Part], data: str) -> tuple[Message, ...]:
    """From what changes least to what changes most, so that providers can cache the longest prefix."""
    messages = list(prefix)
    session = _joined(parts, "session")
    turn = "\n\n".join(filter(None, [_joined(parts, "turn"), data]))
    if session and not turn:
        session, turn = "", session
    if session and messages and messages[-1].role == "system":
        messages[-1] = Message("system", f"{messages[-1].content}\n\n{session}", messages[-1].boundary)
    elif session:
        messages.append(Message("system", session))
    return _ending_with_user(messages, turn)


def as_written(parts: Sequence[Part], examples: Sequence[Message], data: str) -> tuple[Message, ...]:
    """One system message in the author's order. The boundary falls before the first part that varies."""
    text, gap, boundary = "", "", None
    for part in parts:
        if part.lifetime != "static" and boundary is None:
            boundary = len(text)
        if part.text:
            text, gap = text + gap + part.text, part.gap or "\n\n"
    # A file's last line break is part of the file; the gap before a section that was taken out is not.
    text += "\n" if gap == "\n" else ""
    messages = [Message("system", text, boundary or None)] if text else []
    messages += examples
    if boundary is None and messages:
        messages[-1] = Message(messages[-1].role, messages[-1].content, len(messages[-1].content))
    return _ending_with_user(messages, data)


def _joined(parts: Sequence[Part], lifetime: Lifetime) -> str:
    return "\n\n".join(part.text for part in parts if part.lifetime == lifetime and part.text)


def _ending_with_user(messages: list[Message], turn: str) -> tuple[Message, ...]:
    # Providers want a user turn, so with no input the instructions are that turn.
    if turn or not messages or messages[0].role != "system":
        return (*messages, Message("user", turn))
    return (
        *messages[1:],
        Message("user", messages[0].content, messages[0].boundary if len(messages) == 1 else None),
    )
