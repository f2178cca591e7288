"""The fallback for tone where no classifier can be had: a count of words. Don't add words to it."""

from __future__ import annotations

import re
from functools import cache

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.clauses import stem, stems

_WORDS = {
    1: """good great excellent amazing wonderful fantastic awesome superb perfect best better love lovely
    enjoy enjoyable happy glad delighted delightful pleased pleasant pleasure beautiful brilliant comfortable
    convenient easy effortless reliable helpful friendly impressive outstanding recommend satisfied excited
    thrilled favourite favorite fun fresh delicious elegant smooth success successful congratulations
    grateful nice stunning incredible gorgeous proud joy charming
    很好 真好 美好 良好 最好 更好 好用 好吃 好看 好评 不错 很棒 真棒 太棒 超棒 优秀 出色 完美 精彩 喜欢 喜爱
    热爱 满意 开心
    高兴 快乐 愉快 幸福 惊喜 舒适 舒服 方便 便捷 轻松 可靠 放心 贴心 推荐 值得 漂亮 美味 优质
    精致 成功 恭喜 享受 流畅 划算 温暖 太好 非常好""",
    -1: """bad worse worst terrible awful horrible poor hate dislike disappointed angry annoyed sad unhappy
    upset frustrated useless broken faulty defective ugly slow rude dirty painful boring waste failure
    unreliable uncomfortable unacceptable unfortunately regret dreadful disgusting overpriced mediocre
    confusing difficult dangerous disaster nightmare scam miserable flimsy
    糟糕 很差 太差 真差 极差 最差 非常差 差劲 差评 失望 讨厌 生气 愤怒 难过 伤心 痛苦 难用 难吃 难看
    难受 垃圾 后悔 遗憾 麻烦 故障 损坏 失败 浪费 无聊 恶心 恶劣 劣质 粗糙 卡顿 太慢 很慢 太贵
    危险 可怕 欺骗 敷衍""",
}
# Polite phrases, which don't show the tone.
_COURTESY = re.compile(
    r"\b(?:good (?:morning|afternoon|evening)|best (?:regards|wishes))\b|不好意思|麻烦[您你]", re.I
)
# The lead that one side needs, as a share of all the words that have a tone.
_MIN_LEAD = 0.25


def tone_by_words(text: str) -> tuple[str, str]:
    """The tone, and the words that show it."""
    found = _sentiment_words(text)
    lead = sum(sign for _, sign in found) / max(len(found), 1)
    tone = "positive" if lead > _MIN_LEAD else "negative" if lead < -_MIN_LEAD else "neutral"
    return tone, comma_list(list(dict.fromkeys(word for word, _ in found))[:8]) or tr("no word has a tone")


@cache
def _lexicon() -> dict[str, int]:
    return {stem(word): sign for sign, words in _WORDS.items() for word in words.split()}


def _sentiment_words(text: str) -> list[tuple[str, int]]:
    text = _COURTESY.sub("", text)
    tokens, found, index = stems(text), [], 0
    while index < len(tokens):
        for size in (3, 2, 1):
            run = tokens[index : index + size]
            key = "".join(each.text for each in run)
            # Alone, 好 is in too many words, such as 你好, to count unless it is negated.
            if sign := _lexicon().get(key, int(key == "好" and run[0].negated)):
                word = text[run[0].start : run[-1].end]
                found.append((tr("not {word}", word=word), -sign) if run[0].negated else (word, sign))
                break
        index += size
    return found
