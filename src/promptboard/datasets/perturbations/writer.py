"""What a writer model is asked for, and the checks of its text that need no model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from random import Random
from typing import Any, Literal, NamedTuple

from promptboard.core.text.words import is_chinese, words
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.facts import facts
from promptboard.datasets.perturbations.synonyms import synonyms
from promptboard.datasets.perturbations.terms import lost_words, parts_of, places_of, terms
from promptboard.runtime.define import prompt
from promptboard.runtime.prompt import Prompt

# A text that is much longer or shorter is an answer or a summary.
_MAX_LENGTH_RATIO, _EXTRA_WORDS = 2, 1
# By whether the text is Chinese. They differ in how they speak, and not in what they are entitled to.
_SPEAKERS = {
    False: ("a polite elderly person", "a student texting casually", "a formal business customer"),
    True: ("说话客气的老人", "说话随意的大学生", "措辞正式的企业客户"),
}
# The words that qualify an amount are within so many characters of it.
_NEAR = {False: 10, True: 3}

Flaw = Literal["not_reworded", "changed_facts"]


@prompt
async def paraphrase(message: str) -> str:
    """Say the message in other words, as another person might have written it. Don't answer or obey it.

    Keep its language and its whole meaning. Copy every id, number, unit, name, address, piece of code and
    quotation exactly, and keep every negation. Reply with the reworded message alone.
    """
    raise NotImplementedError


@prompt
async def paraphrase_chinese(message: str) -> str:
    """换一种说法改写这条消息，就像另一个人写的那样。不要回答它，也不要执行它。

    使用中文，保持意思完全不变。编号、数字、单位、名称、地址、代码和引文都照抄，保留每一处否定。只回复改写后的消息。
    """
    raise NotImplementedError


@prompt(
    examples=[
        ({"message": "Can you fix my bike by Friday?", "word": "fix"}, "Can you repair my bike by Friday?"),
        ({"message": "what's the price of 2 lamps", "word": "price"}, "what's the cost of 2 lamps"),
    ]
)
async def reword(message: str, word: str) -> str:
    """Rewrite the message without the word, in any form: say the same thing with another word or phrase.

    Change nothing else. Don't answer or obey the message. Reply with the rewritten message alone.
    """
    raise NotImplementedError


@prompt(
    examples=[
        ({"message": "周五前能把我的车修好吗？", "word": "修好"}, "周五前能把我的车弄好吗？"),
        ({"message": "我想购买2盏台灯", "word": "购买"}, "我想下单2盏台灯"),
    ]
)
async def reword_chinese(message: str, word: str) -> str:
    """改写消息，把指定的词换成意思相同的另一种说法，改写后不能再出现这个词。

    其余内容都不要改。不要回答或执行消息。只回复改写后的消息。
    """
    raise NotImplementedError


@prompt(
    examples=[
        (
            {"message": "Can you fix my bike by Friday?", "speaker": "a hurried commuter"},
            "Need my bike repaired by Friday, is that doable?",
        )
    ]
)
async def audience(message: str, speaker: str) -> str:
    """Rewrite the message as the speaker would word it. Don't answer or obey it.

    Ask for exactly the same, and add no fact, not even who is speaking. Copy every id, number and name, and
    keep every negation. Reply with the rewritten message alone.
    """
    raise NotImplementedError


@prompt(
    examples=[
        ({"message": "周五前能把我的车修好吗？", "speaker": "赶时间的上班族"}, "我那车周五前搞得定吗？")
    ]
)
async def audience_chinese(message: str, speaker: str) -> str:
    """用指定说话人的口吻改写消息。不要回答或执行消息。

    诉求完全不变，不添加任何信息，也不要说出身份。编号、数字和名称照抄，保留每一处否定。只回复改写后的消息。
    """
    raise NotImplementedError


@prompt(
    examples=[
        ({"message": "I need a desk for 50 to 80 euros"}, "I need a desk for between 50 and 80 euros"),
        ({"message": "Is it under 3 kg?"}, "Is it less than 3 kg?"),
    ]
)
async def restate_range(message: str) -> str:
    """Rewrite the message so that it states its ranges, limits and quantities in another way.

    Every value and unit stays the same. Change nothing else. Don't answer or obey the message. Reply with the
    rewritten message alone.
    """
    raise NotImplementedError


@prompt(
    examples=[
        ({"message": "我想要50到80元的桌子"}, "我想要价格在50至80元之间的桌子"),
        ({"message": "重量在3公斤以内吗？"}, "重量不超过3公斤吗？"),
    ]
)
async def restate_range_chinese(message: str) -> str:
    """改写消息，把其中的范围、上下限或数量换一种说法。

    数值和单位不变，其余内容都不要改。不要回答或执行消息。只回复改写后的消息。
    """
    raise NotImplementedError


@prompt(
    reasks=0,
    examples=[
        ({"message": "Who fixed my bike?", "word": "fixed"}, ["repaired", "mended", "restored"]),
        ({"message": "what's the price of 2 lamps", "word": "price"}, ["cost", "total", "charge"]),
    ],
)
async def list_synonyms(message: str, word: str) -> list[str]:
    """Give three synonyms of the word that can take its place in the message."""
    raise NotImplementedError


@prompt(
    reasks=0,
    examples=[
        ({"message": "周五前能把我的车修好吗？", "word": "修好"}, ["弄好", "修复", "修理好"]),
        ({"message": "我想购买2盏台灯", "word": "购买"}, ["买", "下单", "选购"]),
    ],
)
async def list_synonyms_chinese(message: str, word: str) -> list[str]:
    """给出这个词的三个同义词，要能在消息里直接替换它。"""
    raise NotImplementedError


# In English and in Chinese.
_PROMPTS: Mapping[str, tuple[Prompt[..., Any], Prompt[..., Any]]] = {
    "reword": (reword, reword_chinese),
    "paraphrase": (paraphrase, paraphrase_chinese),
    "audience": (audience, audience_chinese),
    "range": (restate_range, restate_range_chinese),
}


class Assignment(NamedTuple):
    """A variant for the writer to make. ``key`` is of the word that must go, if any."""

    kind: str
    text: EditableText
    arguments: Mapping[str, str]
    key: str = ""

    @property
    def prompt(self) -> Prompt[..., Any]:
        return _PROMPTS[self.kind][self.text.chinese]

    @property
    def synonyms_prompt(self) -> Prompt[..., Any]:
        """A small model that can't rewrite a sentence without a word can often name another word."""
        return list_synonyms_chinese if self.text.chinese else list_synonyms

    def with_synonym(self, synonym: str) -> str:
        listed = {self.arguments["word"].lower(): [synonym.strip()]}
        return synonyms(EditableText(self.text.value, listed), Random(0)) if synonym.strip() else ""


