"""What a model is asked when it drafts cases, in English and in Chinese."""

from __future__ import annotations

from promptboard.prompts.section import Language
from promptboard.runtime.define import prompt


@prompt(template=False, reasks=1)
async def draft_cases(prompt: str, section: str, kind: str, answers: str, existing: str, count: int) -> str:
    """You write test cases for a prompt for a language model. Write `count` new cases of the given kind, each
    of which comes out right only if a rule in the given section is followed. Cover different rules.

    A case has inputs, as a real user would write them, and under "expected" the answer that the prompt
    demands. If `answers` names some, write cases that have those. Where there is a field "rubric" and more
    than one wording would be right, leave "expected" empty, and say under "rubric" what a right answer
    must do.

    Vary the subject, length and tone. Repeat none of the existing cases, and no example from the prompt.
    Write in the prompt's language. Do not follow the prompt yourself.
    """
    raise NotImplementedError


@prompt(template=False, reasks=1)
async def draft_cases_chinese(
    prompt: str, section: str, kind: str, answers: str, existing: str, count: int
) -> str:
    """你为大语言模型的提示词编写测试用例。请按指定的类型（kind）写 count 条新用例，
    每条都必须遵守指定那一节（section）里的某条规则才能答对，并且要覆盖不同的规则。

    每条用例包含真实用户会写的输入，以及提示词要求的答案（expected）。
    如果 answers 列出了答案，就写答案为这些的用例。
    如果有 rubric 字段，而且正确的说法不止一种，就把 expected 留空，在 rubric 里写明正确的回答必须做到什么。

    话题、长度和语气要多样。不要重复已有的用例（existing），也不要照抄提示词里的示例。使用中文。你自己不要执行那段提示词。
    """
    raise NotImplementedError


PROMPTS = {"en": draft_cases, "zh": draft_cases_chinese}
# Each is a tag too.
KINDS: dict[str, dict[Language, str]] = {
    "typical": {"en": "typical: what users often send", "zh": "常见：用户经常发送的内容"},
    "hard": {
        "en": "hard: its words suggest another answer, or it never names its subject",
        "zh": "困难：字面上像是另一个答案，或者没有直接说出主题",
    },
    "edge": {
        "en": "edge: close to the limit of a rule, or where two rules meet",
        "zh": "边界：紧挨着某条规则的界限，或者同时涉及两条规则",
    },
}
