"""A prompt that is written as several messages: its sections, and the request that they make."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import cast

from promptboard.core.messages import Message, Role
from promptboard.core.text.regexes import lazy
from promptboard.errors import DefinitionError
from promptboard.prompts.layout import Part, add_text
from promptboard.prompts.regroup import may_regroup, regroup
from promptboard.prompts.section import Section, gap_of
from promptboard.prompts.split import open_lines, split
from promptboard.prompts.template import compile_template
from promptboard.prompts.wording import GENERATED

# The names of the opening system message, and of the message that the model answers.
SYSTEM, USER = "system", "user"
# What a template defines is known only within its own section.
_DEFINES = lazy(r"\{%[-+]?\s*(?:set|macro)\b")


def role_of(message: str) -> Role:
    """By a message's name, such as ``user-2``. What is in no message goes into the system message."""
    return cast("Role", message.partition("-")[0] or SYSTEM)


def name_messages(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Each one's name and text. Only earlier turns are numbered, so a new example renames no other."""
    turns = [index for index, each in enumerate(messages) if each.role != "system"]
    last = max((index for index in turns if messages[index].role == "user"), default=None)
    if last is not None and last != turns[-1] and "{{" not in messages[last].content:
        last = None
    named, counts = [], Counter[str]()
    for index, each in enumerate(messages):
        counts[each.role] += 1
        is_main = index == last or (index == 0 and each.role == "system")
        named.append((each.role if is_main else f"{each.role}-{counts[each.role]}", each.content))
    return named


def sections_of_messages(messages: Sequence[tuple[str, str]]) -> tuple[Section, ...]:
    """Sections whose texts and gaps add up to the text of each named message."""
    sections, used = [], {name for name, _ in messages}
    for message, text in messages:
        for index, piece in enumerate(_pieces(text) if role_of(message) == SYSTEM or message == USER else ()):
            name = base = GENERATED.get(piece.name, piece.name)
            if index == 0 and name == "task" and message not in ("", SYSTEM):
                name = message
            else:
                repeat = 1
                while name in used:
                    name = f"{base}-{(repeat := repeat + 1)}"
            used.add(name)
            sections.append(replace(piece, name=name, _message=message))
        if not sections or sections[-1]._message != message:
            sections.append(Section(message, text, _gap="", _message=message))
    return tuple(sections)


def _pieces(text: str) -> list[Section]:
    """It is cut like a plain file, but only where a template gives the same text in pieces as whole."""
    blocks = split(text)
    if may_regroup(blocks):
        blocks = regroup(blocks)
    outside = {start for start, _, is_outside in open_lines(text) if is_outside}
    cuts, start = [], 0
    for block in blocks:
        if not start or (start in outside and not str(block.text).startswith(("{{-", "{%-"))):
            cuts.append((start, block.name))
        start += len(str(block.text)) + len(gap_of(block))
    pieces = []
    for index, (start, name) in enumerate(cuts):
        if index + 1 < len(cuts):
            whole = text[start : cuts[index + 1][0]]
            pieces.append(Section(name, whole.rstrip(), _gap=whole[len(whole.rstrip()) :]))
        else:
            # White space at the end is part of the text, so that a lock sees it change.
            pieces.append(Section(name, text[start:], _gap=""))
    if len(pieces) > 1 and (_DEFINES.search(text) or not all(map(_is_template, pieces))):
        return [Section("task", text, _gap="")]
    return pieces


def _is_template(section: Section) -> bool:
    try:
        compile_template(str(section.text), section.name)
    except DefinitionError:
        return False
    return True


def ends_in_user_message(sections: Iterable[Section]) -> bool:
    roles = [role for each in sections if (role := role_of(each._message)) != SYSTEM]
    return roles[-1:] == [USER]


def as_messages(
    parts: Sequence[Part], examples: Sequence[Message], history: Sequence[Message], turn: Message
) -> tuple[Message, ...]:
    """The author's messages. Examples and the history go before the user's turn."""
    written = _grouped(parts)
    at = _index_of_turn(written, turn)
    before = [*map(_joined, written[:at]), *examples]
    varying = next(
        (index for index, each in enumerate(written[:at]) if _static_length(each) is not None), None
    )
    if varying is not None and before[varying].role == SYSTEM and _static_length(written[varying]):
        before[varying] = replace(before[varying], boundary=_static_length(written[varying]))
    elif fixed := len(before) if varying is None else varying:
        before[fixed - 1] = replace(before[fixed - 1], boundary=len(before[fixed - 1].content) or None)
    asked = [whole_turn(parts, turn)] if at < len(written) or turn.content or turn.images else []
    return (*before, *history, *asked, *map(_joined, written[at + 1 :]))


def whole_turn(parts: Sequence[Part], turn: Message) -> Message:
    """The user's turn: the author's last user message, if any, and then the arguments in ``turn``."""
    if not any(each.message == USER for each in parts):
        return turn
    written = _grouped(parts)
    at = _index_of_turn(written, turn)
    return add_text(turn, before=_joined(written[at]).content) if at < len(written) else turn


def _grouped(parts: Sequence[Part]) -> list[list[Part]]:
    """Shared and generated sections join the opening system message."""
    opening = [each for each in parts if each.message == SYSTEM or (not each.message and each.text)]
    others = (each for each in parts if each.message not in ("", SYSTEM))
    groups = [opening, *(list(group) for _, group in groupby(others, lambda each: each.message))]
    return [each for each in groups if each]


def _index_of_turn(written: Sequence[Sequence[Part]], turn: Message) -> int:
    """Past the end if the turn is a message of its own."""
    for index in reversed(range(len(written))):
        message = written[index][0].message
        if message == USER:
            return index
        if role_of(message) != SYSTEM and (turn.content or turn.images):
            break
    return len(written)


def _with_gap(part: Part) -> str:
    return part.text + (part.gap if part.continues else part.gap or "\n\n")


def _joined(parts: Sequence[Part]) -> Message:
    return Message(role_of(parts[0].message), "".join(map(_with_gap, parts[:-1])) + parts[-1].text)


def _static_length(parts: Sequence[Part]) -> int | None:
    """The length of the text before the first part that varies. None if none does."""
    at = next((index for index, each in enumerate(parts) if each.lifetime != "static"), None)
    return None if at is None else len("".join(map(_with_gap, parts[:at])).rstrip())
