"""Put rendered sections, examples and the input into messages."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from promptboard.core.jsondata import as_text
from promptboard.core.messages import Message
from promptboard.prompts.section import Lifetime


class Part(NamedTuple):
    """A section with its text filled in. If it ``continues``, exactly its ``gap`` follows in any layout."""

    name: str
    lifetime: Lifetime
    text: str
    gap: str = "\n\n"
    continues: bool = False
    # In a file of several messages: the name of the one that it is part of.
    message: str = ""


def delimit(values: Mapping[str, Any]) -> str:
    """Each value, unchanged, between tags that it can't close."""
    blocks = []
    for name, value in values.items():
        tag, text = name, as_text(value)
        if "<" in text and re.search(rf"</\s*+(?:{'|'.join(map(re.escape, values))})\s*+>", text, re.I):
            # A text can't contain its own hash, and the request stays the same from call to call.
            tag = f"{name}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
        blocks.append(f"<{tag}>\n{text}\n</{tag}>" if "\n" in text else f"<{tag}>{text}</{tag}>")
    return "\n".join(blocks)


def for_cache(
    parts: Sequence[Part], examples: Sequence[Message], history: Sequence[Message], turn: Message
) -> tuple[Message, ...]:
    """From what changes least to what changes most, so that providers can cache the longest prefix."""
    static, session = _join_parts(parts, "static"), _join_parts(parts, "session")
    messages = _with_boundary([*([Message("system", static)] if static else []), *examples])
    text = "\n\n".join(filter(None, [_join_parts(parts, "turn"), turn.content]))
    if session and not text and not turn.images:
        session, text = "", session
    if session and messages and messages[-1].role == "system":
        messages[-1] = Message("system", f"{static}\n\n{session}", len(static))
    elif session:
        messages.append(Message("system", session))
    return _ending_with_user([*messages, *history], Message("user", text, images=turn.images))


def as_written(
    parts: Sequence[Part], examples: Sequence[Message], history: Sequence[Message], turn: Message
) -> tuple[Message, ...]:
    """One system message in the author's order. The boundary falls before the first part that varies."""
    text, gap, boundary = "", "", None
    for part in parts:
        if part.lifetime != "static" and boundary is None:
            boundary = len(text)
        if part.text:
            text, gap = text + gap + part.text, part.gap if part.continues else part.gap or "\n\n"
    # A file's last line break is part of the file; the gap before a section that was removed is not.
    if gap == "\n":
        text += gap
    messages = [*([Message("system", text, boundary or None)] if text else []), *examples]
    return _ending_with_user([*(_with_boundary(messages) if boundary is None else messages), *history], turn)


def add_text(message: Message, before: str = "", after: str = "") -> Message:
    return replace(message, content="\n\n".join(filter(None, [before, message.content, after])))


def _with_boundary(messages: list[Message]) -> list[Message]:
    """With the cache boundary at their end."""
    return [*messages[:-1], replace(messages[-1], boundary=len(messages[-1].content))] if messages else []


def _join_parts(parts: Sequence[Part], lifetime: Lifetime) -> str:
    pieces = []
    for part in parts:
        if part.lifetime == lifetime and part.text:
            pieces += [part.text, part.gap if part.continues else "\n\n"]
    return "".join(pieces[:-1])


def _ending_with_user(messages: list[Message], turn: Message) -> tuple[Message, ...]:
    # Providers require a user turn, so with no input the instructions are that turn.
    if turn.content or turn.images or not messages or messages[0].role != "system":
        return (*messages, turn)
    return (
        *messages[1:],
        Message("user", messages[0].content, messages[0].boundary if len(messages) == 1 else None),
    )
