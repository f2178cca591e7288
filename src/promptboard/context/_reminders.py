"""Text for one turn only."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from promptboard.context._shared import DynamicFunction, Words, fill_wording, parameters_of
from promptboard.core.jsondata import as_text
from promptboard.prompts.section import Language, Section, with_formatter

_WORDS: Words = {
    "en": "For this turn only, and not written by the user:\n{}",
    "zh": "# 提醒\n以下内容仅适用于本轮，并非用户所写：\n{}",
}


def reminders(source: str | Callable[..., Any], *, name: str = "reminders") -> Section:
    """Sent just before the user's message, and never stored in the history.

    ``source`` is a template, or a function of the prompt's arguments that returns text, a list or nothing.
    """
    if isinstance(source, str):
        return Section(name, fill_wording(_WORDS, source) if source.strip() else "", lifetime="turn")
    function = DynamicFunction(name, source, parameters_of(source, "reminders"), source, _WORDS)
    return with_formatter(Section(name, function, lifetime="turn"), _present)


# The source of this function, and of the helpers that it calls, is part of users' fingerprints.
# Any change to it, even to a name or a comment, makes their locks stale.
def _present(due: Any, language: Language) -> str | None:
    lines = [f"- {as_text(each)}" for each in (due if isinstance(due, list | tuple) else [due]) if each]
    return _WORDS[language].format("\n".join(lines)) if lines else None
