"""Kinds that change how much is said at once: added detail, removed detail, and a split over turns."""

from __future__ import annotations

import re
from random import Random

from promptboard.core.text.words import words
from promptboard.datasets.perturbations.editing import Edit, EditableText

# By whether the text is Chinese. They name no topic, mood or deadline, which could change the right answer.
_IRRELEVANT_SENTENCES = {
    False: (
        "A friend suggested that I ask here.",
        "I hope this is the right place to ask.",
        "I'm writing this from my phone.",
        "I'm quite new to all this.",
    ),
    True: ("这方面我了解得比较少。", "是朋友建议我来找你们的。", "我是在手机上问的。"),
}
# Those sentences fit only a question or a request, and not a review or a headline.
_REQUEST = re.compile(
    r"[吗么呢哪几谁啥少久][^。！？]{0,12}？\Z|[A-Za-z0-9]\?|请[问帮你您给告]|帮[我忙]|麻烦[你您帮]|\A我[想要]"
    r"|\b(?:please|help|i(?: need| want| would like|['’]d like))\b"
    r"|\A(?:what|when|where|why|who|which|how|is|are|do|does|can|could|will|would)\b",
    re.IGNORECASE,
)
_GO_ON = {False: "Go on.", True: "请继续。"}
_FILLERS = re.compile(
    r"""\A(?:(?:hi|hello|hey)(?:\ there)?|good\ (?:morning|afternoon|evening)|excuse\ me
        |sorry|well|so|ok|okay|um)[,.!]\ +
    | \A(?:hi|hey|please)\ (?!there)
    | (?<=[.!?]\ )please,?\ | (?<=\byou\ )(?:please|kindly)\ | ,?\ please(?=[.!?]|\Z)
    | (?<=[.!?,])\ (?:thanks|thank\ you)(?:\ (?:so|very)\ much|\ in\ advance)?[.!]?\Z
    | \b(?:by\ the\ way|to\ be\ honest|basically|actually|honestly),?\ (?=[a-z])
    | (?<![^，。！？,!?])(?:你好|您好|好的|好嘞|好吧|哦|嗯嗯?|对了
        |(?:非常|太)?(?:谢谢|感谢)[你您]?[了啦]?)(?:[，。！,!]|\Z)
    | (?<![^，。！？,!?])(?:请问(?:一下)?，?|麻烦[你您]?(?=[帮给告再])|请[你您]?(?=[帮给告]))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_THANKS = re.compile("thank|谢", re.IGNORECASE)
_MIN_WORDS = 3
# In characters. Less than this is a greeting, and moving it would split nothing.
_MIN_TURN_LENGTH = {False: 12, True: 6}


def added_detail(text: EditableText, random: Random) -> str:
    if not _REQUEST.search(text.simplified):
        return text.value
    extra = text.in_own_script(random.choice(_IRRELEVANT_SENTENCES[text.chinese]))
    gap = "" if text.chinese else " "
    if "\n" in text.value:
        return f"{extra}\n{text.value}"
    closed = text.value.endswith(tuple(".?!。？！"))
    if text.chinese and text.value[-1].isalnum():
        return f"{text.value}，{extra}"
    return gap.join([text.value, extra] if closed else [extra, text.value])


def removed_detail(text: EditableText, random: Random) -> str:
    """Remove greetings, thanks and fillers, unless they are most of the message."""
    edits: list[Edit] = []
    is_request = bool(_REQUEST.search(text.simplified)) or "？" in text.value
    for match in text.find(_FILLERS):
        start, end = match.span()
        if re.search(r"\b(?:say|spell|word|to)$", text.value[max(start - 6, 0) : start]):
            continue
        # Where nothing is asked for, the thanks are the message.
        if _THANKS.search(match[0]) and not is_request:
            continue
        capital = (
            match[0][0].isupper() and text.value[end : end + 1].islower() and text.is_editable(end, end + 1)
        )
        edits.append((start, end + 1, text.value[end].upper()) if capital else (start, end, ""))
    rest = text.apply(edits).strip()
    rest = rest[:-1] + "。" if rest.endswith("，") else rest
    enough = len(words(rest)) >= _MIN_WORDS and len(words(rest)) > len(words(text.value)) / 2
    return rest if edits and enough else text.value


def split(text: EditableText, random: Random) -> tuple[str, str, str] | None:
    """The user's first turn, the assistant's and the user's second. A cut between sentences is preferred."""
    ends = [end for _, end in text.sentence_ranges()][:-1]
    clauses = [each.end() for each in text.find(r"[,;](?= )|[，；]")]
    conjunctions = [
        each.start() for each in text.find(r" (?=(?:and|but|because|so) (?:i|I|it|my|can|please)\b)")
    ]
    earliest = _MIN_TURN_LENGTH[text.chinese]
    for cuts in (ends, clauses, conjunctions):
        if cuts := [cut for cut in cuts if cut >= earliest and not text.overlaps_literal(cut, cut + 1)]:
            cut = random.choice(cuts)
            first, second = text.value[:cut].rstrip(",;，； \n"), text.value[cut:].strip()
            if words(second):
                return first, text.in_own_script(_GO_ON[text.chinese]), second
    return None
