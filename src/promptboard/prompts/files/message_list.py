"""A JSON or YAML list of messages, whose contents are sent exactly."""

from __future__ import annotations

from typing import Any, cast

from promptboard.core.i18n import tr
from promptboard.core.messages import Message, Role
from promptboard.prompts.files.content import PromptFile


def is_message_list(data: Any) -> bool:
    """Whether it is meant as messages. They may still be invalid."""
    if isinstance(data, dict):
        return "messages" in data
    return isinstance(data, list) and any(isinstance(each, dict) and "role" in each for each in data)


def read_messages(file: PromptFile, items: Any) -> list[Message]:
    if not isinstance(items, list) or not items:
        raise file.error(tr('"messages" must be a list of messages, each with "role" and "content".'))
    return [_message(file, item, number) for number, item in enumerate(items, 1)]


def role_named(file: PromptFile, name: Any) -> Role:
    if name == "developer":
        file.warn(tr('the role "developer" is sent as "system".'))
        return "system"
    if name not in ("system", "user", "assistant"):
        raise file.error(tr('the role "{name}" is not supported. Use system, user or assistant.', name=name))
    return cast("Role", name)


def _message(file: PromptFile, item: Any, number: int) -> Message:
    if not isinstance(item, dict) or not {"role", "content"} <= item.keys():
        raise file.error(tr('message {number} needs "role" and "content".', number=number))
    if others := [key for key in item if key not in ("role", "content")]:
        raise file.error(
            tr(
                'message {number} has "{key}", which can\'t be sent. Keep only "role" and "content".',
                number=number,
                key=others[0],
            )
        )
    match item["content"]:
        case str(text) | [{"type": "text", "text": str(text)}]:
            try:
                # YAML leaves the two escapes of an emoji apart.
                text = text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeError:
                raise file.error(
                    tr("message {number} has a \\u escape that is half of a character.", number=number)
                ) from None
            return Message(role_named(file, str(item["role"]).lower()), text)
    raise file.error(
        tr(
            "the content of message {number} must be one text. For images, use pb.Image in Python.",
            number=number,
        )
    )
