import pytest

from promptboard.evals.metrics.item_lists import find_item
from promptboard.evals.metrics.step_mentions import find_step
from tests.evals.test_rule_metrics import scored


def rows(table):
    """Each line is an item, the texts that have it, and the texts that don't."""
    for line in table.strip().splitlines():
        item, found, missed = (each.strip() for each in line.split("::"))
        for texts, expected in ((found, True), (missed, False)):
            yield from ((item, text.strip(), expected) for text in texts.split("|") if text.strip())


def wrong(find, table):
    return [
        (item, text, expected) for item, text, expected in rows(table) if bool(find(item, text)) != expected
    ]


DATES = """
6月15日 :: 6月15号|将于六月十五号发货|2026-06-15|2026/6/15|2026.06.15|on June 15th|15 June :: 6月16日|16月15日
6月15日 :: 06月15日|６月１５日|6 月 15 日 :: 十六月十五日
6月15日 :: 6月15發貨|the 15th of June|Jun. 15, 2026|6/15 :: 6月15元
6月15日 :: 2026年6月15日|2026-06-15T10:30:00Z|15/06/2026 :: 6月150人
6月15日 :: 6月15-18日|6月12日至15日|06-15 :: 6.15|7月15日
6月1日 :: 六月一日|June 1st|6月1号线上开售 :: 6月15日|6月1件|June 10
2026年6月15日 :: 2026-06-15|June 15, 2026 :: 2025年6月15日
2026年6月15日 :: 15 Jun 2026|二〇二六年六月十五日|26年6月15号 :: 6月15日
2026-06-15 :: 2026年6月15号|06/15/2026 :: 2025-06-15
2026-06-15 :: 15.06.2026|15-Jun-2026|2026-06-15-2026-06-18 :: ORD-2026-06-150
June 15 :: June 15th|6月15日|June 12-15. :: June 150|June 16|in June 15 days passed
6月18日 :: 6/15-6/18|2026-06-15-2026-06-18|18-20 June|Jun18|18/06 :: 18-20 July
7月24日 :: July 24 :: 24/7
2026 :: 二〇二六年|2026年6月 :: 20260
May 15 :: 15 May|may 15 :: 15 may be enough
6月 :: 六月份|2026-06-15|6月15日|June 2026 :: 6个月|16月
2026年 :: 2026年6月15日|二零二六年 :: 2025年
每月15号 :: 每月15日 :: 每月16日
June :: June 15 :: Juneau
15日 :: 6月15日 :: 6月25日
1/2 :: 1/2 cup :: January 2
"""
TIMES = """
下午3点 :: 15:00|3pm|3:00 PM|3 p.m.|下午三点整|15点|15：00|下午1点到3点 :: 上午3点|3点|下午3点半|3am
15:30 :: 下午三点半|3:30pm|15点30分|15时30分|15:30:00|下午3:30 :: 3:30|15:31|115:30
3点 :: 下午3点|三点钟|3:00|3 o'clock :: 13点|3点半|三点五公里
上午9点 :: 9:00|09:00|早上九点|9am :: 晚上9点|9pm
12am :: 0:00|晚上12点|凌晨0点 :: 中午12点|12pm
9:00-18:00 :: 9:00至18:00|上午9点到下午6点|9am to 6pm|早9点~晚6点 :: 9:00-17:00
13:00 :: 下午一点|中午1点 :: 便宜一点
"""
MONEY = """
299元 :: ¥299|￥299.00|299块|299块钱|RMB 299 :: $299
299元 :: RMB299|299 yuan|二百九十九元|人民币299|CNY 299 :: 1299元|299美元
299元 :: ¥299元|贰佰玖拾玖元整|**299**元 :: 299日元|299.5元|299块9
299元 :: ¥ 299|299塊|退您299块现金 :: 199到299元|NT$299元|299件|299
¥299 :: 299元|299 yen :: $299|¥2990|¥299万
$5 :: 5 dollars|USD 5|five dollars :: HK$5|$5 CAD|5元|$50
$5 :: US$5.00|5美元|5 USD :: $5-10|$5.50|$5 million|$5m|$5k|€5
$5,000 :: $5k|five thousand dollars :: $5m
1.5万元 :: ¥15,000|一万五千块|¥1.5万 :: 1.5元
9.9元 :: 9块9包邮|九块九|9元9角 :: 9块9个|9元
3元 :: 三块钱|3块|只要3块就行 :: 3块蛋糕
35000元 :: 3万5千元|3万5块 :: 3万元
$5.50 :: 5 dollars and 50 cents :: R$5.50
1元 :: 一块钱 :: 我们一块去
299 :: ¥299|299元|RMB299 :: ¥2,299
£5 :: 5 pounds|5英镑 :: 5 lb
100-150元 :: 100元到150元|¥100~150|¥100-¥150|一百至一百五十块 :: 100-160元|$100-150
100元 :: from 100 yuan to 150 yuan :: 100-150元|¥100到¥150
5 dollars :: $5 to 10 people :: $3 to 5 people|$3-5
满299元包邮 :: 满¥299包邮|滿299塊包郵 :: 满$299包邮
"""
UNITS = """
700公里 :: 700km|700 KM|七百公里 :: 700m|1700km
700公里 :: 700千米|七百千米|700 kilometres|续航700km左右 :: 700 miles|700km/h
5kg :: 5公斤|五千克|5 kilograms|5千克 :: 5斤|5g|15kg|0.5kg
5000米 :: 五千米|5000m :: 5米
5米 :: 5 m|五米 :: 五千米|5mm|5 min
5克 :: 5g :: 5G网络|5克拉
24小时 :: 24h|24 hours|24个小时|二十四小时|a 24-hour line|24H :: 24天|1 day
1.5小时 :: 一个半小时|one and a half hours|1.5h :: 1小时
1 hour :: within an hour|一个小时 :: half an hour|一个半小时
半小时 :: 0.5h|half an hour :: 一个半小时
25℃ :: 25摄氏度|25°C|25 degrees Celsius|二十五度 :: 25℉|-25℃|零下25度
-5℃ :: 零下五度|minus 5 degrees :: 5℃
7天 :: 7 days|7日内|七天|7个自然日 :: 7个工作日|17天|6月7日
3-5个工作日 :: 3 to 5 business days|三到五个工作日|3～5工作日 :: 3-5天
20% :: 百分之二十|twenty percent|20％ :: 120%|20
100% :: 百分之百|百分百 ::
3天 :: 3天半价 :: 3天半
3 apples :: three apples :: 3 kg apples
公里 :: 700公里 :: 700米
2天 :: 两天 :: 第二天
1月 :: 一月份 :: 1/2|1/20吨
第3条 :: 第三条 :: 第十三条
400-123-4567 :: 4001234567|400 123 4567|(400) 123-4567 :: 400-123-4568
13800138000 :: +86 138 0013 8000|138-0013-8000 :: 138001380001
"""
CHINESE_WORDS = """
退货 :: 退貨|可以退貨嗎|无理由退货|可退货款 :: 退换
退貨 :: 申请退货 ::
到账 :: 已到帳|已到賬 ::
回复 :: 請回覆 ::
上海 :: 上海市|发往上海的|马上上海就到 :: 马上海运|馬上海運
断电 :: 请先断电再检查|先断电源 :: 请判断电池是否老化|判断电是否够用
绝对 :: 绝对不会 :: 拒绝对方
和服 :: 穿和服 :: 产品和服务
华人 :: 海外华人 :: 中华人民共和国
退款 :: 申请退款中|退款单 ::
订单 :: 订单号|您的订单已 ::
发货 :: 已发货|发货人 :: 出发货物
微信 :: 加微信号|请添加微信好友 ::
包邮 :: 包邮费 ::
拼多多 :: 拼多多少钱 ::
最 :: 全网最低价 ::
你 :: 你们好 ::
"""
ENGLISH_WORDS = """
refund :: refunds|Refunded|refunding|the refund's :: refundable|nonrefundable
refunds :: a refund ::
cancel :: cancelled|canceled|cancelling :: cancer
send the invoice :: sent the invoices :: send the voice
child :: children :: childish
university :: universities :: universe|universal
new :: new :: news|newer
news :: news :: new
best :: best :: good|better
good :: good :: goods|best
goods :: goods :: good
fee :: fees :: feed
evening :: evenings :: even
app :: apps :: apple
iPhones :: an iPhone ::
text :: texted ::
us :: us :: we|use
car :: cars :: care|caring|cared
Tim :: Tim :: timed|times
help@shop.com :: help@shop.com :: helps@shops.com
BOOK-12 :: book-12 :: BOOKS-12
"""
STEPS = """
断电 :: 请先断电|先斷電再检查|先断了电再说 :: 请判断电池是否老化|我判断了电池的状态|不要断电
确认订单状态 :: 已為您確認了訂單的狀態|訂單狀態已確認 :: 無法確認訂單狀態|確認訂單狀態失敗
确认订单 :: 请确认订单号|确认一下您的订单 ::
确认地址 :: 已确认收货地址|地址已确认 :: 已确认收货网址
审核通过 :: 您的审核已通过 :: 已发送审核通知
退款299元 :: 已为您退款¥299|退款金额为299块 :: 已退款$299|退款1299元
退款299 :: 已退款299元 ::
6月15日发货 :: 将于2026-06-15发货|六月十五号为您发货 :: 6月16日发货
ship on June 15 :: It ships on the 15th of June|On June 15, 2026 we shipped it :: It ships on June 16
call at 3pm :: We will call you at 3 p.m.|Called at 15:00 :: We will call at 3am
give 20% off :: We gave twenty percent off :: We gave $20 off
cancel the booking :: Your bookings were cancelled|The booking cancellation is done ::
state the hours :: It states 24 hours ::
说明工作日 :: 已说明需要3个工作日 ::
已经寄出 :: 包裹已经寄出了 ::
apologize :: We apologised ::
withdraw cash :: She withdrew the cash ::
read the news :: I read the news :: I read the new one
"""


