"""Which of a reply's sentences state something that a source could support."""

from __future__ import annotations

import re

from promptboard.core.text.words import normal, sentences

_MARKUP = re.compile(r"^(?:[-*+•>]\s+|\d{1,2}[.)]\s+|\d{1,2}、)|\*\*")
_NO_STATEMENT = re.compile(r"^#{1,6} |^```|[:：]$|^(?!did you know).*[?？][\"”’)）]*$", re.IGNORECASE)
# A sentence is left out only if each of its clauses is one of these, whole.
_COURTESIES = [
    r"(hi|hello|hey|dear|good (morning|afternoon|evening))( \w+)?",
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
    r"[您你]好|好的|是的|当然|没问题|不客气|再见|(非常|很)?(抱歉|对不起)|(非常)?(谢谢|感谢)([您你]的?\w{0,4})?",
    r"希望\w{0,8}帮(助|到[您你])|祝[您你]\w{1,6}|很高兴为[您你]服务|请随时(联系|告诉)我们?",
    r"如果?[您你]?还?有(其他|任何)?(问题|疑问|需要)|我(不知道|不清楚|不确定|无法回答)(这个问题)?",
]
_COURTESY = re.compile("|".join(_COURTESIES))


def claims(text: str) -> list[str]:
    """Its sentences, without questions, headings, lead-ins, courtesies and admissions of not knowing."""
    found = (_MARKUP.sub("", sentence).strip() for sentence in sentences(text))
    return [each for each in found if not _NO_STATEMENT.search(each) and not _is_courtesy(each)]


def _is_courtesy(sentence: str) -> bool:
    clauses = re.split(r"[,;.!。~]", normal(sentence).replace("’", "'"))
    return all(_COURTESY.fullmatch(clause) for clause in filter(None, map(str.strip, clauses)))
