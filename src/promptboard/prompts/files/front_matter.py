"""The YAML between two ``---`` lines at the top of a file."""

from __future__ import annotations

import re
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.data import DataError, parse_yaml
from promptboard.prompts.files.options import KEYS

_OPENING = lazy(r"(?:[ \t]*+\n)*+---[ \t]*+\n")
_CLOSING = lazy(r"^---[ \t]*+(?:\n|\Z)(?:[ \t]*+\n)*+", re.MULTILINE)
_KEY = lazy(r"[a-z_$][\w.$-]*", re.ASCII)
_FIRST_KEY = lazy(r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+(\w++) *+[:：]")


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """For a format in which ``---`` at the top always starts front matter. It gives the keys and the body."""
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise DataError(tr('its front matter has no end. Close it with a line "---".'))
    data = parse_yaml(text[opening.end() : closing.start()], opening[0].count("\n") + 1)
    if not isinstance(data, dict | None):
        raise DataError(tr('its front matter must hold lines such as "model: NAME".'))
    return data or {}, text[closing.end() :]


def split_unless_rule(file: PromptFile, text: str) -> tuple[dict[str, Any], str]:
    """In Markdown, ``---`` is also a horizontal rule, and prose such as "Note: be brief" is valid YAML."""
    if not (opening := _OPENING.match(text)):
        return {}, text
    try:
        data, body = split_front_matter(text)
    except DataError:
        if (first := _FIRST_KEY.match(text, opening.end())) and first[1] in KEYS:
            raise
        return {}, text
    if not KEYS.isdisjoint(data):
        return data, body
    # Prose follows a rule after a blank line.
    if not data or text.startswith("\n", opening.end()):
        return {}, text
    if all(map(_KEY.fullmatch, data)):
        return data, body
    file.warn(
        tr(
            'the lines between "---" set no option ({keys}), so they are sent as text. Options are in lower '
            'case. If this is text, put a blank line after the first "---".',
            keys=comma_list(data),
        )
    )
    return {}, text
