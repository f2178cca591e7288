"""The words that negate."""

from __future__ import annotations

import re

# Phrases that hold a negative word and deny nothing.
_HARMLESS = (
    r"\b(?:not (?:only|just)|no (?:problem|worries|doubt|matter)|or not|without (?:delay|fail|doubt)"
    r"|(?:do not|don['’]t|never) (?:worry|hesitate|forget)|can(?:not|['’]t) wait)\b|\bno\. ?\d"
    r"|(?P<asked>[\u4e00-\u9fff])[不没](?P=asked)|不得不|不好意思|对不起|差不多|了不起|不客气"
    r"|[不别][用要必]?(?:担心|着急|忘)|不[仅但错过少断久管论然如妨禁]|不同(?!意)|没(?:问题|关系|错)|[淹埋沉]没"
    r"|非[常凡洲]|[除是南]非|未来|无[线论数限比疑锡]|无(?:理由|条件)"
    r"|[特分区类级性识告差个辨鉴派]别|别[人的处墅名]|[是能可与]否(?![认定])|否则"
)
_NEGATIVE = (
    r"\b(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|without|cannot|unable|impossible|hardly"
    r"|(?:fail|refus)(?:e|e?s|ed|ing)? to|[a-z]{2,6}n['’]t"
    r"|(?:do|does|did|is|was|are|ca|wo|could|has|have)nt)\b"
    r"|没有|沒有|[无無]法|未能|不能|不要|禁止|拒绝|[不没沒无無未非别別勿否]"
)
_EITHER = re.compile(f"{_HARMLESS}|(?P<negative>{_NEGATIVE})", re.IGNORECASE | re.ASCII)


def negations(text: str) -> list[tuple[int, int]]:
    """The start and end of each, in order. A contraction such as "don't" is taken whole."""
    return [match.span() for match in _EITHER.finditer(text) if match["negative"]]