@pytest.mark.parametrize("table", [DATES, TIMES, MONEY, UNITS], ids=["dates", "times", "money", "units"])
def test_a_value_is_found_however_it_is_written_and_no_other_is(table):
    assert wrong(find_item, table) == []


@pytest.mark.parametrize("table", [CHINESE_WORDS, ENGLISH_WORDS], ids=["zh", "en"])
def test_a_word_is_found_in_its_forms_and_not_across_other_words(table):
    assert wrong(find_item, table) == []


def test_steps_follow_the_same_rules():
    assert wrong(find_step, STEPS) == []


def test_places_are_those_of_the_text_as_written():
    assert find_item("299元 / 退货", "可退貨，退￥２９９") == [1, 5]
    assert find_step("check stock / 查库存", "Can't check stock. 查庫存. Checked stock.") == [21, 32]


def test_a_copy_in_traditional_characters_is_not_distinct():
    assert scored("distinctness", "每天新鮮烘焙", {"competitors": "每天新鲜烘焙"})[0] == 0


def test_the_three_metrics_use_the_rules():
    reply = "請判斷電池是否老化。6月15号退貨，退¥299。"
    assert scored("keywords", reply, {"keywords": "6月15日|299元|退货|700公里"}) == (0.75, "missing: 700公里")
    assert scored("steps", reply, {"steps": "断电|退货"}) == (0.5, "missing: 断电")
    assert scored("forbidden", reply, {"forbidden": "换货|退货"}) == (0, "found: 退货")
