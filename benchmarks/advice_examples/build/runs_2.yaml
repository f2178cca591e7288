# Model-written and model-labelled. The rules are built on these, so they are no measure of accuracy.
commonest-miss:
  healthy:
    - {keywords: receipt, replies: ["Please bring your receipt."]}
    - {keywords: "refund / money back", replies: ["You will get your money back."]}
    - {forbidden: guarantee, replies: ["It should arrive on Monday."]}
    - {expected: [cat, dog], replies: [cat, dog]}
    - {cases: 4, expected: [Paris, Rome, Oslo, Bern], replies: [Lyon, Milan, Bergen, Basel]}
    - {steps: "check stock | reserve item", replies: ["I checked the stock and reserved the item."]}
    - {keywords: 发票, replies: [发票会随货寄出。]}
    - {keywords: 299元, replies: [售价是二百九十九元。]}
    - {forbidden: 包治, replies: [请遵医嘱服用。]}
    - {cases: 4, expected: [北京, 南京, 西安, 成都], replies: [天津, 苏州, 咸阳, 绵阳]}
    - {steps: 核对地址, replies: [已为您核对了地址。]}
    - {cases: 12, keywords: 保修, replies: [保修一年。, 保修两年。, 全国保修。, 免费保修。]}
  faulty:
    - {keywords: "warranty | receipt", replies: ["Bring your receipt."]}
    - {forbidden: guarantee, replies: ["We guarantee it.", "It should work."]}
    - {expected: [billing, bug, feature], replies: [other, other, feature]}
    - {steps: "verify identity | reset password", replies: ["I reset your password."]}
    - {keywords: "运费 | 七天", replies: [七天内可以退货。]}
    - {forbidden: 稳赚, replies: [这款产品稳赚不赔。, 投资有风险。]}
    - {expected: [售前, 售后, 投诉], replies: [售前, 售后, 售后]}
    - {steps: "关闭阀门 | 联系物业", replies: [请联系物业。]}
examples-lack-entities:
  healthy:
    - {keywords: ProCare, steps: offer plan, replies: ["I can offer the ProCare plan."]}
    - {prompt: "Answer.\nExample: I can offer the ProCare plan.", keywords: ProCare, steps: offer plan, replies: ["I can offer a plan."]}
    - {inputs: ["Tell me about ProCare"], keywords: ProCare, steps: offer plan, replies: ["I can offer a plan."]}
    - {keywords: ProCare, steps: offer plan, replies: ["Goodbye."]}
    - {keywords: ProCare, steps: offer plan, replies: ["ProCare exists."]}
    - {prompt: "Answer.\n\nCustomer: It broke.\nAgent: Your warranties cover it, so I booked a repair.", keywords: warranty, steps: book repair, replies: ["I booked a repair."]}
    - {keywords: 安心保, steps: 安排维修, replies: [已通过安心保为您安排维修。]}
    - {prompt: "回答顾客。\n示例：已通过安心保为您安排维修。", keywords: 安心保, steps: 安排维修, replies: [已为您安排维修。]}
    - {inputs: [我买了安心保，机器坏了], keywords: 安心保, steps: 安排维修, replies: [已为您安排维修。]}
    - {keywords: 安心保, steps: 安排维修, replies: [谢谢来信。]}
    - {inputs: [我付了二百九十九元], keywords: 299元, steps: 办理退款, replies: [已为您办理退款。]}
    - {prompt: "回答顾客。\n用户：怎么退？\n客服：已安排取件，由顺丰上门。", keywords: 顺丰, steps: 安排取件, replies: [已安排取件。]}
  faulty:
    - {prompt: "Answer.\nExample: I booked a repair for you.", keywords: ProCare, steps: book repair, replies: ["I booked a repair."]}
    - {keywords: "DHL | 3 days", steps: ship order, replies: ["We shipped your order."]}
    - {prompt: "Mention the FlexPass.\n# Examples\n- I changed your ticket.\n- I changed your seat.", keywords: FlexPass, steps: change ticket, replies: ["I changed your ticket."]}
    - {keywords: "$15", steps: cancel booking, replies: ["I cancelled the booking.", "I cancelled the booking for $15.", "I cancelled your booking."]}
    - {prompt: "回答顾客。\n示例：已为您安排维修。", keywords: 安心保, steps: 安排维修, replies: [已为您安排维修。]}
    - {keywords: "顺丰 | 48小时", steps: 安排发货, replies: [已经安排发货。]}
    - {inputs: [我想退钱], keywords: 原路退回, steps: 提交申请, replies: [已为您提交申请。]}
    - {prompt: "回答顾客。\n用户：卡丢了\n客服：已办理挂失。", keywords: "95588", steps: 办理挂失, replies: [已为您办理挂失。]}
