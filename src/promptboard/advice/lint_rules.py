"""The wording that lint looks for, in English and Chinese."""

from __future__ import annotations

import re

from promptboard.core.i18n import marked
from promptboard.evals.diagnosis.instructions import EXAMPLE_LINE


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE | re.ASCII)


# What follows it says who the model is.
ROLE = _any(
    r"^(?:(?:imagine|suppose|pretend) (?:that )?)?(?:you are|you['’]re) "
    r"(?=(?:an?|the|our|my|(?-i:[A-Z]\w+,?)) |helpful\b)",
    r"^(?:please |i want you to |you (?:will )?)?act as |^your role is\b|^as (?=an? [\w -]{0,40}assistant,)",
    r"^(?:现在|假设|假如|从现在开始|[，,]|请|我[想希望要让]+)*"
    r"(?:[你您](?:现在|将|来|要)*(?:是(?![否不])|扮演|充当|担任)|扮演)",
    r"你的角色是|^作为一[名位个]",
)
# A role of only these words names no field, no owner and no audience.
EMPTY_ROLE = _any(
    r"(?:\b(?:an?|the|my|and|very|helpful|useful|friendly|smart|intelligent|knowledgeable|polite|kind"
    r"|honest|harmless"
    r"|respectful|capable|professional|good|general|purpose|virtual|AI)\b|[ ,、-]"
    r"|一?[个名位款]|很|非常|十分|[的且又而]|有用|有帮助|乐于助人|热心|友[好善]|聪明|万能|全能|通用|专业"
    r"|优秀|强大|人工|智能|小)*+"
    r"(?:assistant|helper|chat ?bot|bot|助手|助理|(?:聊天)?机器人)"
    r"(?= *(?:[,.;!，。；！、]|$)"
    r"| (?:(?:and|that|who) (?:you |please )?(?:helps?(?! [\w ]{1,12} to )|answers?|analy[sz]es?))\b"
    r"| ?[来请])"
)
# It says which requests are the model's business.
SCOPE = _any(
    r"\b(?:only (?:answer|discuss|help|talk|respond|handle)|(?:limit|restrict|confine)\w* (?:\w+ ){0,2}to"
    r"|stick to|solely|exclusively|focus\w* (?:only )?on|decline|refuse|outside|out of scope|other than)\b",
    r"[拒谢]绝|婉拒|专注于|[之以]外",
    r"(?<!不要)[只仅]能?(?:回答|讨论|处理|解答|负责)|限于|职责范围",
)
BAN = _any(
    r"\b(?:never|not(?! only)|cannot|avoid|refrain|forbidden|prohibited|no(?= [a-z]))\b|n['’]t\b"
    r"|(?<!要)不(?:允许|可以?|应该?|[要得能准许])|禁止|严禁|切勿|请勿|切忌|杜绝|绝不|避免|"
    r"(?<![\u4e00-\u9fff])[别勿不]|(?:千万|也|请)别"
)
LIMIT = _any(
    BAN.pattern,
    SCOPE.pattern,
    r"\b(?:(?<!not )only|unless|beyond|scope|escalate|redirect|off.topic|unrelated|except|else|others?|rest"
    r"|nothing|none|without|instead|rather than|ignore|skip|leave|omit|exclude|stay|keep to|within"
    r"|remit|limit\w*|(?:hand|refer|send|pass|forward|transfer|direct|route|belong|go)\w* "
    r"(?:\w+ ){0,5}(?:over|off|to))\b",
    r"只|(?<!不)仅|不(?![断仅但错同少])|范围|超出|无关|其[他它余]|除|忽略|略过|跳过|为限|围绕|聚焦"
    r"|转(?:人工|交|接|给)|[交留][给由]|引导",
    # A condition, or a title, may set a limit in any words.
    r"\b(?:if|when(?:ever)?|otherwise)\b|如果|若|一旦|遇到|涉及|否则|时[，,]",
    r"^\W{0,8}(?:\w+ )?(?:constrain|restriction|boundar|rule|guardrail)",
    r"^\W{0,8}[^\n]{0,4}(?:约束|限制|边界|规则|禁)",
)
# A clause that only describes the role, or gives it work.
PLAIN_WORK = _any(
    r"^(?:(?:please|and|then|always) )*(?:an?|the|you(?:r|['’]re)?|who|be|act|answer|reply|respond|help"
    r"|assist|give|provide|offer|share|write|explain|teach|plan|suggest|recommend|advise|analy[sz]e|review"
    r"|handle|create|talk|chat|greet|tell)\b",
    r"^(?:[请你您并要]|负责|擅长|精通|熟悉|拥有|具[有备]|帮|协助|回[答复]|解答|提供|分析|讲解|介绍|推荐|写|撰写"
    r"|根据|[为给和与陪向](?:用户|顾客|客户|学生|患者|我))",
)
# A sentence that starts so describes someone, and gives no order.
DESCRIPTION = _any(r"^(?:our|my|the|these|they|he|she|most|many|some|we)\b|^(?:我们|[他她]|很多|许多|有些)")
CLAUSE_END = _any(r"[,;，；]|\b(?:and|but|then)\b|并且?|然后|同时|(?<=[a-z]) ?(?=请)")

