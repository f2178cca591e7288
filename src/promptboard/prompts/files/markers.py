"""Role markers: ``system:``, ``user:`` or ``assistant:`` alone on a line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from promptboard.core.i18n import tr
from promptboard.core.messages import Message
from promptboard.core.text.regexes import lazy
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.message_list import role_named
from promptboard.prompts.split import open_lines

_MARKER = lazy(r"^(system|developer|user|assistant)[ \t]*+[:：][ \t]*+$", re.IGNORECASE | re.MULTILINE)
_USER_IN_LINE = lazy(r"^user[ \t]*+[:：][ \t]*+\S.*", re.MULTILINE)
_STARTS_WITH_MARKER = lazy(
    r"(?:[ \t]*+\n)*+(?:system|developer|user|assistant)[ \t]*+[:：][ \t]*+(?:\n|\Z)", re.IGNORECASE
)


def read_markers(file: PromptFile, text: str) -> str | list[Message]:
    """A text that doesn't start with a marker is plain, and a transcript in it is part of its prose."""
    if not _STARTS_WITH_MARKER.match(text):
        return text
    markers = list(_MARKER.finditer(text))
    unfenced = {start for start, _, _ in open_lines(text + "\n")}
    # A code fence that is never closed would hide all the markers after it.
    if len(text) + 1 in unfenced:
        markers = [each for each in markers if each.start() in unfenced]
    if all(each[1].lower() != "user" for each in markers) and (found := _USER_IN_LINE.search(text)):
        file.warn(tr('"{line}" is sent as text. A role stands alone on its line.', line=found[0][:40]))
    return cut_at_markers(file, text, markers)


def cut_at_markers(file: PromptFile, text: str, markers: Sequence[re.Match[str]]) -> list[Message]:
    """Blank lines around a message are not sent, nor is a marker with no text."""
    roles = ["system", *(each[1].lower() for each in markers)]
    starts, ends = [0, *(each.end() for each in markers)], [*(each.start() for each in markers), len(text)]
    messages = []
    for role, start, end in zip(roles, starts, ends, strict=True):
        lines = text[start:end].split("\n")
        if filled := [index for index, line in enumerate(lines) if line.strip()]:
            messages.append(Message(role_named(file, role), "\n".join(lines[filled[0] : filled[-1] + 1])))
    if not messages:
        raise file.error(tr("it has no text to send."))
    return messages