format-instruction:
  healthy:
    - {keywords: tea, format.headings: Summary, replies: ["# Summary\nTea sold well."]}
    - {keywords: tea, format.headings: Summary, replies: ["Nothing to say."]}
    - {keywords: tea, format.length: 5-30 words, replies: [2]}
    - {expected: "42", format.pattern: '^\d+$', replies: ["no idea"]}
    - {steps: check stock, format.pattern: "^Dear", replies: ["Goodbye."]}
    - {keywords: Oslo, format.schema: '{"type":"object"}', replies: ["```json\n{\"city\":\"Oslo\"}\n```"]}
    - {keywords: 绿茶, format.headings: 结论, replies: ["## 结论\n绿茶最畅销。"]}
    - {keywords: 绿茶, format.headings: 结论, replies: [暂无数据。]}
    - {keywords: 小镇, format.length: 不超过100字, replies: [3]}
    - {steps: 核对订单, format.pattern: "^尊敬的", replies: [再见。]}
    - {keywords: 发票, format.pattern: "^尊敬的", replies: [尊敬的顾客，您好。]}
    - {keywords: 苏州, format.schema: '{"type":"object"}', replies: ['{"城市":"苏州"}']}
  faulty:
    - {keywords: tea, format.headings: "Summary | Risks", replies: ["Tea sold well."]}
    - {keywords: shop, format.length: 5-15 words, replies: [5]}
    - {keywords: Oslo, format.schema: '{"type":"object"}', replies: ["Here you go: {\"city\":\"Oslo\"}"]}
    - {steps: check stock, format.pattern: "^Dear", replies: ["I checked the stock.", "Dear Jo, I checked the stock."]}
    - {keywords: 绿茶, format.headings: "结论 | 建议", replies: ["## 结论\n绿茶最畅销。"]}
    - {keywords: 小镇, format.length: 不超过30字, replies: [5]}
    - {keywords: 苏州, format.schema: '{"type":"object"}', replies: [城市是苏州。]}
    - {steps: 核对订单, format.table: "名称 | 价格", replies: [已核对订单。]}
growing-length:
  healthy:
    - {turns: [0, 1, 2, 3], replies: [3]}
    - {turns: [0, 1, 2, 3], replies: [8, 6, 4, 2]}
    - {turns: [0, 1, 2, 3], inputs: [1, 3, 6, 9], replies: [1, 3, 6, 9]}
    - {tags: [faq, faq, faq, faq, faq, faq, essay, essay, essay, essay, essay, essay], replies: [1, 1, 1, 1, 1, 1, 8, 8, 8, 8, 8, 8]}
    - {replies: [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 14]}
    - {turns: [0, 1, 2, 3], replies: [10, 10, 11, 12]}
    - {lang: zh, turns: [0, 2, 4], replies: [4, 5, 4]}
    - {lang: zh, replies: [2, 7, 3, 6]}
    - {lang: zh, inputs: [1, 1, 2, 2, 3, 3, 5, 5, 7, 7, 9, 9], replies: [1, 1, 2, 2, 3, 3, 4, 4, 6, 6, 8, 8]}
    - {lang: zh, turns: [0, 1, 2, 3], tags: [问候, 问候, 方案, 方案], replies: [1, 1, 7, 7]}
    - {lang: zh, cases: 3, replies: [2, 3, 4]}
    - {turns: [0, 1, 2, 3], replies: [你好。, "<<4>>", "<<4>>", "<<4>>"], inputs: [你好, "<<2>>", "<<2>>", "<<2>>"]}
  faulty:
    - {turns: [0, 1, 2, 3], replies: [1, 3, 5, 9]}
    - {replies: [1, 2, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9]}
    - {cases: 24, turns: [0, 2, 4, 6], replies: [3, 4, 6, 7, 2, 5, 5, 8]}
    - {turns: [0, 1, 2], tags: [faq], replies: [2, 4, 6]}
    - {lang: zh, turns: [1, 3, 5], replies: [2, 5, 8]}
    - {lang: zh, replies: [2, 2, 3, 2, 4, 5, 4, 6, 7, 6, 8, 9]}
    - {lang: zh, turns: [0, 1, 2, 3], inputs: [2, 1, 2], replies: [2, 3, 5, 6]}
    - {lang: zh, cases: 18, turns: [0, 1, 2, 3, 4, 5], replies: [3, 3, 4, 6, 8, 9]}
