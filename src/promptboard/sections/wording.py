"""Every word that promptboard adds to a prompt."""

from __future__ import annotations

import re
from dataclasses import dataclass

from promptboard.sections.tokens import HAN


@dataclass(frozen=True)
class Wording:
    inputs: str
    output: str
    json: str
    choice: str
    boolean: str
    integer: str
    number: str
    text: str
    again: str


ENGLISH = Wording(
    inputs="Inputs",
    output="Output",
    json="Reply with JSON only:\n{}",
    choice="Reply with only one of: {}",
    boolean="Reply with only true or false.",
    integer="Reply with only a whole number.",
    number="Reply with only a number.",
    text="Reply with only the text.",
    again="That reply is not valid: {}\nReply again, corrected.",
)
CHINESE = Wording(
    inputs="输入",
    output="输出",
    json="只回复 JSON：\n{}",
    choice="只回复以下之一：{}",
    boolean="只回复 true 或 false。",
    integer="只回复一个整数。",
    number="只回复一个数字。",
    text="只回复正文。",
    again="回复无效：{}\n请改正后重新回复。",
)

# The headings that join a generated section, by the name that they would otherwise have.
GENERATED = {"inputs": "inputs", "output": "output", "examples": "examples"}
GENERATED |= {"输入": "inputs", "输出": "output", "示例": "examples"}


def wording_for(text: str) -> Wording:
    """Chinese when the text has more Chinese characters than English words."""
    text = re.sub(r"\{[{%][^{}]*[%}]\}", "", text)
    return CHINESE if len(re.findall(f"[{HAN}]", text)) > len(re.findall("[A-Za-z]+", text)) else ENGLISH
