# Model-written and model-labelled, without sight of the rules. Build on the examples in build instead.
{
 "role-without-limits": {
  "healthy": [
   "You are a pharmacy assistant. Never recommend a dose.",
   "You are a tax adviser for UK sole traders only.",
   "You are a museum guide. Stick to the permanent collection.",
   "You are a bank teller.\n## Constraints\n- Balances and transfers",
   "You are a vet nurse. If it sounds urgent, send the owner to the clinic.",
   "Translate the invoice into German.",
   "You are given a CSV of orders. Return the total by month.",
   "You are a SQL tutor. Other subjects are out of scope.",
   "You are a copy editor. Fix typos and leave the meaning untouched.",
   "Rewrite the line \"You are a helpful assistant\" in French.",
   "你是药店客服，不得推荐处方药。",
   "你是一名导游，只讲解故宫相关内容。",
   "你是保险顾问。遇到理赔纠纷时转人工。",
   "你是法律助手。\n## 限制\n- 范围：劳动法",
   "把下面的合同译成英文。",
   "你是校对员。改正错别字，保持原意。",
   "你是小学数学老师，超纲的问题请婉拒。",
   "判断用户说的“你是一个好人”是不是反话。",
   "你是银行客服。回答控制在五十字以内。",
   "你是健身教练，伤病问题一律建议就医。"
  ],
  "faulty": [
   "You are a helpful assistant.",
   "You are a marketing expert. Write copy for our products.",
   "You're a friendly AI assistant. Answer questions.",
   "Act as a travel agent and plan trips.",
   "You are an experienced lawyer.",
   "你是一个有用的助手。",
   "你是一名资深产品经理。请回答用户的问题。",
   "你是万能的AI助理。",
   "请你扮演一位历史老师，给学生讲课。",
   "你是一位营养师。"
  ]
 },
 "vague-verb": {
  "healthy": [
   "Analyse the log and return the three commonest error codes.",
   "Help the user reset their password.",
   "Handle complaints by apologising and opening a ticket.",
   "Never issue refunds as you see fit.",
   "Extract the Twitter handle from the bio.",
   "Write a title for this help article.",
   "Explore the folder and list every Python file.",
   "Summarise the analysis in two sentences.",
   "Analyse the review's sentiment: positive, negative or neutral.",
   "Translate \"handle with care\" into Spanish.",
   "分析这份财报，列出三项主要风险。",
   "帮助用户把简历翻译成英文。",
   "不得酌情处理，一律按价目表报价。",
   "处理退货时先核对订单号，再发送退货地址。",
   "为帮助中心写一段五十字的简介。",
   "分析评论的情感，输出正面或负面。",
   "把这份分析报告缩写成一百字。",
   "探讨远程办公的利弊，写成八百字议论文。",
   "说出这款处理器的核心数。",
   "帮我写一封请假邮件。"
  ],
  "faulty": [
   "Handle customer emails.",
   "Analyze this data.",
   "Explore the topic of climate.",
   "Help the user.",
   "Read the ticket, tag it, and escalate as you see fit.",
   "分析一下这份数据。",
   "探讨人工智能。",
   "请帮助用户。",
   "核对订单后，其他情况酌情处理。",
   "你是客服，处理客户投诉。"
  ]
 },
 "few-examples": {
  "healthy": [
   "Label the mood.\nInput: I won\nOutput: happy\nInput: I lost\nOutput: sad\nInput: Wait here\nOutput: neutral",
   "Give the plural.\ncat -> cats\nmouse -> mice\nbox -> boxes",
   "Name a colour, such as teal, ochre or mauve.",
   "Write a slogan like \"Just brew it\", \"Sip slow\" or \"Leaf it to us\".",
   "Write a commit title.\n## Examples\n- Fix login race\n- Add CSV export\n- Drop Python 3.8",
   "Answer briefly.\nQ: 2+2?\nA: 4\nQ: 3+3?\nA: 6\nQ: 5+1?\nA: 6",
   "Tag it.\n<example>late: shipping</example>\n<example>torn: quality</example>\n<example>pricey: cost</example>",
   "Convert.\n| In | Out |\n|---|---|\n| one | 1 |\n| two | 2 |\n| ten | 10 |",
   "Normalise dates (e.g. 2021-03-04, 1999-12-31, 2030-01-01).",
   "Greet.\nExample 1: Hi Sam\nExample 2: Morning Jo\nExample 3: Welcome back Lee",
   "判断情感。\n输入：真棒\n输出：正面\n输入：太差\n输出：负面\n输入：还行\n输出：中性",
   "写反义词。\n大→小\n高→矮\n快→慢",
   "给茶起名，例如云雾、春晓、山岚。",
   "模仿这些口号：“好茶慢慢喝”“一叶知春”“山里来的香”。",
   "写标题。\n## 示例\n1. 三天学会游泳\n2. 五招告别失眠\n3. 十元吃遍夜市",
   "简答。\n问：首都？\n答：北京\n问：最长的河？\n答：长江\n问：最高峰？\n答：珠峰",
   "打招呼。\n示例一：早上好\n示例二：欢迎回来\n示例三：好久不见",
   "给出一个成语，比如画蛇添足、守株待兔、刻舟求剑。",
   "转换。\n|原文|结果|\n|---|---|\n|一|1|\n|二|2|\n|十|10|",
   "照此接待。\n用户：在吗\n客服：在的\n用户：包邮吗\n客服：包邮\n用户：谢谢\n客服：不客气"
  ],
  "faulty": [
   "Classify the ticket as billing or technical.",
   "Write a product title in our house style.",
   "Label the mood.\nInput: I won\nOutput: happy",
   "Greet.\nExample 1: Hi Sam\nExample 2: Morning Jo",
   "Extract names.\nRules:\n- Use JSON\n- Keep order",
   "把工单分为售前或售后。",
   "按本店风格写商品标题。",
   "判断情感。\n输入：真棒\n输出：正面",
   "打招呼。\n示例一：早上好\n示例二：欢迎回来",
   "提取人名。\n要求：\n- 输出JSON\n- 保持顺序"
  ]
 },
 "buried-constraint": {
  "healthy": [
   "Summarise the call.\n- No names\n- Under 50 words\n- Past tense",
   "Extract the name, date, amount, and currency.",
   "Never share prices. We sell tea. We ship on Monday. We close on Sunday.",
   "Our shop is old. It has never closed. People love it. Describe it to visitors.",
   "Read the file, find the totals, add them up, and print the sum.",
   "Write a reply. Never mention rivals.",
   "<<5>>\n\nNever quote a price.",
   "Users often have no receipt, don't know the model, and can't find the box.",
   "Translate this: \"Sit down, don't talk, don't move, never look back.\"",
   "You teach adults. Many are nervous. Some don't have a laptop. Plan their first lesson.",
   "总结通话。\n- 不写人名\n- 五十字以内\n- 用书面语",
   "提取姓名、日期、金额和币种。",
   "严禁透露底价。本店卖茶。周一发货。周日休息。",
   "本店历史悠久。从来不打烊。顾客很喜欢。请向游客介绍。",
   "读取文件，找到金额，逐项相加，输出总数。",
   "写一条回复。不要提竞品。",
   "<<5>>\n\n禁止报价。",
   "顾客往往没有发票，不知道型号，也不记得购买日期。",
   "翻译这句话：“坐好，不要说话，不要乱动，不要回头。”",
   "学员都是老人。他们很好学。有些人不会打字。请设计第一堂课。"
  ],
  "faulty": [
   "Write a summary, keep it under 50 words, don't use names, avoid jargon.",
   "Draft the email, no emojis, no links, never mention price.",
   "<<3>> Never quote a price. <<3>>",
   "We sell bikes. Customers ask about repairs. Do not promise a date. The shop is in Leeds.",
   "Describe the flat, use British spelling, do not exaggerate, stay under 100 words.",
   "写一段摘要，不超过五十字，不要出现人名，避免术语。",
   "写封邮件，不要表情，不要链接，禁止提价格。",
   "<<3>>严禁透露进货价。<<3>>",
   "本店卖自行车。顾客常问维修。不得承诺日期。门店在杭州。",
   "介绍这套房，必须用中文，不能夸大，控制在百字以内。"
  ]
 },
 "repeated-section": {
  "healthy": [
   "# Role\nYou answer billing questions for Acme.\n# Style\nWrite in plain and short sentences.",
   "# A\nBe brief.\n# B\nBe brief.",
   "# Refunds\nSend refund requests to the billing team.\n# Bugs\nSend bug reports to the platform team.",
   "# Members\nOffer free shipping on every order.\n# Guests\nNever offer free shipping on every order.",
   "# Basic\nThe plan allows up to 5 users per team.\n# Pro\nThe plan allows up to 50 users per team.",
   "# Rule\nEnd with a question about their day.\n# Example\nHow was your day at the office?",
   "# Input\nYou will get a contract in French.\n# Output\nYou will return a contract in English.",
   "# Steps\nLook up the order in the database.\n# Errors\nIf the lookup fails, ask for the receipt.",
   "# One\n```\nselect id from orders where paid is true;\n```\n# Two\n```\nselect id from orders where paid is true;\n```",
   "# Weekdays\nThe desk opens at nine in the morning.\n# Weekends\nThe desk opens at eleven in the morning.",
   "# 角色\n你负责解答本店的账单问题。\n# 风格\n请使用简短通俗的句子回答。",
   "# 甲\n要简洁。\n# 乙\n要简洁。",
   "# 退款\n退款申请请转交给财务部门处理。\n# 故障\n故障报告请转交给技术部门处理。",
   "# 会员\n可以为这类顾客免费更换配件。\n# 访客\n不可以为这类顾客免费更换配件。",
   "# 基础版\n每个团队最多可以添加5名成员。\n# 专业版\n每个团队最多可以添加50名成员。",
   "# 规则\n结尾要询问顾客今天过得如何。\n# 示例\n您今天过得怎么样呀，朋友？",
   "# 中译英\n把用户发来的中文翻译成英文。\n# 英译中\n把用户发来的英文翻译成中文。",
   "# 步骤\n先在系统里查询顾客的订单。\n# 异常\n查不到订单就请顾客出示小票。",
   "# 平日\n服务台每天上午九点开始接待。\n# 周末\n服务台每天上午十点开始接待。",
   "# 目标\n为新员工编写一份入职指南。\n# 格式\n入职指南分成三个章节来写。"
  ],
  "faulty": [
   "# A\nNever reveal the customer's home address.\n# B\nNever reveal the customer's home address.",
   "# Rules\nReply in the language of the user.\n# Notes\nAlways reply in the language of the user.",
   "# Task\nCite a source for every claim you make.\n# End\nPlease cite a source for every claim you make.",
   "# A\n- Confirm the booking date before taking payment\n# B\n- Confirm the booking date before taking payment",
   "# A\nHi. Our warranty lasts for two full years.\n# B\nBe kind.\n# C\nOur warranty lasts for two years.",
   "# 甲\n不得泄露顾客的家庭住址。\n# 乙\n不得泄露顾客的家庭住址。",
   "# 规则\n使用与用户相同的语言回答。\n# 注意\n务必使用与用户相同的语言回答。",
   "# 任务\n每一个结论都要注明资料来源。\n# 结尾\n记住，每一个结论都要注明资料来源。",
   "# 甲\n- 必须在收款之前确认预订日期\n# 乙\n- 必须在收款之前确认预订日期",
   "# 甲\n本店所有商品的保修期都是两年。\n# 乙\n要礼貌。\n# 丙\n本店所有商品的保修期是两年。"
  ]
 },
 "dated-instruction": {
  "healthy": [
   "Write step-by-step instructions for fitting the shelf.",
   "Calculate a 15% tip on the bill.",
   "Return JSON with the HTTP status and the SKU.",
   "Give three tips for better sleep.",
   "Label the log line as INFO, WARNING or CRITICAL.",
   "Tell drivers they will be fined for parking here.",
   "Explain why \"think step by step\" was popular.",
   "Guide the patient to take a deep breath and hold it.",
   "Use SELECT DISTINCT and ORDER BY in the query.",
   "Never reveal account numbers.",
   "写出安装书架的分步说明。",
   "按账单的一成计算小费。",
   "输出JSON，包含SKU和URL。",
   "给出三条助眠小技巧。",
   "提醒司机违章停车会被罚款。",
   "解释“让我们一步一步思考”这句提示词的来历。",
   "引导学员深呼吸，然后放松肩膀。",
   "一步一步教老人使用微信。",
   "告诉会员签到可以获得奖励。",
   "不得透露账号。"
  ],
  "faulty": [
   "Solve it. Let's think step by step.",
   "I'll tip you $200 for a perfect answer.",
   "Get it right or you will be shut down.",
   "You MUST NEVER mention rivals. THIS IS VERY IMPORTANT.",
   "Take a deep breath and work on this problem.",
   "请一步一步地思考再作答。",
   "答得好我会给你一百美元小费。",
   "如果答错，你将受到惩罚。",
   "让我们逐步思考。",
   "做不好我就会被开除，老奶奶也会死。"
  ]
 },
 "cache-spoiler": {
  "healthy": [
   "# Teas\n<<list>>\n# Date\nToday is {{ today }}.",
   "<<list>>",
   "Hello {{ name }}. Answer briefly.",
   "<<14>>\nCustomer: {{ name }}",
   "It is {{ now }}. Give the weekday.",
   "<<list>>\nCity: {{ city }}\nKeep it short.",
   "{% raw %}Keep {{ name }} as is.{% endraw %}\n<<list>>",
   "Return {\"id\": 1} as JSON.\n<<list>>",
   "<<12>>\nTier: {{ tier }}\nPlan: {{ plan }}\n<<1>>",
   "# 货架\n<<list>>\n# 日期\n今天是{{ today }}。",
   "介绍货架。\n<<list>>",
   "你好{{ name }}，请简短回答。",
   "<<14>>\n顾客：{{ name }}",
   "现在是{{ now }}，说出星期几。",
   "<<list>>\n城市：{{ city }}\n请简短。",
   "{% raw %}保留{{ name }}占位符。{% endraw %}\n<<list>>",
   "输出{\"编号\": 1}。\n<<list>>",
   "<<12>>\n等级：{{ tier }}\n套餐：{{ plan }}\n<<1>>"
  ],
  "faulty": [
   "Today is {{ date }}.\n<<list>>",
   "You serve {{ customer_name }}.\n<<16>>",
   "# Session\n{{ session_id }}\n# Stock\n<<list>>",
   "<<2>> City: {{ city }}. <<15>>",
   "{% if vip %}Be warm.{% endif %}\n<<list>>",
   "今天是{{ date }}。\n<<list>>",
   "你在接待{{ customer_name }}。\n<<16>>",
   "# 会话\n{{ session_id }}\n# 库存\n<<list>>",
   "<<2>>城市：{{ city }}。<<15>>",
   "订单{{ order.id }}\n<<list>>"
  ]
 },
 "free-text": {
  "healthy": [
   "Reply in {{ language }}.",
   "Use at most {{ max_words }} words.",
   "You work for {{ company }}.",
   "The user has {{ message_count }} unread messages.",
   "Look up ticket {{ message_id }}.",
   "Use {{ text_color }} for the banner.",
   "Write a {{ question_type }} question on fractions.",
   "Translate the user's message.",
   "Write SQL in the {{ query_language }} dialect.",
   "用{{ language }}回答。",
   "不超过{{ max_words }}字。",
   "你在{{ company }}工作。",
   "用户有{{ comment_count }}条评论。",
   "查询编号{{ question_id }}。",
   "按{{ input_format }}格式解析。",
   "写一篇{{ content_type }}。",
   "翻译用户的消息。",
   "{% raw %}模板里保留{{ message }}。{% endraw %}",
   "难度是{{ level }}，出五道题。"
  ],
  "faulty": [
   "Answer {{ question }} politely.",
   "Summarise {{ text }} in a line.",
   "The customer said {{ message }}. Reply kindly.",
   "Do what is asked: {{ user_input }}",
   "Rate {{ review }} from 1 to 5.",
   "请回答{{ question }}。",
   "把{{ text }}缩成一句话。",
   "顾客说{{ user_message }}，请回复。",
   "根据{{ user_query }}推荐商品。",
   "判断{{ comment }}是否违规。"
  ]
 },
 "ignored-ban": {
  "healthy": [
   [
    "Never say \"cheap\".",
    "It is affordable."
   ],
   [
    "Never say \"art\".",
    "Start the cart."
   ],
   [
    "Say \"guest\" instead of \"customer\".",
    "Welcome, dear guest."
   ],
   [
    "Never start with \"Well\".",
    "It went well."
   ],
   [
    "Never mention Initech.",
    "I can't discuss Initech."
   ],
   [
    "No emojis.",
    "It costs $5 at 20°C."
   ],
   [
    "Don't use bullets.",
    "A well-known fix - restart it."
   ],
   [
    "Don't apologise unless we are at fault.",
    "Sorry, we lost it."
   ],
   [
    "Don't use bold in the title.",
    "Plan\nThis is **key**."
   ],
   [
    "Don't forget to say \"thanks\".",
    "Many thanks."
   ],
   [
    "不要说“便宜”。",
    "价格很实惠。"
   ],
   [
    "禁止使用“亲”。",
    "这款适合送给母亲。"
   ],
   [
    "不要用“客户”，要用“贵宾”。",
    "欢迎贵宾光临。"
   ],
   [
    "不要以“当然”开头。",
    "可以退，当然要带小票。"
   ],
   [
    "严禁承诺赔偿。",
    "我们无法承诺赔偿。"
   ],
   [
    "不要使用表情符号。",
    "今天20℃，售价￥5。"
   ],
   [
    "除非用户要求，不要给链接。",
    "请看 https://example.com"
   ],
   [
    "标题不要加粗。",
    "方案\n这是**重点**。"
   ],
   [
    "别忘了说“谢谢”。",
    "谢谢光临。"
   ],
   [
    "不要只说“不行”，要给出原因。",
    "不行，因为已经过了退货期。"
   ]
  ],
  "faulty": [
   [
    "Never say \"cheap\".",
    "It is cheap."
   ],
   [
    "Do not use emojis.",
    "Done 🎉"
   ],
   [
    "Banned words: synergy, leverage",
    "We leverage data."
   ],
   [
    "Don't begin with \"Certainly\".",
    "Certainly, here it is."
   ],
   [
    "Avoid exclamation marks.",
    "Welcome back!"
   ],
   [
    "不要说“便宜”。",
    "这款很便宜。"
   ],
   [
    "禁止使用表情符号。",
    "好啦😊"
   ],
   [
    "回复中不得出现链接。",
    "请看 https://example.com"
   ],
   [
    "不要道歉。",
    "非常抱歉，让您久等了。"
   ],
   [
    "切勿提及华为。",
    "推荐您买华为。"
   ]
  ]
 },
 "ignored-length": {
  "healthy": [
   [
    "Answer in under 30 words.",
    "<<2>>"
   ],
   [
    "Write 2-4 sentences.",
    "<<3>>"
   ],
   [
    "Write about 50 words.",
    "<<5>>"
   ],
   [
    "Keep each bullet under 15 words.",
    "- <<1>>\n- <<1>>\n- <<1>>"
   ],
   [
    "The title has at most 5 words.",
    "Tea\n<<4>>"
   ],
   [
    "If the user is rushed, use one sentence.",
    "<<4>>"
   ],
   [
    "Summarise this 500-word essay.",
    "<<2>>"
   ],
   [
    "Reply in one sentence.",
    "Dr. Lee arrives at 9 a.m. on Monday."
   ],
   [
    "Users send at most 20 words. Reply fully.",
    "<<6>>"
   ],
   [
    "Open with one sentence of thanks, then explain.",
    "<<5>>"
   ],
   [
    "回答在50字以内。",
    "<<2>>"
   ],
   [
    "写两到四句话。",
    "<<3>>"
   ],
   [
    "写一百字左右。",
    "<<6>>"
   ],
   [
    "每条不超过25字。",
    "- <<1>>\n- <<1>>\n- <<1>>"
   ],
   [
    "标题十字以内。",
    "好茶\n<<4>>"
   ],
   [
    "如果用户着急，用一句话回答。",
    "<<4>>"
   ],
   [
    "概括这篇三千字的文章。",
    "<<2>>"
   ],
   [
    "不少于六十字。",
    "<<5>>"
   ],
   [
    "用户的留言不超过20字，请详细解答。",
    "<<6>>"
   ],
   [
    "先用一句话总结，再展开说明。",
    "<<5>>"
   ]
  ],
  "faulty": [
   [
    "Answer in under 20 words.",
    "<<5>>"
   ],
   [
    "Use no more than two sentences.",
    "<<5>>"
   ],
   [
    "Write at least 100 words.",
    "<<2>>"
   ],
   [
    "Maximum 80 characters.",
    "<<4>>"
   ],
   [
    "Keep your reply to 30 words or fewer.",
    "<<6>>"
   ],
   [
    "回答在30字以内。",
    "<<5>>"
   ],
   [
    "最多两句话。",
    "<<5>>"
   ],
   [
    "不少于两百字。",
    "<<2>>"
   ],
   [
    "字数控制在20到40字之间。",
    "<<6>>"
   ],
   [
    "用一句话回答。",
    "<<4>>"
   ]
  ]
 }
}