# These name an activity, and not its result.
_STUDY = r"(?:analy[sz]e|explore|discuss|examine|understand|consider)s?|look (?:at|into)|think about"
_WORK = r"handle|process|deal with|manage|improve|optimi[sz]e|enhance|polish|take care of|work on"
_STUDY_ZH, _WORK_ZH = "分析|探讨|探索|讨论|研究|看看|思考|理解", "处理|优化|改进|完善|润色"
_OBJECT = r"(?: (?!(?:by|in|for|to|within|is|are|so)\b)[\w'’]+){0,4}(?: in (?:depth|detail))?"
_HELP = (
    r"(?:helps?|assists?|(?:provide|offer) (?:help|assistance))"
    r"(?: (?:the |our )?(?:users?|customers?|me|them|people))?"
)
_HELP_ZH = r"(?:[帮协]助|(?:[为给](?:用户|他们))?(?:提供|给予|给出)帮助)(?:用户|顾客|客户|他们|我)?"
VAGUE_CLAUSE = _any(
    r"(?:(?:please|you (?:should|must|will|need to|can)|(?P<intro>your (?:job|task) is to)"
    r"|you are an? [\w ]{1,30} (?:that|who)|try to|to|carefully) )*"
    rf"(?:(?P<help>{_HELP})(?: (?:with|solve) (?:their |any |the |all )?(?:problems?|questions?|tasks?"
    rf"|issues?|needs|requests?|anything))?"
    rf"|(?:{_HELP} (?:to )?)?(?:(?P<study>{_STUDY})|{_WORK}){_OBJECT})",
    r"(?:请|你|您|需要|要|可以|能够?|负责|(?P<intro_zh>的(?:任务|工作|职责)是)|帮我|帮忙|深入|认真|仔细"
    r"|全面|尽量|尽力|对.{1,10}?进行|[和与]用户(?:一起)?)*"
    rf"(?:(?P<help_zh>{_HELP_ZH})(?:解决|解答|处理)?(?:各种|他们的)?(?:问题|困难)?"
    rf"|(?:{_HELP_ZH})?(?:(?P<study_zh>{_STUDY_ZH})|{_WORK_ZH})(?![师员器])"
    rf"(?:[、/和与](?:{_STUDY_ZH}|{_WORK_ZH}|{_HELP_ZH}))*[^为是时：:？]{{0,12}})",
)
STUDY_VERB = _any(rf"\b(?:{_STUDY}|help|assist)\b|{_STUDY_ZH}|[帮协]助")
VAGUE_MANNER = _any(
    r"\b(?:respond|reply|act|handle|react|deal)\b[^,.;]{0,40}\b(?:appropriately|as appropriate)[.!]?$",
    r"\b(?:do your best|make it (?:better|good|nice)|as you see fit)[.!]?$",
    r"\bdo what(?:ever)? (?:you (?:think|feel) is|seems|is) (?:appropriate|best|right)[.!]?$",
    r"酌情(?:处理|回复|办理)|看着办|(?<!得到)(?:适当|妥善|合理)地?(?:处理|优化|回复)[。！]?$|(?:弄|搞)一下",
)
# It asks for something that can be checked.
EXACT_RESULT = _any(
    r"\b(?:return|output|list|classify|label|extract|write|summari[sz]e|rate|score|rank|translate|format"
    r"|json)\b",
    r"输出|返回|列出|列举|分类|提取|写|总结|打分|评分|翻译|格式",
)
RESULT = _any(
    EXACT_RESULT.pattern,
    r"\b(?:identify|give|provide(?! help| assist)|produce|create|generate|report|name|tell|suggest|recommend"
    r"|(?:reply|respond|answer) (?:with|in))\b",
    r"(?:给出|提供)(?!帮助)|指出|找出|判断|生成|推荐|提出|[?？]",
)
# An order to the model starts its clause, unlike "our founder never expected it".
CONSTRAINT = _any(
    r"^(?:(?:please|also|you|so|just) )*"
    r"(?:never|always(?! (?:with(?:in)?|in|at|on)\b)|do not|don['’]t|avoid|make sure"
    r"|no(?= [a-z]+(?: [a-z]+)?\.?$))\b",
    r"(?<!if )\b(?:you|repl(?:y|ies)|answers?|responses?|output) "
    r"(?:must|should(?: not|n['’]t| never| always| be (?:no more|at [ml]))|may not|cannot)",
    r"^(?:[请你也还且都更]|千万|绝对?|一定|尽量|客服|助手|回[答复][中时前]?)*"
    r"(?:必须|务必|一定要|不(?:允许|可以?|应该?|得(?!不)|[要能准许]|超过)|禁止|严禁|切勿|切忌|避免|勿"
    r"|别(?![人的无]))",
)
_UNIT = r"(?:words?|sentences?|characters?|lines?|paragraphs?|bullets?)\b"
LENGTH = _any(
    rf"\b(?:under|within|at (?:most|least)|max(?:imum)?|up to|than) \w+ {_UNIT}",
    rf"{_UNIT} (?:max|or (?:less|fewer))",
    r"(?:不超过|不少于|最多|至少|控制在).{1,8}[字句词]|[字句词]话?(?:以内|之内|左右)",
)
# It says how to do the task. Alone, it is too common to be taken for a rule.
MANNER = _any(
    r"^(?:(?:please|also) )*(?:keep|use|stay|stick|be|make it|preserve|retain|maintain|include|omit"
    r"|skip|leave|only|no|without|(?:end|start|begin) with|(?:(?:write|reply|answer|respond) )?in)\b",
    r"^[请也还且]*(?:保[持留]|使?用(?!户)|采用|只|仅|要|[需须](?!求)|(?:语气|风格|格式|语言|结尾|开头).{2})",
    r"^.{0,8}不(?![错同少过断仅但是会知太够])[^的了]{1,6}$",
)
CONDITION = _any(r"^(?:if|when(?:ever)?|unless)\b|^(?:如果|假如|若|当|一旦|遇到)")
# These add emphasis, and no meaning.
EMPHASIS = _any(r"\b(?:please|always|ever|also|remember(?: to)?)\b|请|始终|一定|务必|千万|记住|都要")
# Code, comments, examples in tags, block quotations and headings.
NOT_INSTRUCTION = _any(
    r"(?s:^[ \t]*+(?:```|~~~).*?(?:^[ \t]*+(?:```|~~~)|\Z)|\{#[^#]*#\}|<!--.*?(?:-->|\Z)"
    r"|^[ \t]*+/\*.*?(?:\*/|\Z)|<example.*?(?:</example\w*>|\Z))",
    r"^[ \t]*+(?:#|>|//).*|(?<= )// .*|^</?[\w-]+>",
)
# Each kind of mark is counted apart, as one example may have several.
EXAMPLE_MARKS = [
    EXAMPLE_LINE,
    _any(r"<example\b"),
    _any(
        r"^(?! *- )[\W_]{0,8}(?:input|q|question|user|customer|输入|问|问题|用户)\d*\**[:：][ *]*+"
        r"(?![{\[<])\S"
    ),
    _any(r"^[^\n]*?\S ?(?:->|→|=>) ?\S"),
]
LABELLED = _any(r"^[ *-]*+([^\s:：{]{1,12})\**[:：] *+(\S.*)")
EXAMPLES_FOLLOW = _any(
    r"(?:examples?|such as|e\.g\.|like th(?:is|ese)|例如|比如|示例|例子|举例)[^\n:：]{0,12}[:：]\**\s*$"
)
# Phrases that helped older models, and what to do now.
DATED = {
    _any(
        r"(?:^|[,:，：] ?|\b(?:let['’]s|let us|please|and|should|must|always) )"
        r"(?:think step.by.step|take a deep breath)",
        r"(?:^|[，：请]|让我们)先?(?:一步一?步地?来?(?:思考|想)|逐步思考|深呼吸(?:一下)?[，。！])",
    ): marked("Reasoning models do this by themselves. Name the steps that matter, or leave it out."),
    _any(
        r"\b(?:I(?:['’]ll| will| am going to) tip|you will be (?:penali[sz]ed|punished|fired|shut down))",
        r"important (?:to|for) my career|my (?:job|life|career) depends",
        r"\bor I(?:['’]ll| will) lose my job",
        r"给你.{0,8}小费|你[将会]+[被受到]+惩罚|我会失业",
    ): marked("Leave out rewards and threats, and say why the task matters."),
    _any(r"(?:^as|\byou are) an? (?:AI|large) language model|作为一个?\s?(?:AI|人工智能)\s?语言模型"): marked(
        "Leave it out, and say what the model is to do."
    ),
    _any(
        r"(?-i:\b(?:CRITICAL|IMPORTANT)\b.{0,60}\b(?:MUST|NEVER|ALWAYS)\b)",
        r"(?-i:\b(?:YOU MUST|MUST ALWAYS|MUST NEVER)\b)",
        r"!{3}|！{3}|重要的事情?说三遍|\b(?:do not|don['’]t) be lazy|(?:^|[，请])不要偷懒",
    ): marked("Current models overreact to strong emphasis. Say it once, calmly, with the reason."),
}
# By the last word of a parameter's name: user_message is free text, and message_count isn't.
FREE_TEXT = _any(
    r"(?:^|_)(?:input|message|msg|text|query|question|content|body|document|doc|comment|review|email|article"
    r"|feedback|request|transcript|context|note|description|essay|answer|reply|prompt)s?$",
    r"(?:问题|消息|内容|文本|输入|评论|留言|文章)$",
)
# An address, and not a letter.
ADDRESS = _any(r"(?:support|contact|sender|admin|from|to|company)_email$")
FAST_CHANGING = _any(r"(?:^|_)(?:now|time|timestamp|datetime|uuid|nonce|(?:request|trace)_id)$|时间")
