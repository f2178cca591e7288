"""What the rules can find, and how each finding is worded."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "zh"]
Result = Literal["right", "wrong", "missing", "unsure"]
Kind = Literal["arithmetic", "equation", "reasoning", "answer", "gap"]

# No reason holds a number, so none can give an answer away.
FINDINGS: dict[str, tuple[Result, Kind | None, str, str]] = {
    "right": ("right", None, "The calculations check out and the answer is right.", "计算无误，答案正确。"),
    "proved": ("right", None, "The proof has every step that it needs.", "证明的步骤完整。"),
    "arithmetic": ("wrong", "arithmetic", "The two sides are not equal.", "这一步两边不相等。"),
    "equation": (
        "wrong",
        "equation",
        "This doesn't follow from what comes before it.",
        "这一步不能由前面的式子得到。",
    ),
    "answer": ("wrong", "answer", "The final answer is not right.", "最后的答案不正确。"),
    "reasoning": ("wrong", "reasoning", "The reasoning in this step doesn't hold.", "这一步的推理不成立。"),
    "criterion": (
        "wrong",
        "reasoning",
        "This test of congruence doesn't fit the facts you listed.",
        "所用的全等判定与列出的条件不符。",
    ),
    "circular": (
        "wrong",
        "reasoning",
        "This uses the very thing that is to be proved.",
        "这里把要证明的结论当成了条件。",
    ),
    "unfinished": ("missing", "gap", "The solution stops before it reaches the answer.", "解答还没有写完。"),
    "roots": ("missing", "gap", "There is more to the answer than this.", "答案不完整，还有遗漏。"),
    "no working": ("missing", "gap", "Show the steps that lead to this.", "请写出得到这个结果的步骤。"),
    "premise": (
        "missing",
        "gap",
        "Something that this step needs hasn't been shown.",
        "这一步所需的条件还不完整。",
    ),
    "no criterion": ("missing", "gap", "Say why the triangles are congruent.", "请写出三角形全等的依据。"),
    "unread": (
        "unsure",
        None,
        "I can't tell: there is a step that I couldn't check.",
        "无法判断：有的步骤无法核对。",
    ),
    "no answer": (
        "unsure",
        None,
        "I can't tell whether your final answer is the one asked for.",
        "无法判断最后的答案是否符合要求。",
    ),
    "unsupported": (
        "unsure",
        None,
        "I can't tell how your steps lead to your answer.",
        "无法判断这些步骤是怎样得到答案的。",
    ),
    "no reference": (
        "unsure",
        None,
        "I found no slip, but have no solution to compare yours with.",
        "没有发现计算错误，但没有参考答案可以对照。",
    ),
    "other route": (
        "unsure",
        None,
        "I can't tell: your reasoning differs from the teacher's.",
        "无法判断：你的思路与参考解答不同。",
    ),
    "disputed": (
        "unsure",
        None,
        "The answer matches, but I can't tell whether the reasoning holds.",
        "答案一致，但无法判断推理是否成立。",
    ),
}


@dataclass(frozen=True)
class Finding:
    name: str
    step: int | None = None

    @property
    def result(self) -> Result:
        return FINDINGS[self.name][0]

    @property
    def kind(self) -> Kind | None:
        return FINDINGS[self.name][1]

    def reason(self, language: Language) -> str:
        _, _, english, chinese = FINDINGS[self.name]
        return chinese if language == "zh" else english
