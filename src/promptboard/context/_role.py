"""Who the model is."""

from __future__ import annotations

from promptboard.context._shared import Words, fill_wording
from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.prompts.section import Section

_WORDS: Words = {
    "en": "You are {}. Keep to this role, and say so when a request is outside it. "
    "Reply in the user's language.",
    "zh": "# 角色\n你是{}。始终保持这个角色；请求超出职责范围时，如实说明。使用用户的语言回复。",
}


def role(who: str) -> Section:
    """``who`` ends the sentence "You are ...", and is a template."""
    if not isinstance(who, str) or not who.strip():
        raise DefinitionError(
            tr('role takes text, as in role("a support agent for Acme"), not {who!r}.', who=who)
        )
    return Section("role", fill_wording(_WORDS, who.strip().rstrip(".。")))
