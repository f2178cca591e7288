"""The words with which a reply marks a value as its answer, or as an example, or takes it back."""

from __future__ import annotations

import re
from enum import IntEnum

from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.spelling import fold_text


class Mark(IntEnum):
    """A value replaces the earlier ones that have a lower mark."""

    EXAMPLE = 0
    NONE = 1
    ANSWER = 2
    FINAL = 3


_LEAD = r"(?:(?:so|thus|therefore|hence|here is|here's|所以|因此|故|综上|以下是|这是)[,，]? ?)?"
# "Error: 500" and "The student's answer: 5" are not answers, so a label must match as a whole.
LABEL = (
    rf"{_LEAD}(?:the |my |我的)?(?P<final>final |corrected |最终|最后|更正后)?(?:correct |正确)?的?"
    r"(?:(?P<answer>answer|答案|答)|(?:result|value|label|output|response|category|class|item|data|json)s?"
    r"|结果|类别|分类|输出)"
)
_WHOLE_LABEL = lazy(rf"{LABEL}(?: is| ?是| ?为|如下)?")
_EXAMPLE = lazy(
    r"(?<!the )(?<!your )(?<!these )(?<!given )\bexample\b|\be\.g\.|\bfor instance\b"
    r"|(?:\b(?:a|my|first) |^)draft\b"
    r"|(?<!根据)(?<!按照)(?<!参考)(?<!参照)示例|例如|比如|举例|草稿|初稿",
    re.IGNORECASE,
)
_ANSWER_WORD = lazy(r"\bhere(?:'s| is) (?:the|my)\b|\b(?:actual|real|final)\b|实际|最终", re.IGNORECASE)
_SENTENCE_END = lazy(r"(?<!e\.g)[.!?](?=\s)|[。！？\n]")
_RETRACTION = lazy(
    r"(?:^|[.!?,;(。！？，；（\n—])[\s*_]{0,9}+"
    r"(?:(?:but |oh,? |hmm+,? |no,? )?(?:wait|actually|sorry|oops)\b[,.!:—]"
    r"|actually\b|correction\b|edit:|no,|i mean|on second thought|scratch that|(?:that|this)(?: is|'s| was) "
    r"(?:wrong|incorrect|not (?:right|correct))|不对|不，|等等[，,]|更正|纠正|抱歉|算错|搞错|其实|应该是)",
    re.IGNORECASE,
)


def label_mark(words: str) -> Mark | None:
    """The mark that a key, or the words before a value, give it. None if they are no label of an answer."""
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
    return Mark.EXAMPLE if examples and not _ANSWER_WORD.search(words, examples[-1].end()) else Mark.NONE


def retracts(prose: str) -> bool:
    """Whether the text after a value takes it back."""
    return bool(_RETRACTION.search(prose))