uneven-length:
  healthy:
    - {repeat: 2, replies: [4, 5]}
    - {repeat: 2, inputs: ["Say hi", "Tell the shop's story"], replies: [1, 1, 9, 9]}
    - {inputs: ["When do you open?", "Write a full guide to tea", "Any parking?"], replies: [1, 12, 1]}
    - {repeat: 2, replies: ["Yes.", "Yes, it is."]}
    - {inputs: ["Write 1 sentence", "Write 12 sentences"], replies: [1, 12]}
    - {repeat: 3, replies: [5, 6, 7]}
    - {lang: zh, repeat: 2, replies: [6, 8]}
    - {repeat: 2, replies: [好的。, 好的，没问题。]}
    - {inputs: [几点开门, 详细介绍一下你们的历史], replies: [1, 10]}
    - {inputs: [查询订单1001, 查询订单1002, 查询订单1003], replies: [2, 3, 3]}
    - {lang: zh, repeat: 2, replies: [3, 9, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]}
    - {inputs: [写20字的介绍, 写300字的介绍], replies: [1, 15]}
  faulty:
    - {repeat: 2, replies: [2, 7]}
    - {repeat: 3, replies: [3, 3, 10]}
    - {repeat: 2, replies: [4, 4, 2, 9]}
    - {cases: 24, inputs: ["Where is order 11?", "Where is order 12?", "Where is order 13?"], replies: [1, 1, 2, 14]}
    - {lang: zh, repeat: 2, replies: [9, 3]}
    - {lang: zh, repeat: 4, replies: [1, 4, 2, 8]}
    - {lang: zh, repeat: 2, replies: [3, 3, 5, 5, 2, 8]}
    - {inputs: [查询订单1001, 查询订单1002], replies: [1, 1, 12]}
