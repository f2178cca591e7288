"""The words that negate."""

from __future__ import annotations

import re
from collections.abc import Iterator

from promptboard.core.text.segments import segments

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
    r"|yet to|(?:fail|refus)(?:e|e?s|ed|ing)? to|[a-z]{2,6}n['’]t"
    r"|(?:do|does|did|is|was|are|ca|wo|could|has|have)nt)\b"
    r"|没有|沒有|[无無]法|未能|不能|不要|禁止|[严嚴]禁|切[莫忌]|拒绝"
    r"|[不没沒无無未非别別勿否甭]"
)
_EITHER = re.compile(f"{_HARMLESS}|(?P<negative>{_NEGATIVE})", re.IGNORECASE | re.ASCII)
# A negated condition ends where its consequence starts, or at its "when".
_THEN = frozenset("可 可以 即可 均可 则 就 便 的话".split())  # noqa: SIM905
_WHEN = frozenset(["时", "时候", "前", "之前", "情况"])
# What follows these is inside the negation: 不代表可以退款, 未在下单时申请.
_TAKES_CLAUSE = re.compile(
    "[是在于说]|确[定认]|代表|意味|表示|认为|觉得|知道|清楚|保证|承诺|一定|见得|建议|应|[可得准许]"
)
_LONGEST_CONDITION = 12


def negations(text: str) -> list[tuple[int, int]]:
    """The start and end of each, in order. A contraction such as "don't" is taken whole."""
    return [match.span() for match in _EITHER.finditer(text) if match["negative"]]


def condition_ends(text: str) -> Iterator[int]:
    """Where a negation stops with no comma, as before 可 in 不满意可申请退款. The text is simplified."""
    for start, end in negations(text):
        negator = text[start:end]
        if negator not in ("不", "未", "没"):
            continue
        is_opened = negator != "不" or text.endswith(("在", "当", "如", "若", "如果"), 0, start)
        rest = text[end : end + _LONGEST_CONDITION]
        for word in segments(rest)[1:]:
            if word.text in _THEN or (is_opened and word.text in _WHEN):
                if not _TAKES_CLAUSE.search(rest, 0, word.start):
                    yield end + word.start
                break