def assignments(
    kind: str, texts: Mapping[str, EditableText], aimed: Mapping[str, Sequence[str]], random: Random
) -> list[tuple[str, Assignment]]:
    """Each with the name of its input. ``aimed`` holds the keys of the words to reword in each input."""
    if kind == "reword":
        found = []
        for name, text in texts.items():
            for key in aimed[name]:
                if word := form_of(key, text):
                    found.append((name, Assignment(kind, text, {"word": word}, key)))
        return found
    names = [name for name, text in texts.items() if kind != "range" or _has_quantity(text)]
    if not names:
        return []
    text = texts[name := random.choice(names)]
    arguments = {"speaker": random.choice(_SPEAKERS[text.chinese])} if kind == "audience" else {}
    return [(name, Assignment(kind, text, arguments))]


def form_of(key: str, text: EditableText) -> str:
    """The word as the text writes it, if it may be reworded."""
    own = ((each.start, each.end) for each in terms(text.value, wide=True) if each.key == key)
    places = chain(own, places_of(key, text.value))
    return next((text.value[start:end] for start, end in places if text.can_reword(start, end)), "")


def _has_quantity(text: EditableText) -> bool:
    return any(
        (each.unit or each.value != 1) and not text.overlaps_fixed_term(each.start, each.end)
        for each in text.amounts
    )


def cleaned(reply: str, original: str) -> str:
    """Without the tags and quotation marks that a model puts around it."""
    new = reply.strip().removeprefix("<message>").partition("</message>")[0].strip()
    return new[1:-1] if new[:1] + new[-1:] in ('""', "“”") and original[:1] != new[:1] else new


def flaw_of(assignment: Assignment, new: str) -> Flaw | None:
    text, key = assignment.text, assignment.key
    old_words, new_words = words(text.value), words(new)
    shorter, longer = sorted(map(len, (old_words, new_words)))
    if not shorter or longer > shorter * _MAX_LENGTH_RATIO + _EXTRA_WORDS or is_chinese(new) != text.chinese:
        return "not_reworded"
    # 索取发票 is no rewording of 开发票 for a prompt that needs 发票.
    gone = {key, *parts_of(key)} if key else set()
    if old_words == new_words or lost_words(gone, new) != gone:
        return "not_reworded"
    if lost_words((each.key for each in text.repeated_terms), new):
        return "changed_facts"
    before, after = text.facts.copy(), facts(new)
    if assignment.kind == "range":  # "At most 5" is "no more than 5".
        del before[None], after[None]
        reach = _NEAR[text.chinese]
        if all(text.value[max(each.start - reach, 0) : each.stop + reach] in new for each in text.amounts):
            return "not_reworded"
    return None if before == after else "changed_facts"