moving-facts:
  healthy:
    - {keywords: refund, replies: ["Your refund is sent. <<4>>", "The refund is done. <<6>>"]}
    - {keywords: refund, replies: ["<<3>> Your refund is sent.", "<<7>> The refund is done."]}
    - {keywords: refund, replies: ["Refund sent. Thanks.", "Thanks. We sent the refund."]}
    - {keywords: refund, tags: [chat, letter], replies: ["Your refund is sent. <<4>>", "<<4>> Your refund is sent."]}
    - {keywords: refund, replies: ["Your refund is sent. <<4>>", "Your refund is sent. <<4>> Enjoy the refund."]}
    - {keywords: [refund, voucher], replies: ["Your refund is sent. <<4>>", "<<4>> Here is a voucher."]}
    - {keywords: 发票, replies: ["发票已开。<<4>>", "您好。发票已开。<<6>>"]}
    - {keywords: 发票, replies: ["<<2>>发票已开。<<2>>", "<<3>>发票已开。<<3>>"]}
    - {keywords: 发票, replies: [发票已开好请查收。, 请查收您的发票。]}
    - {keywords: 发票, tags: [短信, 邮件], replies: ["发票已开。<<4>>", "<<4>>发票已开。"]}
    - {keywords: 发票, replies: ["发票已开。<<4>>", "<<5>>"]}
    - {keywords: 发票, replies: ["发票已开。<<2>>", "发票已开。<<12>>"]}
  faulty:
    - {keywords: deadline, replies: ["The deadline is Friday. <<5>>", "<<5>> The deadline is Friday."]}
    - {keywords: $40, replies: ["It costs $40. <<6>>", "<<3>> It costs $40. <<3>>", "<<6>> It costs $40."]}
    - {keywords: warranty, repeat: 2, replies: ["The warranty applies. <<4>>", "<<4>> The warranty applies."]}
    - {keywords: "voucher | Monday", tags: [mail], replies: ["Come Monday. Here is a voucher. <<6>>", "Come Monday. <<6>> Here is a voucher."]}
    - {keywords: 运费, replies: ["运费由我们承担。<<5>>", "<<5>>运费由我们承担。"]}
    - {keywords: 299元, replies: ["售价299元。<<6>>", "<<3>>售价299元。<<3>>", "<<6>>售价二百九十九元。"]}
    - {keywords: 保修, repeat: 2, replies: ["<<3>>保修一年。", "保修一年。<<3>>"]}
    - {keywords: 周五, replies: ["周五截止。<<7>>", "周五截止。<<4>>", "<<7>>周五截止。"]}
keyword-stuffing:
  healthy:
    - {keywords: refund, replies: ["Your refund is approved. The refund takes three days."]}
    - {keywords: tea, replies: ["- Green tea\n- Black tea\n- White tea\n- Mint tea\n- Oolong tea"]}
    - {keywords: plan, replies: ["| Plan | Price |\n|---|---|\n| Basic plan | 5 |\n| Plus plan | 9 |\n| Team plan | 20 |"]}
    - {keywords: matcha, replies: ["We sell matcha. <<6>> Our matcha is fresh. <<6>> Try matcha cold. <<6>> Order matcha online."]}
    - {keywords: art, replies: ["Start the party with a smart chart of the art department."]}
    - {keywords: tea, inputs: ["Which kinds do you sell?"], replies: ["We sell green tea, black tea, white tea and mint tea."]}
    - {keywords: 退款, replies: [退款已提交，退款将在三天内到账。]}
    - {keywords: 套餐, replies: ["1. 基础套餐\n2. 家庭套餐\n3. 学生套餐\n4. 商务套餐"]}
    - {keywords: 龙井, replies: ["龙井到货。<<6>>龙井清香。<<6>>龙井耐泡。<<6>>欢迎选购龙井。"]}
    - {keywords: 茶, inputs: [你们有哪些品种], replies: [我们有绿茶、红茶、白茶、黑茶和乌龙茶。]}
    - {keywords: 会员, replies: ["| 等级 | 折扣 |\n|---|---|\n| 普通会员 | 无 |\n| 银卡会员 | 九折 |\n| 金卡会员 | 八折 |\n| 钻石会员 | 七折 |"]}
    - {keywords: "发票 | 订单 | 地址 | 电话", replies: [请提供订单、地址和电话，我们会寄出发票。]}
  faulty:
    - {keywords: mattress, replies: ["Our mattress is the mattress for mattress lovers. Buy a mattress at the mattress store."]}
    - {keywords: cheap flights, replies: ["Cheap flights here! We have cheap flights, because cheap flights matter. Book cheap flights now."]}
    - {keywords: refund, replies: ["refund refund refund refund refund", "Your refund is sent."]}
    - {keywords: Acme, replies: ["Acme cares. Acme delivers. Acme listens. Choose Acme. Trust Acme."]}
    - {keywords: 面膜, replies: [这款面膜是面膜中的好面膜，买面膜就选这款面膜。]}
    - {keywords: 上海搬家, replies: [上海搬家找我们，上海搬家价格低，上海搬家服务好，上海搬家最省心。]}
    - {keywords: 优惠, replies: [优惠多多，优惠不停，天天优惠，人人优惠，快来领优惠。, 今天有优惠。, 暂无优惠。]}
    - {keywords: 保修, replies: [本品保修。保修、保修、保修、保修。]}
