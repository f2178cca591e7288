"""Which of a reply's sentences state something that a source could support."""

from __future__ import annotations

import re
from itertools import takewhile

from promptboard.core.text.words import normal, sentences

_MARKUP = re.compile(r"^(?:[-*+•>]\s+|\d{1,2}[.)]\s+|\d{1,2}、)|\*\*")
_NO_STATEMENT = re.compile(r"^#{1,6} |^```|[:：]$")
_QUESTION = re.compile(r"^(?!did you know).*[?？][\"”’)）]*$", re.IGNORECASE)
_OPENING = re.compile(r"([^,.!:~，。！：～\n]{1,30})[,.!:~，。！：～\s]+")
_CLAUSE_END = re.compile(r"(?<=[，;；—])(?!—)|(?<=,)(?!\d)")
# A clause that opens like this belongs to the question that follows it.
_DEPENDENT = re.compile(
    r"\W*(?:(?:wh(?:at|ich|o|en|ere|y|ile)|how|is|are|do|does|did|can|could|would|will|shall|should|may|have"
    r"|if|before|after|once|to|for|in|so|since|as|about|regarding|just|or)\b"
    r"|如果?|若|要是|为了?|关于|对于|请|[您你]是|[您你][想要])",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"(hi|hello|hey|dear|good (morning|afternoon|evening))( \w+)?|亲亲?|(亲爱|尊敬)的\w{1,4}|[您你]好"
)
# Set phrases, which need no model. A sentence is left out if each of its clauses is one of these, whole.
# Any other courtesy is for the detector to recognise.
_COURTESIES = [
    _GREETING.pattern,
    r"yes|yeah|yep|no|oh|ah|well|wow|ok|okay|sure|of course|certainly|absolutely|unfortunately|no problem",
    r"(good|great) question|you('re| are) welcome|(best|kind) regards|sincerely|goodbye|bye",
    r"thanks?( you)?( (so|very) much)?( for (asking|waiting|reaching out|contacting us|your \w+))?",
    r"(i('m| am) |we('re| are) )?(so |very )?sorry( to hear that| about that| for the \w+)?",
    r"(i('m| am|'d be| would be) )?(happy|glad) to help( you)?( with that)?",
    r"(i )?hope (this|that) helps|have a (nice|good|great) day",
    r"(please )?(let (me|us) know|feel free to (ask|reach out))( if you \D{1,50})?",
    r"if you (have|need) (any )?(more |other |further )?(questions|help|anything else)",
    r"(but )?i ((don't|do not) (know|have (that|this|enough|any) information)"
    r"|(can't|cannot) (say|tell|answer))( that| this| the answer)?",
    r"(but )?i('m| am) not sure",
    r"好的|是的|当然|没问题|不客气|再见|(非常|很)?(抱歉|对不起)|(非常)?(谢谢|感谢)([您你]的?\w{0,4})?",
    r"希望\w{0,8}帮(助|到[您你])|祝[您你]\w{1,6}|很高兴为[您你]服务|(请|欢迎)随时(联系|告诉)我们?",
    r"如果?[您你]?还?有(其他|任何)?(问题|疑问|需要)|我(不知道|不清楚|不确定|无法回答)(这个问题)?",
]
_COURTESY = re.compile("|".join(_COURTESIES))


def claims(text: str) -> list[str]:
    """Its sentences, without questions, headings, lead-ins, courtesies and admissions of not knowing."""
    found = (_without_question(_MARKUP.sub("", sentence).strip()) for sentence in sentences(text))
    return [each for each in found if not _NO_STATEMENT.search(each) and not _is_courtesy(each)]


def clauses(sentence: str) -> list[str]:
    """Its parts between commas, semicolons and dashes, each with its mark."""
    return [each for each in _CLAUSE_END.split(sentence) if each]


def without_greeting(text: str) -> str:
    """Without the greetings and forms of address that open it, unless it has nothing else."""
    start = 0
    while (found := _OPENING.match(text, start)) and _GREETING.fullmatch(normal(found[1]).strip()):
        start = found.end()
    return text[start:] or text


def _without_question(sentence: str) -> str:
    """A question may follow a statement in one sentence: 订单已发货，还有其他问题吗？"""
    if not _QUESTION.match(sentence):
        return sentence
    leading = takewhile(lambda each: not _DEPENDENT.match(each), clauses(sentence)[:-1])
    return "".join(leading).rstrip(" ,，;；—")


def _is_courtesy(sentence: str) -> bool:
    parts = re.split(r"[,;.!。~]", normal(sentence).replace("’", "'"))
    return all(_COURTESY.fullmatch(each) for each in filter(None, map(str.strip, parts)))
