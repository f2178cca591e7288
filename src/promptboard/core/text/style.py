"""A text's style features, in English and Chinese."""

from __future__ import annotations

import re
import statistics

from promptboard.core.i18n import marked
from promptboard.core.text.words import HAN, sentences

_UNIT = re.compile(rf"[{HAN}]{{1,2}}|[^\W_{HAN}]+(?:['’][a-z]+)?")
# Each is counted for every word. Two Chinese characters stand for a word.
_MARKS = {
    marked("asides"): r"[(（]|—+|\s[-–]\s|\b(?:by the way|anyway|honestly|i mean|you know)\b"
    r"|话说|顺便|说实话|对了|反正",
    marked("contractions"): r"\w['’](?:t|re|ve|ll|d|m)\b|\b(?:it|that|there|he|she|what|let)['’]s\b",
    marked(
        "informal words"
    ): r"\b(?:gonna|wanna|kinda|sorta|gotta|yeah|yep|nope|ok|okay|lol|haha|ugh|wow|hey|btw|tbh"
    r"|stuff|pretty|super|just|really)\b|[啊呀吧呢嘛啦哦哈嘿呗咋啥咱俺挺]",
    marked("first-person words"): r"\b(?:i|me|my|we|our)\b|我",
    marked(
        "formal connectives"
    ): r"\b(?:moreover|furthermore|additionally|however|therefore|consequently|overall"
    r"|ultimately|in conclusion|in addition)\b|此外|然而|因此|首先|其次|总之|综上|总而言之|值得注意|与此同时",
    marked("questions"): r"[?？]+",
    marked("exclamations"): r"[!！]+",
    marked("ellipses and emoji"): r"\.{3,}|…+|[~～]+|[:;]-?[)(]|[\u2600-\u27bf\U0001f300-\U0001faff]",
    marked("commas"): r"[,，、]",
    marked("quotations"): r"[\"“”「」]",
    marked("numbers"): r"\d+",
}
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _MARKS.items()}


def fingerprint(text: str) -> dict[str, float]:
    """Each feature, under a name that reads well after "more" or "less"."""
    lengths = [len(_UNIT.findall(each)) for each in sentences(text)] or [0]
    count, mean = max(sum(lengths), 1), statistics.fmean(lengths)
    return {
        marked("words in a sentence"): mean,
        marked("variation in sentence length"): statistics.pstdev(lengths) / (mean or 1),
        marked("very short sentences"): sum(each <= 4 for each in lengths) / len(lengths),
        **{name: len(pattern.findall(text)) / count for name, pattern in _PATTERNS.items()},
    }
