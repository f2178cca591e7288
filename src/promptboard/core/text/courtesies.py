"""Set phrases of politeness, which need no model to be recognised. Any other is for a model."""

from __future__ import annotations

import re

from promptboard.core.text.scripts import folded, simplified

_HELLO = "hi|hello|hey|dear|good (?:morning|afternoon|evening)"
_ADDRESS = r"亲亲?|(?:亲爱|尊敬)的(?:用户|顾客|客户|会员|\w{1,2}(?:先生|女士))|[您你]好"
# Only a capital tells a name from any other word that follows a greeting.
_GREETING = re.compile(rf"(?:(?i:{_HELLO})(?: there| [A-Z][a-z]+)?|{_ADDRESS})[,.!:~，。！：～]+\s*")
_COURTESIES = [
    rf"({_HELLO})( \w+)?|{_ADDRESS}",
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


def is_courtesy(sentence: str) -> bool:
    """Whether each of its clauses is a set phrase, whole."""
    parts = re.split(r"[,;.!。~]", folded(sentence).replace("’", "'"))
    return all(_COURTESY.fullmatch(each) for each in filter(None, map(str.strip, parts)))


def without_greeting(text: str) -> str:
    """Without the greetings and forms of address that open it, unless it has nothing else."""
    start, read = 0, simplified(text)
    while found := _GREETING.match(read, start):
        start = found.end()
    return text[start:] or text
