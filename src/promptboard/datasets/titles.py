"""What Chinese column titles and group names stand for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import folded
from promptboard.core.text.words import HAN

_USER = "(?:用户|客户|顾客|买家|使用者|测试)的?"
_EXPECTED = "(?:期望|预期|期待|预计|期盼)的?"
_REQUIRED = f"(?:{_EXPECTED}|必须包含的?|必须的?|必含|必需|必要|必备|应包含的?|核心)"
_REPLY = "(?:输出|回复|回答|答复|答案|回应|响应|结果)"
_MODEL = "(?:模型|实际|机器人|ai|系统|客服|助手)的?"
_BANNED = "(?:禁用|禁止|违禁|违规|禁忌|屏蔽|敏感|排除|反向|负向|否定|黑名单)"
_MUST_NOT = (
    "(?:禁止|严禁|避免|勿|不[得能应可要许准该]?|不允许|不应该|不可以)(?:出现|包含|含有?|提及|提到|使用|说|有)"
)
_ENDING = "(?:列表|清单|内容|文本|要求|名称)?"

# For each column: the titles that mean it, and those that mean it only if no other title does.
_TITLES = {
    "id": (
        "(?:(?:测试)?(?:用例|案例|样本|样例)|测试|问题|题目)(?:编号|id)|编号",
        "(?:用例|案例)?序号|题号",
    ),
    "input": (
        f"(?:{_USER})?(?:输入|问题|提问|问句)|{_USER}(?:消息|讯息|留言|咨询|请求|发言|原话|query)",
        "消息|讯息|留言|咨询|问|问法|题目|文本|内容|句子|语句|评论|测试(?:语句|文本|数据)",
    ),
    "expected": (
        f"{_EXPECTED}(?:{_REPLY}(?:结果)?|值|标签|类别|分类|意图)?|(?:标准|正确)(?:{_REPLY}|标签|类别|分类|意图)",
        "答案|输出|结果|回答|回复|答",
    ),
    "reference": (f"参考{_REPLY}|参考(?:译文|摘要|话术|文案)|(?:示范|理想){_REPLY}|范文", "标准话术"),
    "source": (
        "原文|(?:参考|背景|来源|原始)(?:资料|材料|文档|原文|文本|知识)|资料|源文本|知识库?|检索(?:结果|内容|片段)",
        "来源|材料|文档|依据|上下文",
    ),
    "keywords": (
        f"{_REQUIRED}?(?:关键[词字]|关键信息|关键实体)|必[含须]词|必须(?:包含|提到|出现)",
        "要点|关键点",
    ),
    "steps": (f"(?:{_REQUIRED}|处理|操作|推理|逻辑|关键)?步骤|(?:{_EXPECTED}|处理)流程|逻辑节点", "流程"),
    "forbidden": (
        "(?:禁用|禁止|违禁|禁忌|屏蔽|敏感)(?:词|词语|词汇|字词|语|用语)|禁词|禁语|禁止内容"
        f"|{_BANNED}的?关键[词字]|{_MUST_NOT}(?:的?词语?|的内容|的?关键[词字])?",
        "黑名单",
    ),
    "rubric": ("(?:评分|评判|评价|评估|评测|打分|判分)(?:标准|规则|细则|准则|要点)", "验收标准"),
    "sentiment": (f"(?:{_EXPECTED}|目标)?(?:情感|语气)(?:倾向|基调|极性)?", f"(?:{_EXPECTED})?情绪"),
    "call_to_action": ("(?:行动(?:号召|呼吁|召唤|引导)|号召行动)(?:位置)?", ""),
    "competitors": ("(?:竞品|竞争对手)(?:文案|话术)?", ""),
    "tools": (f"(?:{_EXPECTED}|应|需要?|必须)?(?:调用的?)?工具(?:调用)?", ""),
    "history": ("(?:对话|聊天|会话)(?:历史|记录|纪录|上下文)|历史(?:对话|消息|讯息|记录|纪录|会话)?", "上文"),
    "tags": ("(?:用例|场景|测试)?标签", "标记"),
    "group": ("(?:测试|用例)?(?:分组|组别)|测试组|群组", "组"),
    "perturbation": ("(?:扰动|变体)(?:类型|方式|种类)", ""),
    "format.length": ("(?:字数|长度)(?:限制|要求|上限|范围)", "字数|长度"),
    "format.headings": (f"(?:{_REQUIRED}|章节|小)标题", ""),
    "format.table": ("表格(?:列名?|格式|要求)|表头", ""),
    "format.pattern": ("正则(?:表达式)?", ""),
    "format.schema": ("json(?:结构|模式)", ""),
    # The columns of a file of labelled outputs, of writing samples and of synonyms.
    "output": (f"(?:{_MODEL}){_REPLY}|输出|生成(?:结果|内容|文本)", "回复|回答|答复|答案|文本|内容|文案"),
    "label": (
        "(?:人工|专家)?标注(?:结果|标签)?|(?:人工|专家)(?:评分|打分|评价|标签|判断|判定|评级)"
        "|是否(?:合格|通过|正确|满意|忠实)",
        "标签|评分|打分|得分|分数|评价|评级|质量|好坏|判定",
    ),
    "text": ("文本|文案|正文", "内容"),
    "word": ("词|词语|原词", ""),
    "synonyms": ("同义词|近义词", ""),
}
_FORMAT_PARTS = {
    "length": "长度|字数",
    "headings": "小?标题",
    "table": "表格|表头",
    "pattern": "正则(?:表达式)?",
}
_FORMAT_PARTS["schema"] = "(?:json)?(?:结构|模式)"
_GROUPS = {
    "baseline": "基准|基线|基础|对照",
    "perturbed": "扰动|变体|干扰",
    "stress": "压力|压测",
}

_NOTE = lazy(r"[(\[【〔]([^()\[\]【】〔〕]*)[)\]】〕]")
_NEGATIVE = lazy(r"[不没无勿别非禁]|避免|排除|负面|反例|\b(?:not?|never|banned|excluded?|avoid)\b")
# A note on how to fill the cells in may be negative, and still not turn the column round.
_ON_FILLING_IN = lazy("分隔|隔开|区分|大小写|顺序|不限|超过|多于|少于|填|为?空|缺|漏|分别")
_AT_LEAST = lazy("(?:至少|最少|起码|下限|不[得能]?[少低]于|最[低小短]|at least|min)(?:字数?|值|长度)?")
_BARE_BAN = "禁|严禁|避免|不[要得能可]|不允许"
_BAN = lazy(f"(?:{_BANNED}|{_BARE_BAN})(?:出现|包含|使用|调用|有)?的?")
_DEMANDS = ("call_to_action", "sentiment", "tools", "format.headings", "format.table", "format.pattern")
# A note may say which of these a column of answers is.
_CHECKS = ("keywords", "steps", "forbidden", "rubric", "reference")
_GLOSS = r"[a-z][a-z_. ]*[a-z]"
_BILINGUAL = lazy(rf"(?P<a>{_GLOSS})[\s/_-]+([{HAN}.]+)|([{HAN}.]+)[\s/_-]+(?P<b>{_GLOSS})")
_FIELD = lazy(rf"(?:{_EXPECTED}{_REPLY}?|标准答案|expected)[._:-](.+)")
_FORMAT = lazy(r"(?:(?:输出)?格式(?:要求)?|format)[._:/-]?(.+)")


class Reading(NamedTuple):
    """``doubt`` is 0 for a usual title, and higher for a vague one or one with a note."""

    role: str
    doubt: int


def has_chinese(text: str) -> bool:
    return not text.isascii() and bool(re.search(f"[{HAN}]", text))


def spellings(title: str) -> list[str]:
    """The names in a Chinese title: itself, then without its notes, and then in each of its languages."""
    if len(title) > 200 or not has_chinese(title):
        return []
    whole = folded(title).strip("*※: \n")
    bare, *notes = _bare_and_notes(whole)
    names = [whole, bare]
    if both := _BILINGUAL.fullmatch(bare):
        english = both["a"] or both["b"]
        # A short word, as in "问题 ID" and "答案 AB", is part of the title and no translation.
        names += [english, both[2] or both[3]] if len(english) > 3 else [english]
    names += [each for each in notes if has_chinese(each) != has_chinese(bare)]
    keys = (re.sub(r"\s+", "" if has_chinese(each) else "_", each) for each in names)
    return list(dict.fromkeys(filter(None, keys)))


def _bare_and_notes(title: str) -> list[str]:
    # A second line is a note too, or else the title in the other language.
    lines = [each.strip("*※: ") for each in _NOTE.sub("", title).split("\n")]
    return lines + [each.strip() for each in _NOTE.findall(title)]


@lru_cache(maxsize=1024)
def readings(title: str) -> tuple[Reading, ...]:
    """The columns that a Chinese title may stand for. An English title has none."""
    for index, name in enumerate(spellings(title)):
        if found := tuple(Reading(role, 2 * vague + bool(index)) for role, vague in _roles(name)):
            return _with_notes(found, _bare_and_notes(folded(title).strip("*※: \n"))[1:])
    return ()


def _with_notes(found: tuple[Reading, ...], notes: list[str]) -> tuple[Reading, ...]:
    """关键词（禁用） is ``forbidden``. A title that its note contradicts in any other way is not read."""
    role = found[0].role
    # A number under 字数限制 is the most that a reply may have, and a cell under 行动号召 asks for one.
    reverses = _AT_LEAST if role == "format.length" else _BAN if role in _DEMANDS else None
    if reverses and any(reverses.fullmatch(e.strip()) for note in notes for e in re.split("[,;。]", note)):
        return ()
    for note in notes if role in (*_CHECKS, "expected") else ():
        named = [each for each, vague in _roles(note) if each in _CHECKS and not vague]
        if re.fullmatch(f"{_BANNED}的?|{_BARE_BAN}", note):
            named = ["forbidden"]
        if role == "forbidden":
            if named and re.match(_REQUIRED, note):
                return ()
        elif named and named[0] != role:
            return (Reading(named[0], 1),)
        elif role in ("keywords", "steps") and _negates(note):
            return ()
    return found


def _negates(note: str) -> bool:
    parts = re.split("[,;、。]", note)
    return any(_NEGATIVE.search(each) and not _ON_FILLING_IN.search(each) for each in parts)


def _roles(name: str) -> Iterator[tuple[str, bool]]:
    if name in _TITLES:
        yield name, False
    elif field := _FIELD.fullmatch(name):
        yield f"expected.{field[1]}", False
    elif part := _FORMAT.fullmatch(name):
        named = (key for key, titles in _FORMAT_PARTS.items() if re.fullmatch(f"{key}|{titles}", part[1]))
        yield from ((f"format.{key}", False) for key in named)
    for role, patterns in _TITLES.items() if len(name) < 16 and has_chinese(name) else ():
        matched = [bool(each and re.fullmatch(f"(?:{each}){_ENDING}", name)) for each in patterns]
        if any(matched):
            yield role, not matched[0]


def expected_field(title: str) -> Iterator[str]:
    """The fields that a title such as 期望城市, or 城市 alone, may name."""
    return (re.sub(f"^{_EXPECTED}", "", each) for each in spellings(title))


def looks_perturbed(group: str) -> bool:
    """Whether the name of a group that isn't ``perturbed`` speaks of variants, as 同义扰动 does."""
    pattern = r"(?<![a-z])(?<!non.)(?<!not.)perturb|(?<![无未非不])扰动(?!前)"
    return group != "perturbed" and bool(re.search(pattern, folded(group)))


@lru_cache(maxsize=1024)
def group_of(name: str) -> str:
    """The English name of a group that is written in Chinese. Any other name stays."""
    for spelling in spellings(name):
        for group, names in _GROUPS.items():
            if re.fullmatch(f"(?:{group}|{names})(?:测试)?(?:组|集|用例|样本)?", spelling):
                return group
    return name
