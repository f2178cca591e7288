import pytest

import promptboard as pb
from promptboard.datasets.item_cells import split_cell
from promptboard.errors import PromptboardWarning
from promptboard.evals.metrics import shapes
from promptboard.evals.metrics.builtin import metric_of
from promptboard.evals.metrics.item_lists import parse_items
from promptboard.evals.metrics.tool_cells import demands


@pytest.mark.parametrize("column", ["keywords", "steps", "forbidden"])
@pytest.mark.parametrize(
    "cell",
    [
        "确认订单、核查库存",
        "确认订单；核查库存。",
        "确认订单;核查库存",
        "确认订单｜核查库存",
        "确认订单→核查库存",
        "确认订单 -> 核查库存",
        "①确认订单②核查库存",
        "① 确认订单；② 核查库存",
        "1.确认订单 2.核查库存",
        "1. 确认订单\n2. 核查库存",
        "1、确认订单，2、核查库存",
        "（1）确认订单（2）核查库存",
        "一、确认订单 二、核查库存",
        "第一步：确认订单，第二步：核查库存",
        "- 确认订单\n- 核查库存",
        "“确认订单”“核查库存”",
        '["确认订单", "核查库存"]',
    ],
)
def test_these_marks_separate_beyond_doubt(cell, column):
    assert parse_items(cell, column) == ["确认订单", "核查库存"]
    assert not split_cell(cell, column).doubts


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("1,000元、1，500元", ["1,000元", "1，500元"]),
        ("1.5元、2.5元", ["1.5元", "2.5元"]),
        ("1.7天退货 2.包邮", ["7天退货", "包邮"]),
        ("/退(款|货)，\\d{1,3}天/、运费", ["/退(款|货)，\\d{1,3}天/", "运费"]),
        ("运费、/保证|承诺/", ["运费", "/保证|承诺/"]),
        ("“亲，您好”、运费", ["亲，您好", "运费"]),
        ("见《退货、换货须知》、运费（北京、上海）另算", ["见《退货、换货须知》", "运费（北京、上海）另算"]),
        ("退款／退钱、运费 / 邮费", ["退款 / 退钱", "运费 / 邮费"]),
        ("https://a.cn/x,y、运费", ["https://a.cn/x,y", "运费"]),
        ("Hello, world、运费", ["Hello, world", "运费"]),
        ("iPhone、iPad", ["iPhone", "iPad"]),
        ("Thanks, team|1. a -> b", ["Thanks, team", "1. a -> b"]),
        (["亲，您好", "甲、乙"], ["亲，您好", "甲、乙"]),
    ],
)
def test_a_mark_inside_an_item_does_not_cut_it(cell, items):
    assert parse_items(cell, "keywords") == items
    assert not split_cell(cell, "keywords").doubts


@pytest.mark.parametrize(
    ("column", "cell", "items"),
    [
        ("forbidden", "便宜，保证", ["便宜", "保证"]),
        ("forbidden", "便宜,保证\n最好", ["便宜", "保证", "最好"]),
        ("forbidden", "便宜 保证", ["便宜", "保证"]),
        ("forbidden", ["便宜，保证"], ["便宜", "保证"]),
        ("forbidden", "亲，这边建议|便宜", ["亲，这边建议", "便宜"]),
        ("forbidden", "cheap, guarantee", ["cheap, guarantee"]),
        ("keywords", "订单号，物流单号", ["订单号", "物流单号"]),
        ("keywords", "100，200", ["100", "200"]),
        ("keywords", "299元／月", ["299元／月"]),
        ("keywords", "公里/小时", ["公里/小时"]),
        ("keywords", ["订单号，物流单号"], ["订单号，物流单号"]),
        ("steps", "确认订单，核查库存", ["确认订单", "核查库存"]),
        ("steps", "如果缺货，告知用户", ["如果缺货，告知用户"]),
        ("steps", "确认订单后，核查库存", ["确认订单后，核查库存"]),
    ],
)
def test_a_guess_is_reported(column, cell, items):
    assert parse_items(cell, column) == items
    assert len(split_cell(cell, column).doubts) == 1


def test_only_the_strongest_mark_separates_steps():
    assert parse_items("核对姓名、电话→如果缺货，告知用户", "steps") == [
        "核对姓名、电话",
        "如果缺货，告知用户",
    ]
    assert parse_items("核对姓名、电话；退款", "steps") == ["核对姓名、电话", "退款"]


def test_a_setting_is_cut_like_a_cell():
    assert metric_of("keywords=订单号、运费").settings["items"] == ["订单号", "运费"]
    with pytest.warns(PromptboardWarning, match='"便宜，保证" is cut at "，"'):
        assert metric_of("forbidden=便宜，保证").settings["items"] == ["便宜", "保证"]
    assert pb.metrics.forbidden(["亲，您好"]).settings["items"] == ["亲，您好"]


def called(cell):
    return {each.name: not each.never for each in demands(cell)}


@pytest.mark.parametrize("cell", ["find、refund", "find->refund", "①find②refund", "1. find 2. refund"])
def test_tools_take_the_same_marks(cell):
    assert called(cell) == {"find": True, "refund": True}


def test_tools_are_ruled_out_in_chinese():
    assert called("不调用工具") == called("无") == {"none": False}
    assert called("find，不要调用refund") == {"find": True, "refund": False}


@pytest.mark.parametrize(
    ("length", "fits"),
    [("5字以下", True), ("5字以上", False), ("少于4字", False), ("不超過4個字", True), ("超过4字", False)],
)
def test_a_length_is_read_in_chinese(length, fits):
    assert (shapes.length(length)("一二三四") == "") is fits


def test_headings_are_separated_by_a_pause_mark():
    assert shapes.headings("结论、理由")("# 结论\n# 理由") == ""
    assert shapes.headings("一、结论")("# 一、结论") == ""