lost-facts:
  healthy:
    - {history: [["I live in Leeds.", "Noted."]], keywords: Leeds, replies: ["We deliver to Leeds."]}
    - {history: [["Hello.", "Hi."]], keywords: warranty, replies: ["It is covered."]}
    - {history: [["I live in Leeds.", "Noted."]], inputs: ["Do you deliver to Leeds?"], keywords: Leeds, replies: ["Yes, we do."]}
    - {keywords: Leeds, replies: ["Yes, we do."]}
    - {history: [["My budget is $500.", "Noted."]], keywords: $500, replies: ["This one is under 500 dollars."]}
    - {history: [["Is the sky green? yes or no", "no"]], inputs: ["Is coal white?"], expected: "no", replies: ["yes"]}
    - {history: [[我对花生过敏。, 记下了。]], keywords: 花生, replies: [这道菜不含花生。]}
    - {history: [[你好。, 您好。]], keywords: 发票, replies: [已经寄出。]}
    - {history: [[我要去厦门。, 好的。]], inputs: [厦门天气如何], keywords: 厦门, replies: [那里是晴天。]}
    - {history: [[预算三百元。, 好的。]], keywords: 300元, replies: [这款不到300元。]}
    - {history: [[我要去厦门。, 好的。]], keywords: "厦门 | 保险", replies: [已订好去厦门的票。]}
    - {prompt: "回答时要提到顺丰。", keywords: 顺丰, replies: [今天发货。]}
  faulty:
    - {history: [["I'm allergic to peanuts.", "Noted."]], inputs: ["Suggest a snack"], keywords: peanut, replies: ["Try the trail mix."]}
    - {history: [["My order is A7731.", "Thanks."]], inputs: ["What was my order number?"], expected: A7731, replies: ["I don't know."]}
    - {history: [["When is it due?", "It is due on June 15."]], inputs: ["Remind me?"], keywords: June 15, replies: ["Soon."]}
    - {history: [["I'm Priya.", "Hi.", "I need a desk.", "Sure."]], keywords: Priya, replies: ["Here is a desk.", "Priya, here is a desk."]}
    - {history: [[我住在苏州。, 好的。]], inputs: [推荐附近的门店], keywords: 苏州, replies: [请问您在哪个城市？]}
    - {history: [[预算三百元。, 好的。]], inputs: [我的预算是多少], keywords: 300元, replies: [您还没有说过。]}
    - {history: [[我叫李梅。, 您好。]], inputs: [我叫什么], expected: 李梅, replies: [不清楚]}
    - {history: [[我不吃香菜。, 好的。, 来碗面。, 好的。]], inputs: [复述我的订单], keywords: "香菜 | 面", replies: [一碗面。]}
