"""The reasoning that some servers leave in a reply, between tags such as ``<think>``."""

from __future__ import annotations

import re

from promptboard.core.text.regexes import lazy

OPENING_TAGS = ("<think>", "<thinking>")
CLOSING_TAGS = ("</think>", "</thinking>")
OPENING = lazy(r"\s*+<think(?:ing)?>", re.IGNORECASE)
CLOSING = lazy(r"</think(?:ing)?>", re.IGNORECASE)
_UNQUOTED_CLOSING = lazy(r"""(?<!["'`“‘「])</think(?:ing)?>|</think(?:ing)?>(?!["'`”’」])""", re.IGNORECASE)


def without_thinking(text: str) -> str:
    """The text after a model's reasoning, whose opening tag some servers leave out."""
    start = 0
    while opening := OPENING.match(text, start):
        if not (closing := _UNQUOTED_CLOSING.search(text, opening.end())):
            return ""
        start = closing.end()
    if not start and (closing := CLOSING.search(text)):
        before, after = text[: closing.start()], text[closing.end() :]
        return after if ends_reasoning(before, after) else text
    return text[start:]


def ends_reasoning(before: str, after: str = "") -> bool:
    """Whether a closing tag that was never opened ends reasoning, or is only mentioned by the text."""
    if any(tag in before.lower() for tag in OPENING_TAGS) or before.count("```") % 2:
        return False
    if before.lstrip().startswith(("{", "[")) and len(re.findall(r'(?<!\\)"', before)) % 2:
        return False  # It is inside a JSON string.
    if re.match(" [a-z]+[ .,]", after) and before.endswith("\n"):
        return False
    last = before[-1:]
    if last in "\n.!?。！？…)]}）" or (last.isascii() and last.isalnum()):
        return True
    return last != " " and after.startswith("\n")
