"""Where a reply does what a ban forbids."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from promptboard.core.text.negation import negations
from promptboard.core.text.phrases import places
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import folded
from promptboard.core.text.segments import segments
from promptboard.core.text.words import HAN

_EMOJI = r"[\U0001f300-\U0001faff✅❌✨❤⭐☺☀☕⚡❗]|[\u2600-\u27bf]\ufe0f"
# What a ban may name, and how it shows in a reply.
KINDS = {
    r"emojis?|emoticons?|(?:emoji ?)?表情(?:符号|包)?": _EMOJI,
    r"markdown(?: formatting| syntax| format)?|markdown ?(?:格式|语法)": r"(?m)^#+ |\*\*[^*\n]+\*\*|```",
    r"exclamation(?: marks?| points?|s)?|[感惊]叹号": r"！|!(?![=\[])",
    r"question marks?|问号": r"？|\?(?!\w)",
    r"commas?|逗号": r"，|,(?!\d{3})",
    r"semicolons?|分号": r"[;；]",
    r"em.?dash(?:es)?|破折号": r"—",
    r"hashtags?|话题标签": r"(?<![\w#/])#[^\W\d]\w+",
    r"apolog(?:i[sz]e|i[sz]ing|y|ies)|道歉|致歉": r"(?i)\bsorry\b|\bapolog\w+|抱歉|对不起",
    r"(?:hyper)?links?|urls?|超?链接|网址": r"https?://",
    r"bullets?|bullet(?:ed)? (?:points?|lists?)|项目符号|无序列表": r"(?m)^[ \t]*+[-*•] ",
    r"numbered lists?|有序列表|编号列表": r"(?m)^[ \t]*+\d+(?:\. |、)",
    r"code (?:blocks?|fences?)|代码块": r"```",
    r"bold(?: text)?|加粗|粗体": r"\*\*[^*\n]+\*\*",
    r"(?:markdown ?)?(?:tables?|表格)": r"\| ?:?-{3}",
}
_CLAUSE_END = lazy(r"[.!?;,。！？；，\n]")
# Characters on each side of a phrase that are read with it.
_CONTEXT = 60


class Ban(NamedTuple):
    """A ``topic`` is unquoted, so a reply that declines it doesn't break the ban. A ``kind`` is a pattern.

    ``verb`` must be in the same clause: to name a refund is not to promise one.
    """

    text: str
    form: Literal["phrase", "topic", "start", "end", "kind"]
    verb: str = ""


def breach(ban: Ban, reply: str, allowed: Sequence[str]) -> str | None:
    """The words of the reply that break the ban. One that is inside an ``allowed`` phrase doesn't."""
    if ban.form == "kind":
        return match[0].strip() if (match := re.search(ban.text, reply)) else None
    if ban.form in ("start", "end"):
        text, phrase = re.sub(r"^[\W_]+|(?<![\W_])[\W_]+$", "", folded(reply)), re.escape(folded(ban.text))
        pattern = rf"^{phrase}(?![a-z])" if ban.form == "start" else rf"(?<![a-z]){phrase}\W*$"
        return ban.text if re.search(pattern, text) else None
    for start in whole_places(ban.text, reply):
        before, after = reply[max(start - _CONTEXT, 0) : start], reply[start : start + _CONTEXT]
        # A quoted word is banned as it is written: "one" is not in "step 1".
        if ban.form == "phrase" and not _is_spelled(ban.text, reply[start : start + 2 * len(ban.text)]):
            continue
        if any(_is_inside(folded(each), folded(ban.text), folded(before), folded(after)) for each in allowed):
            continue
        clause = _CLAUSE_END.split(before)[-1] + _CLAUSE_END.split(after)[0]
        if ban.form == "phrase" or (not negations(clause) and folded(ban.verb)[:5] in folded(clause)):
            return ban.text
    return None


def _is_spelled(phrase: str, text: str) -> bool:
    return re.sub(r"\W", "", folded(text)).startswith(re.sub(r"\W", "", folded(phrase)))


def _is_inside(longer: str, phrase: str, before: str, after: str) -> bool:
    head, found, tail = longer.rstrip(",.，。!！").partition(phrase)
    return bool(found) and before.endswith(head) and after.startswith(phrase + tail)


def whole_places(phrase: str, text: str) -> list[int]:
    """Where it is a word of its own: 亲 is not in 亲自, nor 绝对 in 绝对值."""
    if not re.search(f"[{HAN}]", phrase):
        return places(phrase, text)
    return [start for start in places(phrase, text) if _is_own_word(text, start, start + len(phrase))]


def _is_own_word(text: str, start: int, end: int) -> bool:
    offset = max(start - 8, 0)
    start, end, text = start - offset, end - offset, text[offset : end + 8]
    words = [each for each in segments(text) if each.end > start and each.start < end]
    before, after = text[words[0].start : start], text[end : words[-1].end]
    if not before and segments(text[start:end])[0].tag == "r":
        return True
    # The dictionary also has compounds (保证质量), and words with an adverb or a particle (很抱歉).
    return all(
        not rest or (end - start > 1 and (len(rest) > 1 or segments(rest)[0].tag[0] in "dukyz"))
        for rest in (before, after)
    )
