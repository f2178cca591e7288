"""Which of a reply's sentences state something that a source could support."""

from __future__ import annotations

import re

from promptboard.core.text.courtesies import is_courtesy
from promptboard.core.text.words import clauses, sentences

_MARKUP = re.compile(r"^(?:[-*+•>]\s+|\d{1,2}[.)]\s+|\d{1,2}、)|\*\*")
_NO_STATEMENT = re.compile(r"^#{1,6} |^```")
# A question, or a lead-in.
_OPEN_ENDED = re.compile(r"^(?!did you know).*(?:[?？][\"”’)）]*|[:：])$", re.IGNORECASE)
# A clause that opens like this belongs to the question or the lead-in that follows it.
_DEPENDENT = re.compile(
    r"\W*(?:(?:wh(?:at|ich|o|en|ere|y)|how|is|are|do|does|did|can|could|would|will|shall|should|may|have"
    r"|if|before|to|about|regarding|or|for(?=(?: \S+){1,3}$))\b"
    r"|如果?|若|要是|为了|关于|对于|请问|[您你]是|[您你][想要])\D*$",
    re.IGNORECASE,
)


def claims(text: str) -> list[str]:
    """Its sentences, without questions, headings, lead-ins, courtesies and admissions of not knowing."""
    found = (_statement_in(_MARKUP.sub("", sentence).strip()) for sentence in sentences(text))
    return [each for each in found if not _NO_STATEMENT.search(each) and not is_courtesy(each)]


def _statement_in(sentence: str) -> str:
    """A question or a lead-in may follow a statement in one sentence: 订单已发货，还有其他问题吗？"""
    if not _OPEN_ENDED.match(sentence):
        return sentence
    leading = clauses(sentence)[:-1]
    while leading and _DEPENDENT.match(leading[-1]):
        leading.pop()
    return "".join(leading).rstrip(" ,，;；—")
