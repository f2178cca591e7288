"""The words with which a reply marks a value as its answer, or as an example, or takes it back."""

from __future__ import annotations

import re
from enum import IntEnum

from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.spelling import fold_text


class Mark(IntEnum):
    # "For example, …". It is never the answer.
    EXAMPLE = 0
    # "Here is an example: …". It is the answer only if there is no other.
    SAMPLE = 1
    # "In JSON format: …". A marked answer replaces it.
    FORMAT = 2
    NONE = 3
    # "Answer: …". It doesn't replace a value before it, since a grader quotes answers and a model may run on.
    ANSWER = 4
    # It replaces all before it.
    FINAL = 5


_LEAD = r"(?:(?:so|thus|therefore|hence|here is|here's|所以|因此|故|综上|以下是|这是)[,，]? ?)?"
# "Error: 500" and "The student's answer: 5" are not answers, so a label must match as a whole.
LABEL = (
    rf"{_LEAD}(?:the |my |我的)?(?P<final>final |corrected |最终|最后|更正后)?(?P<correct>correct |正确)?的?"
    r"(?:(?P<answer>answer|答案|答)|(?:result|value|label|output|response|category|class|item|data|json)s?"
    r"|结果|类别|分类|输出)"
)
_WHOLE_LABEL = lazy(rf"{LABEL}(?: is| ?是| ?为|如下)?")
_EXAMPLE = lazy(
    r"(?<!the )(?<!your )(?<!these )(?<!given )\bexample\b|\be\.g\.|\bfor instance\b"
    r"|(?:\b(?:a|my|first) |^)draft\b|^(?:input|original|输入|原文)[:：]"
    r"|(?:\bnot|\bwrong|\bincorrect|而不是|错误的)[:：]?\Z"
    r"|\b(?:will|would)\b.{0,40}(?:format|like this)|\bformat should\b|[会将请]按.{0,10}格式"
    r"|^(?:the )?(?:expected |output )?(?:format|schema|template)\b|^(?:输出)?格式"
    r"|(?<!根据)(?<!按照)(?<!参考)(?<!参照)示例|例如|比如|举例|草稿|初稿",
    re.IGNORECASE,
)
_ANSWER_WORD = lazy(r"\bhere(?:'s| is) (?:the|my)\b|\b(?:actual|real|final)\b|实际|最终", re.IGNORECASE)
_PRESENTS = lazy(r"\bhere(?:'s| is)|\bbelow is|以下是|下面是|这是", re.IGNORECASE)
_FORMAT = lazy(r"\b(?:format|schema|template|shape|structure|like this)\b|格式|模板", re.IGNORECASE)
_SENTENCE_END = lazy(r"(?<!e\.g)[.!?](?=\s)|[。！？\n]")
_RETRACTION = lazy(
    r"(?:^|[.!?,;(。！？，；（\n—])[\s*_]{0,9}+"
    r"(?:(?:but |oh,? |hmm+,? |no,? )?(?:wait|oops)\b[,.!:—]|actually\b|correction\b|edit:|no,"
    r"|i mean|my mistake|(?:sorry|抱歉).{0,40}(?:should be|应该?[是为])"
    r"|on second thought|scratch that|(?:that|this)(?: is|'s| was) (?:wrong|incorrect|not (?:right|correct))"
    r"|不对(?!的)|不，|等等[，,]|更正|纠正|算错|搞错|其实|应该是)",
    re.IGNORECASE,
)


def label_mark(words: str) -> Mark | None:
    """The mark that a key, or the words before a value, give it. None if they don't label an answer."""
    match = _WHOLE_LABEL.fullmatch(
        fold_text(words[:80].replace("_", " ").replace("*", "").strip("#>-:： \t"))
    )
    if not match:
        return None
    return Mark.FINAL if match["final"] else Mark.ANSWER if match["answer"] else Mark.NONE


def introduction(prose: str) -> str:
    """The last sentence of the text before a value, without the fence or the tag that opens it."""
    tail = re.sub(r"```[\w-]*+\Z", "", prose[-400:].rstrip()).rstrip("` \t\r\n")
    if tag := re.search(r"<(\w+)>\Z", tail):
        return tag[1] + ":"
    return _SENTENCE_END.split(tail)[-1].strip() or _SENTENCE_END.split(tail[:-1])[-1].strip()


def mark_of(words: str) -> Mark:
    """The mark that an introduction gives."""
    if (mark := label_mark(words)) is not None:
        return mark
    examples = list(_EXAMPLE.finditer(words))
    if examples and not _ANSWER_WORD.search(words, examples[-1].end()):
        return Mark.SAMPLE if _PRESENTS.match(words) else Mark.EXAMPLE
    return Mark.FORMAT if _FORMAT.search(words) else Mark.NONE


def retracts(prose: str) -> bool:
    """Whether the text after a value takes it back."""
    return bool(_RETRACTION.search(prose))
