"""The limits that a prompt sets on the length of a whole reply."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple, get_args

from promptboard.core.text.numbers import numbers
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN, is_chinese, sentences
from promptboard.evals.diagnosis.instructions import (
    GENERAL_TITLE,
    PART,
    REPLY,
    WRITE,
    Instruction,
    is_about_reply,
)

Unit = Literal["characters", "words", "sentences"]

# A reply of "about 100 words" may be longer or shorter by this factor.
_ROUGHLY = 1.5
# A smaller count with no word for a limit describes a phrase, as in 四字成语.
_MIN_ROUGH = 10
# Bounds the work on a prompt that is full of counts.
_MAX_LIMITS = 10
_NOT = (
    r"(?:\b(?:no|not|never|cannot|(?:do|must|should|ca)n't)\b|不(?:可以|允许|应该|[要得能可应宜许准])?|别"
    r"|勿|禁止|严禁|避免)"
)
_LIMIT = lazy(
    rf"(?i)(?:(?P<not>{_NOT} ?(?:(?:do|be|use|write|go|have|contain|to) |写|使?用)*)?"
    r"(?:(?P<more>(?:more|longer) than|over|above|beyond|exceed(?:ing)?|超[过出]|[多大长高]于|>)"
    r"|(?P<less>(?:less|fewer|shorter) than|under|below|[少小短低]于|<))"
    r"|(?P<most>at most|up to|within|max(?:imum)?\b\.?(?: length)?(?: of| is)?|limit(?:ed)?(?: of| to| is)?"
    r"|<=|≤"
    r"|最[多长]|至多|上限[为是]?|限制?[在为]?|控制在)"
    r"|(?P<least>at least|min(?:imum)?\b(?: length)?(?: of| is)?|>=|≥|[至最]少|起码|下限[为是]?)"
    r"|(?P<about>about|around|approximately|roughly|~|大?约|大概))?"
    r"[ :]{0,20}(?:要|写|使?用|between )*(?<![\d.])(?P<first>\d{1,6})"
    r"(?:字? ?(?:[-–~到至]|to|and|or) ?(?P<second>\d{1,6})|(?P<plus>\+))?"
    r"(?: or (?:(?P<more_units>more)|(?P<fewer_units>less|fewer)))?[ -]?个?"
    r"(?:(?:short|brief|concise|complete|full) )?"
    r"(?:(?P<characters>char(?:acter)?s?\b|字符|汉?字(?![段节母]))|(?P<words>words?\b|单?词)"
    r"|(?P<sentences>sentences?\b|句[话子]?))"
    r"(?P<most_after> (?:or (?:less|fewer|under)|max(?:imum)?|at most|tops|limit)\b|[以之]?内(?!容)|以下"
    r"|为限)?"
    r"(?P<least_after> (?:or (?:more|longer)|min(?:imum)?|at least)\b|及?以上)?"
    r"(?P<about_after> or so|左右|上下)?"
)
_ANSWER = (
    r"\b(?:answer|reply|respond|summari[sz]e|explain|describe|rewrite|expand|shorten|condense)\b"
    r"|回答|回复|作答|答复|总结|概括|解释|说明|描述|介绍|改写|扩写|缩写|缩短|压缩|精简"
)
# Words that only tie a limit to its subject.
_TIES = lazy(
    r"(?i)\b(?:keep|kept|limit|restrict|stay|stick|use|using|aim for|make|contain|consist|of|long|length|only"
    r"|(?:word )?count|exactly|them|brief|short|concise|simple|with)\b"
    r"|汉字|字数|数量|长度|篇幅|控制|保持|限制|之间|即可|的(?:话|文字|语言)|[用为是把将只共]"
)
_SEVERAL = lazy(
    rf"(?i)\b(?:each|every|per)\b(?! (?:of your )?(?:{REPLY}))|(?:每|各|分别)(?!一?[次条个]的?(?:{REPLY}))"
    r"|\b(?:first|then|followed by|start with|end with|finally)\b|先|再|然后|最后|接着|其中"
)
_SUBJECT = lazy(r"(?i)([^,;]+?)(?:应|\b(?:must|should)\b)")
_COUNTED = lazy(r"(?<![\d.-])(?:[2-9]|\d\d)(?: (?:\w+ ){0,2}\w+s\b|[个条篇段则种])")
# These may close an abbreviation, as in "a.m.", "Mt. Fuji" and "approx. 5", or mark a pause.
_DOUBTFUL_STOP = lazy(
    r"(?:(?<=\.[A-Za-z])|(?<=[a-z,] [A-Z][a-z])|(?<=[a-z,] [A-Z][a-z]{2})|(?<=\.\.)"
    r"|(?<=\b(?:Sen|Rep|Gov|Gen|Rev|Col|Sgt))|(?<=\b[MFL]t))\.(?= )|\.(?= [a-z\d$(])"
)
_NEXT_PIECE = lazy(r"(?i)\b(?:then|followed by|(?:and|plus) (?:an?|the|its))\b|然后|接着|再|以及|[和加]一")
_WORD = lazy(rf"[{HAN}]|[^\W{HAN}]+(?:[-'’.,][^\W{HAN}]+)*")


class LengthLimit(NamedTuple):
    instruction: Instruction
    low: float
    high: float
    unit: Unit

    def breach(self, reply: str) -> int | None:
        """Its length, if it is outside the limit however one counts."""
        least, usual, most = _lengths(reply.strip(), self.unit)
        return usual if least > self.high or most < self.low else None


def _lengths(text: str, unit: Unit) -> tuple[float, int, int]:
    if unit == "sentences":
        parts = sentences(text)
        # A greeting, a heading or a signature is a line that doesn't end as a sentence does.
        certain = sentences(_DOUBTFUL_STOP.sub("", text))
        ended = sum(each.rstrip('"”’)）*')[-1:] in ".!?。！？" for each in certain)
        return ended, ended or len(parts), len(parts)
    words = len(_WORD.findall(text))
    if unit == "words":
        spaced = len(text.split())
        return (
            words / 2 if is_chinese(text) else min(words, spaced),
            words,
            max(words, spaced, len(re.findall(r"\w+", text))),
        )
    # Some count 字 without punctuation, and an English word as one.
    return words if is_chinese(text) else len(text), len(text), len(text)


def length_limits(found: Sequence[Instruction], prompt: str) -> list[LengthLimit]:
    """There are none if a limit has a condition, since that may be an exception to the others."""
    limits: list[LengthLimit] = []
    pieces = sum(
        bool(re.search(rf"(?i)(?:{WRITE}) ?(?:an?\b|the\b|\d|[一两三个篇段])", each.masked)) for each in found
    )
    tasks = re.findall(f"(?i){WRITE}|{_ANSWER}", prompt)
    has_one_part = len(PART.findall(prompt)) == 1 and len(tasks) == 1 and not _NEXT_PIECE.search(prompt)
    for each in found:
        each = each._replace(masked=_in_digits(each.masked))
        for match in islice(_LIMIT.finditer(each.masked), _MAX_LIMITS):
            if _is_for_whole_reply(each, match, prompt, pieces > 1, has_one_part):
                if each.is_conditional(match.start()):
                    return []
                limits += _limit(each, match)
    return [each for each in limits if not any(_conflict(each, other) for other in limits[:_MAX_LIMITS])]


def _conflict(one: LengthLimit, other: LengthLimit) -> bool:
    """Two different upper limits, or two lower ones, are for different things."""
    if one.unit != other.unit:
        return False
    uppers, lowers = {one.high, other.high} - {math.inf}, {one.low, other.low} - {0}
    return len(uppers) > 1 or len(lowers) > 1 or one.low > other.high or other.low > one.high


def _in_digits(text: str) -> str:
    text = re.sub(r"(?i)\ba(?: single)?(?= sentence)|\b(?:one )?single(?=[ -](?:sentence|word))", "1", text)
    text = re.sub("一两(?=句)", "1-2", re.sub("两三(?=句)", "2-3", text))
    for start, end, value in reversed(numbers(text)):
        text = f"{text[:start]}{value:f}{text[end:]}"
    # The unit may come first.
    text = re.sub(
        r"(字数[^,;\d]{0,6}\d++(?:[-~到至]\d++)?)(?=[以之]内|以[上下]|左右|[,;。]|$)", r"\1字", text
    )
    return re.sub(r"(?i)\b(word|character) (limit|count)[ :]+(\d++(?:-\d++)?)(?=[,;.]|$)", r"\2 \3 \1s", text)


def _is_for_whole_reply(
    each: Instruction, match: re.Match[str], prompt: str, has_pieces: bool, has_one_part: bool
) -> bool:
    before = each.masked[: match.start()]
    head = re.split(r"[,;(]", before)[-1]
    tail = re.split(r"(?i)[,;()]|\b(?:and|but|if|when|unless)\b", each.masked[match.end() :])[0]
    context = _LIMIT.sub("", f"{each.heading} {each.lead} {before} {tail}")
    # Before a bare number, as in 输出三句, the same word is a verb.
    names_reply = re.search(f"(?i){REPLY}", head) and (
        match.lastgroup not in get_args(Unit)
        or not match[0].lstrip()[0].isdigit()
        or GENERAL_TITLE.search(each.heading)
    )
    if _SEVERAL.search(f"{head} {tail}" if names_reply else context):
        return False
    has_pieces = has_pieces or bool(_NEXT_PIECE.search(each.masked, match.end()))
    if not names_reply and (has_pieces or _is_about_a_part(each, before, prompt)):
        return False
    writes = re.match(rf"(?i)(?:\W|please|you|must|should|请你?|帮我|[为给].{{1,12}}?)*?(?:{WRITE})", head)
    # A title is the whole reply if it is all that the prompt asks for.
    only_piece = (
        has_one_part
        and "," not in each.masked[match.end() :]
        and re.search(rf"(?i)(?:{WRITE})(?: an?|1[个条])? *的?(?:{PART.pattern[4:]})", context)
    )
    if PART.search(head + tail if names_reply else context) and not only_piece:
        return False
    if writes:
        return not re.search(r"(?i)\b(?:sentences|words|the|this|about|for)\W*$|sentences|[这该此].?$", head)
    is_manner = match[0].startswith("within") or re.search(
        r"(?i)(?:\b(?:in|to|into|using|with)|[为成到至在]) *$", head
    )
    if is_manner and re.search(f"(?i){_ANSWER}", head):
        return True
    subject = _TIES.sub(" ", re.split(r"(?i):|\band\b", _LIMIT.sub("", head).rstrip(": "))[-1])
    rest = _TIES.sub(" ", tail)
    return is_about_reply(re.sub(f"(?i){_ANSWER}", " ", subject), prompt) and (
        is_about_reply(rest, prompt)
        or bool(re.match(rf"(?i)\W*(?:to |来|简[要单短洁]地?)?(?:{_ANSWER}|{WRITE})", rest))
    )


def _is_about_a_part(each: Instruction, before: str, prompt: str) -> bool:
    """Whether what comes before a limit with no subject gives it one other than the reply."""
    if not (GENERAL_TITLE.search(each.heading) and GENERAL_TITLE.search(each.lead)):
        return True
    # Under "Format:", each item with a verb describes a part.
    if re.search("(?i)format|格式", each.heading + each.lead) and re.search(
        f"(?i){_ANSWER}|{WRITE}", each.masked
    ):
        return True
    subject = _SUBJECT.match(before)
    if subject and not is_about_reply(_TIES.sub(" ", subject[1]), prompt):
        return True
    return bool(_COUNTED.search(_LIMIT.sub("", before)))


def _limit(each: Instruction, match: re.Match[str]) -> Iterator[LengthLimit]:
    unit: Unit = "characters" if match["characters"] else "words" if match["words"] else "sentences"
    first, last = int(match["first"]), int(match["second"] or match["first"])
    above, below = (match["less"], match["more"]) if match["not"] else (match["more"], match["less"])
    # In "there is no need to keep under 50 words", the negation is not a part of the limit.
    if re.search(f"(?i){_NOT}|无需", _LIMIT.sub("", each.clause_before(match.start()))):
        return
    if below or match["most"] or match["most_after"] or match["fewer_units"]:
        low, high = 0.0, last * (_ROUGHLY if match["about"] or match["about_after"] else 1)
        low = first if match["second"] and match[0].startswith("控制在") else low
        high -= bool(not match["not"] and re.search("(?i)than|于", below or ""))
    elif above or match["least"] or match["least_after"] or match["plus"] or match["more_units"]:
        low, high = first, math.inf
    elif match["second"] and not (match["about"] or match["about_after"]):
        low, high = first, last
    elif unit == "sentences":
        low, high = 0, last + bool(match["about"] or match["about_after"])
    elif last < _MIN_ROUGH:
        return
    else:
        low, high = first / _ROUGHLY, last * _ROUGHLY
    yield LengthLimit(each, low, high, unit)
