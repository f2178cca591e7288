"""A prompt's sentences, and what their grammar says about when they hold and what they are about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import simplified
from promptboard.core.text.words import EXAMPLES_TITLE, sentences

# Stands for each character of a quotation. It is a letter, so that a quotation counts as a word.
QUOTED = "ʭ"
# A longer sentence is data. Leaving it out also bounds the work of every pattern.
_MAX_SENTENCE = 600

REPLY = r"\b(?:repl(?:y|ies)|responses?|answers?|outputs?|messages?)\b|回答|回复|答复|答案|输出|回应"
PART = lazy(
    r"(?i)\b(?:(?:sub)?titles?|head(?:ing|line|er)s?|subject|bullets?|points?|items?|sections?|steps?|fields?"
    r"|intro(?:duction)?|conclusion|opening|closing|body|captions?|lines?|paragraphs?|options?|labels?)\b"
    r"|标题|题目|要点|开头|结尾|正文|段落|部分|字段|步骤|选项|标签|小节"
)
# Under any other heading or lead-in, an instruction is taken to be about that subject alone.
GENERAL_TITLE = lazy(
    r"(?i)^$|rule|constraint|require|style|format|output|length|task|instruction|guid|role|tone|repl|answer"
    r"|respon"
    r"|要求|规[则范]|约束|限制|格式|风格|任务|注意|输出|长度|字数|角色|语气|回[答复]"
)
WRITE = (
    r"\b(?:write|draft|compose|create|generate|produce|give|provide|craft)\b|撰写|编写|创作|生成|给出|提供|写"
)
LIST_ITEM = lazy(
    r"\s*+(?:\\?[-*+•·] |(?:\d+|[a-z])\\?[.)] |(?:\d+|[一二三四五六七八九十]+)[、）]"
    r"|(?:\d+\\?\.|[-•·])(?=[^\x00-\x7f])|[（(][\d一二三四五六七八九十]+[)）]|[|>①-⑳])"
)
EXAMPLE_LINE = lazy(
    r"(?im)^[\W_]{0,8}(?:(?:good |bad )?example|示例|例子|样例|例) ?[\d一二三四五]*"
    r"\**(?:[:：】]|(?<=[\d一二三四五])$)"
)
QUOTATION = lazy(
    r'"[^"\n]{1,80}"|“[^”\n]{1,80}”|「[^」\n]{1,80}」|『[^』\n]{1,80}』|`[^`\n]{1,80}`'
    r"|(?<![A-Za-z])['‘](?:[^'’\n]|['’](?=[a-z])){1,80}['’](?![A-Za-z])"
)

_NARROW = str.maketrans("，；：（）！？～－．／＜＞’*", ",;:()!?~-./<>' ")
# Code, comments, examples in tags, a dialogue's lines, and text that a template leaves out of some requests.
_NOT_ALWAYS = lazy(
    r"(?ms)^[ \t]*+```.*?(?:^[ \t]*+```|\Z)|<example.*?(?:</example|\Z)|\{%-? *if\b.*?(?:endif *-?%\}|\Z)"
    r"|\{#[^#]*#\}|<!--.*?(?:-->|\Z)"
    r"|^[ \t*-]*+(?i:user|customer|human|agent|assistant|[QA]|用户|顾客|客户|客服|[问答])\**[:：][^\n]*"
)
# These have the form of a condition, and always hold.
_ALWAYS = lazy(
    r"(?i)\b(?:even (?:if|when|though)|no matter|regardless of|whatever)\b[^,;]*"
    r"|\b(?:under any circumstances?|in any (?:case|situation|form|way)|at (?:all times|any (?:time|point))"
    r"|for any reason|(?:when|while) (?:you )?(?:answer|reply|respond|writ|speak|talk|address)\w*"
    r"(?: (?:to |with )?(?:the |a )?(?:user|customer|question)s?)?(?= *[,;.:]|$))"
    r"|(?:即使|即便|就算|哪怕|无论|不论|不管)[^,;]*?(?=[,;也都]|$)|在?任何(?:时候|情况下?)|同时|始终|全程"
    r"|在?(?:[和与跟](?:用户|顾客|客户))?(?:回答|回复|称呼|写作|撰写|交流|沟通|对话|输出)"
    r"(?:用户|顾客|客户)?的?(?:问题)?(?:时|的时候)"
)
_CONDITION = lazy(
    r"(?i)\b(?:if|when(?:ever)?|while|until|before|after|once|in case|otherwise|usually|generally|normally"
    r"|by default|for example)\b|(?:^|[,;] *)(?:for|during|with|on)\b[^,;]*[,:]"
    r"|如果|假如|倘若|若(?!干)|一旦|要是|遇到|对于|针对|的话[,就]|情况下|场景|场合|否则|一般|通常|默认|"
    r"(?:^|[,;])如(?![实下])[^,;]*,"
    r"|(?:^|[,;])(?:当|涉及|用户|顾客|客户|输入)[^,;]*,"
    r"|(?<![及按准随临暂小实])时(?![间刻尚代效长期事])|之[前后]|[前后],"
)
_EXCEPTION = lazy(
    r"(?i)\b(?:unless|except(?:ions?)?|other than|anything but|apart from)\b|除非|除了|除外|例外"
    r"|除[^,;]{1,20}外"
)
_LAST_CONDITION = lazy(r"(?i), *(?:(?:but )?only |especially )?(?:if|when|until)\b[^,;]*$")
# Words before an instruction that don't change whom or what it is about.
_FILLER = lazy(
    r"(?i)\b(?:please|you|your|the|a|an|all|any|each|every|entire|whole|total|final|overall|in|it|and|but"
    r"|also"
    r"|so|just|always|absolutely|strictly|really|must|should|shall|will|is|are|be|to|do|try|remember|note"
    r"|that"
    r"|there|make sure|ensure|needs?|ha(?:ve|s)|assistant|agent|bot|text|important|rules?)\b|'re\b"
    r"|每[一]?[次条个]|所有|全部|整[个体]|全文|内容|千万|绝对?|一定|务必|必须|严格|坚决|一律|永远|尽量"
    r"|尽可能|切记|记住"
    r"|注意|另外|此外|而且|并且|但是|应该|需要|要求|客服(?:人员)?|助手|[对向跟](?:用户|顾客|客户)|简[洁短]"
    r"|[请你您的在中里也都均且并但要应需须总]|[\W_]"
)


class Instruction(NamedTuple):
    """A sentence. ``masked`` is as long as ``text``, with narrow punctuation and with quotations hidden.

    ``lead`` is the line that introduces its list. ``has_exception`` says that the next sentence begins one.
    """

    section: str
    text: str
    masked: str
    lead: str
    heading: str
    has_exception: bool

    def is_conditional(self, start: int) -> bool:
        """Whether what is said at this place holds for only some replies."""
        end = start + len(re.split("[,;]", self.masked[start:], maxsplit=1)[0])
        context = [self.masked[:end], *(_masked(each) + "," for each in (self.lead, self.heading))]
        return bool(
            self.has_exception
            or any(_CONDITION.search(each) or _EXCEPTION.search(each) for each in context)
            or _EXCEPTION.search(self.masked, end)
            or _LAST_CONDITION.search(self.masked, end)
        )

    def clause_before(self, start: int) -> str:
        return re.split(r"(?i)[,;(—]| - |\b(?:and|but)\b|[并而]?且|并|但是?", self.masked[:start])[-1]


def instructions(sections: Iterable[tuple[str, str]]) -> Iterator[Instruction]:
    """Examples and code are left out."""
    for name, body in sections:
        heading = lead = ""
        for line in () if EXAMPLES_TITLE.search(name) else _NOT_ALWAYS.sub("", body).splitlines():
            if line.lstrip().startswith("#"):
                heading, lead = line.strip("# \t")[:_MAX_SENTENCE], ""
                continue
            item = LIST_ITEM.match(line)
            parts = list(_sentences(line[item.end() if item else 0 :]))
            if not parts or EXAMPLE_LINE.match(line):
                lead = (
                    line
                    if line.rstrip().endswith((":", "："))
                    else ""
                    if EXAMPLES_TITLE.search(lead)
                    else lead
                )
                continue
            if EXAMPLES_TITLE.search(f"{heading} {lead}"):
                continue
            for (text, masked), (_, following) in zip(parts, [*parts[1:], ("", "")], strict=True):
                yield Instruction(name, text, masked, lead, heading, bool(_EXCEPTION.match(following)))
            if parts[-1][1].rstrip().endswith(":"):
                lead = parts[-1][0]
            elif not item:
                lead = ""


def _sentences(line: str) -> Iterator[tuple[str, str]]:
    hidden = QUOTATION.sub(lambda match: QUOTED * len(match[0]), line)
    # English puts a sentence's full stop inside the quotation marks.
    ends = {match.end() for match in re.finditer(r'[.!?]["”](?= [A-Z])', line)}
    hidden = "".join("\n" if at in ends else char for at, char in enumerate(hidden)) if ends else hidden
    end = 0
    for each in sentences(hidden):
        start = hidden.index(each, end)
        end = start + len(each)
        if len(each) <= _MAX_SENTENCE:
            yield line[start:end], _masked(line[start:end])


def _masked(text: str) -> str:
    hidden = QUOTATION.sub(lambda match: QUOTED * len(match[0]), simplified(text)).translate(_NARROW)
    return blanked(_ALWAYS, hidden)


def blanked(pattern: re.Pattern[str], text: str) -> str:
    """With spaces for each match, so that positions stay the same."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def is_about_reply(subject: str, prompt: str) -> bool:
    """Whether the words before an instruction name nothing, the reply, or what the prompt asks to write."""
    if PART.search(subject):
        return False
    if not (rest := " ".join(_FILLER.sub(" ", re.sub(f"(?i){REPLY}", " ", subject)).split())):
        return True
    return rest.casefold() in _asked_for(prompt)


@lru_cache(maxsize=2)
def _asked_for(prompt: str) -> str:
    """What it asks to write. Where it asks for many things, each is only a part of the reply."""
    found = re.finditer(rf"(?i)(?:{WRITE})([^,.，。\n]{{1,80}})", prompt)
    objects = [each[1] for each in islice(found, 3)]
    return "\n".join(objects).casefold() if len(objects) < 3 else ""
