from pathlib import Path

import pytest

import promptboard as pb
from promptboard.datasets.item_cells import split_cell
from promptboard.datasets.readers import read_table
from promptboard.datasets.titles import readings
from promptboard.errors import CasesError
from promptboard.evals.metrics.item_lists import parse_items
from promptboard.evals.suite import plan_of


def reply(message: str) -> str:
    return message


def misread(column, table):
    found = {cell: "|".join(parse_items(cell, column)) for cell in table}
    return {cell: items for cell, items in found.items() if items != table[cell]}


def test_forbidden_words_are_read_without_what_is_around_them():
    one = [
        "保证（任何形式）",
        "不能说“保证”",
        "不能说保证",
        "保证！",
        "《保证》",
        "“保证”之类的词",
        "保证等字样",
        "保证之类的",
    ]
    two = [
        "保证、绝对等",
        "不得出现：保证、绝对",
        "【保证】【绝对】",
        "【保证、绝对】",
        "保证或绝对",
        "保证和绝对",
        "保证（包括绝对）",
        "不能說保证、绝对",
    ]
    table = (
        dict.fromkeys(one, "保证") | dict.fromkeys(two, "保证|绝对") | {"100% 保证 绝对": "100%|保证|绝对"}
    )
    assert misread("forbidden", table) == {}
    assert [cell for cell in table if not split_cell(cell, "forbidden").doubts] == []


def test_single_quotes_and_a_bar_typed_as_a_character_separate():
    assert (
        misread("forbidden", dict.fromkeys(["'保证','绝对'", "保证丨绝对"], "保证|绝对") | {"如果": "如果"})
        == {}
    )


@pytest.mark.parametrize("cell", ["保证·绝对", "如保证、绝对", "'保证、绝对'", "三~五天", "如有问题"])
def test_a_forbidden_cell_that_may_be_a_list_stays_and_gets_a_warning(cell):
    found = split_cell(cell, "forbidden")
    assert (found.items, bool(found.doubts)) == (cell.split("、"), True)


def test_an_item_that_only_looks_wrapped_stays():
    cells = ["请稍等", "平等", "不能退款", "和平", "或许", "/保证(金)?/", "7 天包退", "不能使用优惠券"]
    assert misread("forbidden", {each: each for each in cells} | {"“保证！”": "保证！"}) == {}
    assert [cell for cell in cells if split_cell(cell, "forbidden").doubts] == []


@pytest.mark.parametrize("cell", ["VIP 保证", "不得承诺退款时间", "最*"])
def test_a_forbidden_cell_that_no_reply_would_have_gets_a_warning(cell):
    assert split_cell(cell, "forbidden").doubts


def test_keywords_and_steps_are_read_without_what_is_around_them():
    keywords = {
        "【拆机】": "拆机",
        "#拆机 #断电": "拆机|断电",
        "拆机（必须）": "拆机",
        "退款或换货": "退款 / 换货",
    }
    keywords |= {
        "必须包含：拆机、断电等": "拆机|断电",
        "7天或15天退款": "7天或15天退款",
        "型号：A1": "型号：A1",
    }
    assert misread("keywords", keywords) == {}
    steps = dict.fromkeys(
        ["首先断电，然后拆机", "先断电，再拆机", "先断电再拆机", "【断电】【拆机】"], "断电|拆机"
    )
    assert misread("steps", steps | {"再次确认": "再次确认"}) == {}


def test_a_cell_that_refers_to_another_is_refused():
    with pytest.raises(CasesError, match="refers to another cell"):
        plan_of(pb.Suite(reply, [{"message": "好", "禁用词": "同上"}]))


def test_a_note_that_changes_a_title_wins_or_leaves_it_unread():
    forbidden = ["关键词（禁用）", "关键词（不得出现）", "禁用关键词", "keywords（禁用）", "禁用词（关键词）"]
    keywords = ["关键词（不区分大小写）", "关键词（必须包含）", "期望输出（关键词）"]
    table = dict.fromkeys(forbidden, "forbidden") | dict.fromkeys(keywords, "keywords")
    table |= {"关键词（回复里不要带这些）": "", "禁用词（必须包含）": "", "问题（敏感）": "input"}
    table |= {"字数限制（至少）": "", "行动号召（禁止）": "", "行动号召（有/无）": "call_to_action"}
    table |= {
        "期望工具（禁止调用，逗号分隔）": "",
        "情感（类别）": "sentiment",
        "字数范围（下限-上限）": "format.length",
    }
    assert {title: "".join(each.role for each in readings(title)) for title in table} == table


@pytest.mark.parametrize("slot", ["{问题}", "｛问题｝"])
def test_a_chinese_title_in_single_braces_gets_a_warning(slot):
    Path("p.md").write_text(f"请回答：{slot}", encoding="utf-8")
    plan = plan_of(pb.Suite(pb.load("p.md", model="openai:gpt-4o"), [{"问题": "好", "关键词": "好"}]))
    assert any("{问题} is sent as it is" in each for each in plan.warnings)


def test_the_encoding_of_a_prompt_does_not_break_a_sheet_in_utf8():
    Path("a.csv").write_text("问题,关键词\n你好吗,好\n", encoding="utf-8")
    assert read_table(Path("a.csv"), known=(), encoding="gbk").columns == ["问题", "关键词"]


def test_columns_with_no_values_are_not_called_unused():
    with pytest.raises(CasesError, match="no value in any case: 关键词, 禁用词") as caught:
        plan_of(pb.Suite(reply, [{"问题": "好", "关键词": "暂无", "禁用词": "N/A"}]))
    assert "nothing uses" not in str(caught.value)
