"""Signs of examples in a prompt, for rules that must not say that there are none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from promptboard.core.text.regexes import lazy
from promptboard.core.tokens import estimate_tokens
from promptboard.evals.diagnosis.instructions import LIST_ITEM

_ASKER = "input|q|question|user|customer|human|输入|问|问题|用户|顾客|客户"
_ANSWERER = "output|a|answer|assistant|agent|bot|ai|输出|答|回答|客服|助手"
# The label of one side of an exchange.
TURN = lazy(rf"(?im)^[\W_]{{0,8}}(?:{_ASKER}|{_ANSWERER})\d*\**[:：]")
# Of any length, and over several lines.
PASSAGE = lazy(
    r'"""(?s:.*?)(?:"""|\Z)|(?<![A-Za-z\d])"[^"]+"|“[^“”]+”|「[^「」]+」'
    r"|(?<![A-Za-z])['‘][^'‘’\n]+['’](?![A-Za-z])"
)
# A shorter quotation is a label or a term. A shorter list is too common to be a sign.
_SAMPLE_TOKENS, _MIN_ITEMS = 5, 3
# A shorter line with no punctuation may be an example with no marks.
_FRAGMENT = 40

# After these, examples run on in the text or come from a variable.
_UNCOUNTABLE = lazy(
    r"(?im)\b(?:for (?:example|instance)|e\.g\b|such as"
    r"|like (?:th(?:is|ese)|so)\b|like:? ?[\"“'‘]|samples?\b)"
    r"|\b(?:these|following|below|some|few|three) examples|\bexamples (?:below|above|are|include|of)\b"
    r"|例如|比如|譬如|诸如|比方|如[:：]? ?[“「\"]|[（(，]如(?![果实下有需])|示范|范文|样本|仿照"
    r"|\{[{%][^{}]{0,80}(?:example|shot|示例|例子)"
    r"|(?:examples?|[示样范]例|例子|举例)\**[:：](?:[^\n,，;；、/|]{1,200}[,，;；、/|]){2}"
)
# Each match may be an example.
_MARKS = [
    lazy(r"->|→|=>|⇒|➡|(?<=\w) ?= ?(?=\w)|(?<=\S)\t(?=\S)"),
    lazy(r"(?m)^[ \t]*+>"),
    lazy(r"(?m)^[ \t]*+\{(?![{%#]).*\}"),
    lazy(r"(?ms)^[ \t]*+```.*?(?:```|\Z)"),
    lazy(rf"(?im)^[\W_]{{0,8}}(?:{_ASKER})\d*\**[:：].*\s++[\W_]{{0,8}}(?:{_ANSWERER})\d*\**[:：]"),
    # Two quotations with a verb between them.
    lazy(r"\w[\"”」'’](?! ?(?:or|and|[或和与]))[^\"“”「」'\n,，、.。]{1,16}[\"“「'‘]\w"),
]
_LABEL = lazy(
    r"(?m)(?:^|(?<=[.?!。？！]))[ *#-]*+(?:\d+[.、)] ?)?([^\n:：.。]{1,24}[:：]|[【\[<]\w{1,20}[】\]>])"
)
_LEAD = lazy(r"(?i)[:：]\W*$|^#|\b(?:these|following|below|this (?:style|way))\b|下面|以下|如下|下列|参考")
_PAIR = lazy(r"\S ?\| ?\S|\w (?:[-–—]|becomes|means) \w|——")
_LEAD_OF_RULES = lazy(
    r"(?i)\b(?:rule|step|requirement|constraint|guideline|instruction|field|must|should|role|skill"
    r"|task|goal|workflow)s?\b|规则|要求|步骤|注意|约束|限制|字段|角色|技能|任务|目标|流程"
)


def possible_examples(text: str) -> float:
    """The most examples that it may hold, going by any one sign."""
    if _UNCOUNTABLE.search(text):
        return float("inf")
    labels = Counter(re.sub(r"[\d一二三四五]", "", each) for each in _LABEL.findall(text))
    samples = sum(estimate_tokens(each[1:-1]) >= _SAMPLE_TOKENS for each in PASSAGE.findall(text))
    return max(
        *(len(mark.findall(text)) for mark in _MARKS),
        max((count for count in labels.values() if count > 1), default=0),
        max((size for size in _list_sizes(text) if size >= _MIN_ITEMS), default=0),
        # An example may quote both its input and its output.
        samples / 2,
    )


def _list_sizes(text: str) -> Iterator[int]:
    """Of the lists with a lead-in that doesn't call them rules, and of the lines that may hold a pair."""
    size, is_open, pairs = 0, False, 0
    for line in filter(None, map(str.strip, text.splitlines())):
        is_item, is_lead = LIST_ITEM.match(line), _LEAD.search(line[:200]) or line[-1] in ":："
        is_fragment = len(line) < _FRAGMENT and not (is_item or is_lead or re.search("[.!?:。！？：]", line))
        pairs += bool(is_fragment or _PAIR.search(line) or (is_item and re.search(r"\w[:：] ?\w", line)))
        if is_lead and not is_item:
            size, is_open = 0, not _LEAD_OF_RULES.search(line[-40:])
        elif is_open and not TURN.match(line):
            size += 1
            yield size
    yield pairs
