"""Kinds that change how a text is typed: typos, letter case, punctuation and width."""

from __future__ import annotations

import re
from random import Random

from promptboard.datasets.perturbations.editing import Edit, EditableText

_WORDS_PER_TYPO = 8
# What a pinyin keyboard offers in the place of a common word.
_HOMOPHONES = dict(
    pair.split(">")
    for pair in """的>得 在>再 再>在 那里>那理 哪里>哪理 已经>以经 什么>什末 怎么>怎末 可以>可已 知道>知到
    告诉>告速 帮我>邦我 推荐>推见 电话>电化 地址>地止 时间>时见 价格>价各 多少>多绍 附近>付近 周边>周编
    需要>须要 订单>定单 预订>预定 账户>帐户 登录>登陆 密码>密马 退款>退宽 快递>快第 发货>发或 收到>受到
    问题>问提 觉得>觉的 应该>因该 因为>应为 还是>还事 但是>但事 现在>现再 谢谢>谢写 请问>请文 希望>西望
    评分>平分 景点>景电 地方>地放 消费>消废 服务>服物 查询>查寻 支付>支负 商品>商平 安排>按排 打算>打蒜
    手机>手鸡 联系>连系 朋友>朋有 东西>东希 喜欢>喜换 出租车>出组车""".split()  # noqa: SIM905
)
_HOMOPHONE = re.compile("|".join(sorted(_HOMOPHONES, key=len, reverse=True)))
_NARROW = dict(zip("，。！？：；（）、", ",.!?:;(),", strict=True))
_FULL_WIDTH_OFFSET = 0xFEE0


def typos(text: EditableText, random: Random) -> str:
    """Names and short words are skipped, as a typo easily turns them into other names and words."""
    edits: list[Edit] = [(*each.span(), _HOMOPHONES[each[0]]) for each in text.find(_HOMOPHONE)]
    for word in text.find(r"(?<![A-Za-z'’])[a-z]{5,30}(?![A-Za-z'’])"):
        at = random.randrange(word.start() + 1, word.end() - 2)
        one, other = text.value[at], text.value[at + 1]
        swapped = [other + one] if one != other else []
        edits.append((at, at + 2, random.choice([*swapped, other, one + one + other])))
    return text.apply(random.sample(edits, min(len(edits), 1 + len(edits) // _WORDS_PER_TYPO)))


def letter_case(text: EditableText, random: Random) -> str:
    """An abbreviation in English stays (US is not us), and so does a unit's symbol (mW is not MW)."""
    words = [
        word
        for word in re.finditer("[A-Za-z]+", text.value)
        if not text.overlaps_literal(*word.span())
        and not re.fullmatch(r"\d [kmMGT][A-Za-z]{0,2}", text.value[max(word.start() - 2, 0) : word.end()])
        and (text.chinese or len(word[0]) == 1 or not word[0].isupper() or text.value.isupper())
    ]
    forms = [
        text.apply((*word.span(), change(word[0])) for word in words) for change in (str.lower, str.upper)
    ]
    return random.choice([form for form in forms if form != text.value] or [text.value])


def punctuation(text: EditableText, random: Random) -> str:
    """Remove the commas and the final mark, or repeat the final mark, or add one if there is none."""
    if not (last := text.find(r"[.?!。？！](?=\s{0,9}\Z)")):
        end = len(text.value.rstrip())
        if not text.value[end - 1 : end].isalnum():
            return text.value
        return text.apply([(end, end, "。" if text.chinese else random.choice([".", "..."]))])
    commas: list[Edit] = [(*each.span(), " ") for each in text.find(r"(?<!\d)(?:, |，)|(?:, |，)(?!\d)")]
    mark = last[0]
    doubled = [(*mark.span(), mark[0] * (3 if mark[0] in ".。" else 2))]
    return text.apply(random.choice([[*commas, (*mark.span(), "")], doubled]))


def width(text: EditableText, random: Random) -> str:
    """Chinese gets half-width marks. Other text gets full-width marks, and one word in full-width letters."""
    if marks := text.find(rf"(?<!\d)[{''.join(_NARROW)}]|[{''.join(_NARROW)}](?!\d)"):
        return text.apply((*each.span(), _NARROW[each[0]]) for each in marks)
    words = text.find(r"(?<![A-Za-z'’])[A-Za-z]{3,}(?![A-Za-z'’])")
    chosen = [*text.find(r"[,?!:;()]"), *random.sample(words, min(len(words), 1))]
    return text.apply(
        (*each.span(), "".join(chr(ord(letter) + _FULL_WIDTH_OFFSET) for letter in each[0]))
        for each in chosen
    )