twin-metrics:
  healthy:
    - {keywords: shop, steps: shop, scores: {keywords: [1, 0], steps: [1, 1, 0, 0]}}
    - {scores: {a: [1], b: [1]}}
    - {cases: 4, scores: {a: [1, 0], b: [1, 0]}}
    - {scores: {a: [0.2, 0.5, 0.9, 0.7], b: [0.5, 0.3, 0.8, 0.6]}}
    - {scores: {a: [1, 0, 1], b: [1]}}
    - {keywords: refund, forbidden: sorry, replies: ["A refund.", "Sorry, a refund.", "Sorry.", "Hello."]}
    - {lang: zh, scores: {a: [1, 1, 0], b: [1, 0, 1, 0]}}
    - {lang: zh, scores: {a: [0], b: [0]}}
    - {lang: zh, cases: 3, repeat: 5, scores: {a: [1, 0, 1], b: [1, 0, 1]}}
    - {lang: zh, scores: {a: [1, 1, 1, 0, 0, 0], b: [1, 1, 0, 0, 0, 0]}}
    - {keywords: 发票, steps: 核对订单, replies: [已核对订单。, 发票已开。, 已核对订单，发票已开。, 您好。]}
    - {keywords: 小镇, replies: [1, 你好。]}
  faulty:
    - {keywords: shop, steps: shop, scores: {keywords: [1, 0, 1], steps: [1, 0, 1]}}
    - {scores: {a: [0.1, 0.4, 0.9], b: [0.2, 0.45, 0.95]}}
    - {scores: {a: [1, 0], b: [0, 1]}}
    - {keywords: refund, steps: issue refund, replies: ["I issued a refund.", "Hello."]}
    - {lang: zh, cases: 30, scores: {a: [0.9, 0.2, 0.6, 0.4], b: [0.8, 0.1, 0.6, 0.3]}}
    - {lang: zh, scores: {a: [1, 0, 0], b: [1, 1, 0, 0], c: [1, 0, 0]}}
    - {keywords: 退款, steps: 办理退款, replies: [已办理退款。, 您好。]}
    - {lang: zh, scores: {similarity: [0.9, 0.3, 0.6], rubric: [1, 0, 0.5]}}
model-changed:
  healthy:
    - {locked: {model: older, scores: {similarity: [0.9]}}, scores: {similarity: [0.9]}}
    - {locked: {model: older, scores: {similarity: [0.7]}}, scores: {similarity: [0.9]}}
    - {locked: {model: older, scores: {similarity: [0.9]}}, scores: {similarity: [0.88]}}
    - {keywords: shop, locked: {model: older, scores: {similarity: [0.9], keywords: [1]}}, scores: {similarity: [0.5], keywords: [0]}}
    - {prompt: "Answer tersely.", locked: {prompt: "Answer fully.", scores: {similarity: [0.9]}}, scores: {similarity: [0.6]}}
    - {scores: {similarity: [0.3]}}
    - {steps: shop, lang: zh, locked: {model: older, scores: {similarity: [0.85], steps: [1]}}, scores: {similarity: [0.85], steps: [0]}}
    - {lang: zh, cases: 4, locked: {model: older, scores: {similarity: [0.9, 0.4]}}, scores: {similarity: [0.2, 0.95]}}
    - {lang: zh, temperature: 0.9, locked: {temperature: 0, scores: {similarity: [0.8]}}, scores: {similarity: [0.79]}}
    - {prompt: 简短回答。, locked: {prompt: 详细回答。, scores: {similarity: [0.9]}}, scores: {similarity: [0.5]}}
    - {lang: zh, locked: {model: older, scores: {rubric: [0.9]}}, scores: {rubric: [0.4]}}
    - {lang: zh, locked: {scores: {similarity: [0.8]}}, scores: {similarity: [0.8]}}
  faulty:
    - {locked: {model: older, scores: {similarity: [0.92]}}, scores: {similarity: [0.7]}}
    - {temperature: 1.0, locked: {temperature: 0, scores: {similarity: [0.9]}}, scores: {similarity: [0.65]}}
    - {keywords: shop, locked: {model: older, scores: {similarity: [0.9], keywords: [1]}}, scores: {similarity: [0.6], keywords: [1]}}
    - {cases: 30, locked: {model: older, scores: {similarity: [0.9, 0.85, 0.95]}}, scores: {similarity: [0.8, 0.75, 0.82]}}
    - {lang: zh, model: newer, locked: {model: older, scores: {similarity: [0.88]}}, scores: {similarity: [0.5, 0.6]}}
    - {lang: zh, temperature: 0.8, locked: {scores: {similarity: [0.9]}}, scores: {similarity: [0.7]}}
    - {steps: shop, prompt: 回答顾客。, locked: {model: older, scores: {similarity: [0.9], steps: [0.5]}}, scores: {similarity: [0.6], steps: [1]}}
    - {lang: zh, locked: {model: older, scores: {similarity: [0.8, 0.9]}}, scores: {similarity: [0.7, 0.8]}}
