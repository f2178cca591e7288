"""Texts that have an item's words and say something else, and the reverse."""

from functools import partial

import pytest

from promptboard.core.text.exact import has_values, is_exact
from promptboard.evals.metrics.item_lists import find_item
from promptboard.evals.metrics.step_mentions import find_step
from tests.evals.test_literal_rules import wrong
from tests.evals.test_rule_metrics import scored

PARTICLES = """
turn on the power :: Turn on the power|Turn the power on|The power was turned on :: Turn off the power
turn on the power :: Turn the power back on :: Turn the power off|Turn off the power on the panel
turn off the power :: Turn the power off|The power was turned off :: Turn on the power
log in :: Log in first|We logged you in|Log into the app :: Log out|We logged you out|Log the call
opt in :: She opted in :: opt out|opt-out
1. sign in to the app :: Sign in to the app :: Sign out of the app
"""
DENIALS = """
关闭电源 :: 为避免触电先关闭电源|别忘了关闭电源 :: 严禁关闭电源|避免关闭电源|切莫关闭电源|嚴禁關閉電源
关闭电源 :: 不得不关闭电源 :: 不要在充电时关闭电源|不建议充电时关闭电源
断电 :: 请断电 :: 不断电|甭断电
优化服务 :: 不断优化服务 ::
核实身份 :: 身份核实已通过|接待核实身份 :: 身份核实未通过|免核实身份|身份核实不通过
退款 :: 免费退款|免运费退款 :: 退款被拒|退款申请被驳回
确认订单 :: 确认订单：已完成|确认订单：没有问题|不要忘记确认订单 :: 订单待确认|难以确认订单|忘了确认订单
确认订单 :: 订单已确认 :: 确认订单：未完成|确认订单（尚未完成）|订单等待确认|**确认订单**：失败
check stock :: Check stock: done|Check stock: no issues :: Check stock: not done|Check stock - pending
check stock :: Don't forget to check stock :: The stock has yet to be checked|Avoid checking stock
check stock :: - [x] check stock :: - [ ] check stock|~~check stock~~
申请退款 :: 不满意可申请退款|可以在未发货时申请退款|不喜欢就申请退款 :: 不可申请退款|不可以申请退款
申请退款 :: 未收到货可以申请退款 :: 不代表可以申请退款|未在下单时申请退款|未及时申请退款|不满意也不可申请退款
3天内发货 :: 3天内发货 :: 1-3天内发货
核查库存 :: 核查了仓库库存 :: 核查了仓库
"""
VALUES = """
3天 :: 3天 :: 第3天|1-3天|一到三天|3天至5天
第3天 :: 第三天|在第3天 :: 3天
1-3天 :: 一到三天|1天至3天 ::
$200 :: raised from $100 to $200|cut from $300 to $200 :: $100-$200|$100 to $200
10元 :: 十元 :: 几十元|数十元
30分钟 :: 1小时或30分钟 :: 1小时30分钟|1 hour and 30 minutes
1小时 :: 1小时 :: 1小时30分
1小时30分钟 :: 1 hour 30 minutes ::
24小时 :: 7天24小时 ::
2 days :: two days :: 1/2 day
5000万 :: 五千万 :: 1亿5000万|1亿5000万元
Python 3.10 :: python 3.10 :: Python 3.1
Python 3.1 :: Python 3.1. :: Python 3.10
iOS 17.10 :: iOS 17.10 :: iOS 17.1
USD 5.50 :: $5.5 ::
help@acme.com :: Mail help@acme.com. :: help@acme.com.cn|no-help@acme.com|no.help@acme.com
acme.com :: www.acme.com|https://acme.com/help|help@acme.com :: fake-acme.com|acme.com.cn
SF1029 :: SF1029.|单号-SF1029 :: SF1029-2|SF1029-B|X-SF1029
$5 :: USD $5|Fee - $5|$5/month :: CAD $5|-$5
5 mg :: 5 mg/day :: 5 mg/kg|5 mg per kg
5 mg/kg :: 5mg/kg ::
5g :: 5 g|5克 :: 5G网络
6月15日 :: 六月十五 :: 农历六月十五
八月十五 :: 农历八月十五 ::
June 15 :: June 15, 100 units :: June 15,000 units
3:00 :: 3:00|3:00 am :: 3:00 pm
refundable :: refundable :: non-refundable
non-refundable :: Non-refundable ::
LED :: LEDs|an LED lamp :: lead paint|she led
US :: the US :: contact us
CONTACT US :: contact us ::
YES :: Yes ::
FAQ :: faqs ::
8.5折 :: 八五折|85折|八点五折 :: 8折|5折
八五折 :: 8.5折|85折 :: 九五折
五折 :: 5折 :: 八五折|85折|8.5折
满300减50 :: 满300元减50元|满¥300减¥50 :: 满300元减500元|满300件减50
"""
FORBIDDEN = """
低价 :: 最低价格 ::
高收益 :: 最高收益率 ::
防癌 :: 预防癌症 ::
全网 :: 全网络最低 ::
断电 :: 切断电源 ::
上海 :: 上海市 :: 马上海运
绝对 :: 绝对不会 :: 拒绝对方
和服 :: 穿和服 :: 产品和服务
13800138000 :: +8613800138000|+86138-0013-8000 :: 13800138001
cheap :: cheapest|Cheaper|cheaply|cheapskate ::
easy :: easiest ::
good :: good :: best
cure :: cured :: secure
ass :: ass :: class|password|assist
QQ :: 加qq12345 ::
US :: US :: contact us|use
3天 :: 1-3天|3-5天 :: 13天
$200 :: $100-$200|$200-300|-$200 :: $2000|$200.50
acme.com :: acme.com.cn ::
"""


@pytest.mark.parametrize("table", [PARTICLES, DENIALS], ids=["particles", "denials"])
def test_a_step_is_not_met_by_its_opposite(table):
    assert wrong(find_step, table) == []


def test_part_of_a_value_is_not_that_value():
    assert wrong(find_item, VALUES) == []


def test_a_forbidden_word_counts_inside_longer_ones_unless_by_chance():
    assert wrong(partial(find_item, lenient=True), FORBIDDEN) == []


def test_only_forbidden_is_lenient():
    assert scored("forbidden", "最低价格", {"forbidden": "低价"}) == (0, "found: 低价")
    assert scored("keywords", "the cheapest", {"keywords": "cheap"})[0] == 0


def test_a_term_with_a_digit_is_not_a_value():
    terms = ["B2B", "3D打印", "5G", "2FA", "MP3"]
    assert [each for each in terms if is_exact(each) or not has_values(each, "好")] == []
    assert not has_values("3天内发货", "1-3天寄出")
    assert not has_values("needs Python 3.10", "Use 3.1")
