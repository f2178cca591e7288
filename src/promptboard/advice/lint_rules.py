"""The wording that lint looks for, in English and Chinese."""

from __future__ import annotations

import re

from promptboard.core.i18n import marked


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE | re.ASCII)


ROLE = _any(
    r"^(?:you are|you['’]re) (?:an?|the|our|my|(?-i:[A-Z]\w+,?)) ",
    r"^(?:act as|your role is)\b",
    r"^[你您]是(?!否)|扮演|你的角色是|^作为一[名位个]",
)
LIMIT = _any(
    r"\b(?:only|never|not|cannot|outside|beyond|scope|decline|refuse|avoid|escalate|limited to|unless)\b",
    r"n['’]t\b|只|仅|不[要得能可准许做予]|禁止|严禁|切勿|请勿|绝不|拒绝|范围|超出|避免|转人工",
)
VAGUE = _any(
    # A verb with a long object, or with a clause after it, is probably explained there.
    r"^(?:please )?(?:handle|process|deal with|manage|improve|optimi[sz]e|enhance|polish|analy[sz]e"
    r"|look (?:at|into)|take care of|work on)(?: (?!by\b|in\b|for\b|to\b|within\b)[\w'’]+){0,4}[.!]?$",
    r"\b(?:appropriately|as appropriate|do your best|make it (?:better|good|nice)|as you see fit)\b",
    r"^请?(?:帮我|帮忙)?(?:处理|优化|改进|完善|分析|润色|看看)[^，：,:]{0,9}$",
    r"酌情|看着办|(?:适当|妥善|合理)地?(?:处理|优化|调整|回复)|(?:处理|优化|弄|搞)一下",
)
CONSTRAINT = _any(
    r"\b(?:must|never|always|do not|don['’]t|at most|no more than|at least|make sure)\b",
    r"必须|务必|不得|不要|禁止|严禁|切勿|不超过|至少|一定要",
)
LIST_ITEM = re.compile(r"\s*+(?:[-*+•] |\d+[.)] |\d+[、）]|[|>])")
# Each kind of mark is counted apart, as one example may have several.
EXAMPLE_MARKS = [
    _any(
        r"^[\W_]{0,8}(?:(?:good |bad )?example|示例|例子|样例|例) ?[\d一二三四五]*"
        r"\**(?:[:：]|(?<=[\d一二三四五])$)"
    ),
    _any(r"<example\b"),
    _any(r"^[\W_]{0,8}(?:input|q|question|user|customer|输入|问|问题|用户)\**[:：][ *]*+(?!\{\{)\S"),
    _any(r"^[^\n]*?\S ?(?:->|→|=>) ?\S"),
]
COUNTER_EXAMPLE = _any(
    r"counter.?example|\b(?:bad|wrong|negative|incorrect)[ _-](?:example|answer|reply|output)|not like this",
    r"\b(?:bad|wrong|incorrect|avoid|not|don['’]t)\**:|[❌✗]|反例|反面|错误(?:示|的?回|写法|[:：])|不要这样",
)
# Phrases that helped older models, and what to do now.
DATED = {
    _any(r"\bthink step.by.step|take a deep breath|一步一?步地?(?:思考|想)|逐步思考|深呼吸"): marked(
        "Reasoning models do this by themselves. Name the steps that matter, or leave it out."
    ),
    _any(
        r"\b(?:I(?:['’]ll| will| am going to) tip|you will be (?:penali[sz]ed|punished|fired))",
        r"important (?:to|for) my career|my (?:job|life|career) depends",
        r"给你.{0,8}小费|你[将会]+[被受到]+惩罚|我会失业",
    ): marked("Leave out rewards and threats, and say why the task matters."),
    _any(r"\b(?:as|you are) an? (?:AI|large) language model|作为一个?\s?(?:AI|人工智能)\s?语言模型"): marked(
        "Leave it out, and say what the model is to do."
    ),
    _any(
        r"(?-i:\b(?:CRITICAL|IMPORTANT)\b.{0,60}\b(?:MUST|NEVER|ALWAYS)\b|\bYOU MUST\b)",
        r"!{3}|！{3}|重要的事情?说三遍|\b(?:do not|don['’]t) be lazy|不要偷懒",
    ): marked("Current models overreact to strong emphasis. Say it once, calmly, with the reason."),
}
# By the last word of a parameter's name: user_message is free text, and message_count isn't.
FREE_TEXT = _any(
    r"(?:^|_)(?:input|message|msg|text|query|question|content|body|document|doc|comment|review|email|article"
    r"|feedback|request|transcript|context|note|description|essay|answer|reply|prompt)s?$",
    r"问题|消息|内容|文本|输入|评论|留言|文章",
)
FAST_CHANGING = _any(r"(?:^|_)(?:now|time|timestamp|datetime|uuid|nonce|(?:request|trace)_id)$|时间")
