import json
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

import promptboard as pb
from promptboard.dashboard.cases.append import NewCase, append_case
from promptboard.dashboard.cases.file import CaseFile
from promptboard.datasets.loader import load_cases
from promptboard.datasets.readers import read_table
from promptboard.datasets.titles import group_of, readings
from promptboard.errors import CasesError
from promptboard.evals.suite import plan_of
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.runtime.target import Target


class Ticket(BaseModel):
    团队: str
    urgent: bool
    items: list[str]


def reply(message: str) -> str:
    return "订单号是1，最便宜"


def route(message: str) -> Literal["退货", "物流"]:
    return "退货"


def ticket(message: str) -> Ticket: ...
def grounded(question: str, context: str) -> str: ...
def chat(message: str, past: pb.History) -> str: ...


def sheet(text, name="用例.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def read(text, target=reply, name="用例.csv", encoding="utf-8", **renames):
    return load_cases(sheet(text, name, encoding), Target(target), renames)


@pytest.mark.parametrize(
    ("role", "titles"),
    [
        (
            "input",
            "输入|问题|用户问题|用戶輸入|*问题（必填）|问题 Question|Question（问题）|输入\nInput|问 题",
        ),
        ("expected", "期望输出|预期结果|标准答案|預期輸出|正确答案|期望输出/Expected|期望回复："),
        ("keywords", "关键词|關鍵字|关键词（用顿号分隔）|必含关键词|Keywords 关键词|关键词列表"),
        ("steps", "步骤|處理步驟"),
        ("reference", "参考答案|參考回覆"),
        ("source", "来源|原文|资料|參考資料"),
        ("forbidden", "禁用词|違禁詞|不得出现的词"),
        ("sentiment", "情感|語氣|期望语气"),
        ("call_to_action", "行动号召|行動呼籲"),
        ("competitors", "竞品|競品文案"),
        ("rubric", "评分标准|評分標準"),
        ("tags", "标签|標籤"),
        ("group", "分组|組別"),
        ("id", "编号|序號|用例ID|问题 ID"),
        ("history", "历史|對話歷史|聊天记录"),
        ("tools", "工具|期望调用的工具"),
        ("format.length", "格式.长度|format.字数|字数限制"),
        ("format.headings", "格式．標題"),
        ("expected.team", "期望.team|预期结果：team|期望_team"),
    ],
)
def test_a_title_is_read_however_it_is_written(role, titles):
    assert [readings(each)[0].role for each in titles.split("|")] == [role] * len(titles.split("|"))


@pytest.mark.parametrize("title", ["备注", "问题类型", "输入长度说明", "负责人", "答案A", "expected (old)"])
def test_another_title_is_left_alone(title):
    assert readings(title) == ()


@pytest.mark.parametrize("separator", [",", "，", "；"])
def test_a_sheet_in_gbk_with_a_title_row_needs_no_flags(separator):
    rows = [
        "客服测试用例",
        "序号,用户问题,关键词（用顿号分隔）,禁用词,标签,分组",
        "1,到哪了,订单号、运费,无,#时效 #术语,基准组",
    ]
    rows.append("2,多少钱,订单号,便宜、保证,价格,压力测试")
    file = sheet("\r\n".join(rows).replace(",", separator), encoding="gbk")
    run = pb.Suite(reply, file, gates={"keywords@压力": 1, "forbidden": 1}).run()
    assert [(each.case.id, each.case.labels, each.scores) for each in run.trials] == [
        ("1", ("时效", "术语", "baseline"), {"keywords": 0.5}),
        ("2", ("价格", "stress"), {"keywords": 1, "forbidden": 0}),
    ]
    assert [(each.name, each.verdict) for each in run.gates] == [
        ("keywords@stress", "pass"),
        ("forbidden", "fail"),
    ]
    assert any('"用户问题" as message' in each for each in run.warnings)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "测试用例:\n- 问题: 退吗\n  期望: 退货"),
        ("a.jsonl", '{"輸入": "退吗", "標準答案": "退货"}'),
    ],
)
def test_documents_take_the_same_titles(name, text):
    (case,) = read(text, route, name).cases
    assert (case.inputs, case.expected) == ({"message": "退吗"}, "退货")


def test_a_sheet_in_big5_is_refused_with_the_flag_that_reads_it():
    with pytest.raises(CasesError, match=r"--encoding .*big5"):
        read("問題,期望輸出\n我要退貨,物流", route, encoding="big5")
    (case,) = load_cases(Path("用例.csv"), Target(route), {}, encoding="big5").cases
    assert (case.inputs, case.expected) == ({"message": "我要退貨"}, "物流")


def test_a_row_with_another_separator_than_the_header_is_refused():
    with pytest.raises(CasesError, match="row 2: the header is separated by"):
        read("问题，期望输出\n退吗,退货")


def test_names_below_their_explanations_are_the_header():
    assert [each.inputs for each in read("问题,期望输出\nmessage,expected\n甲,乙").cases] == [
        {"message": "甲"}
    ]


def test_fields_and_their_values_are_read_in_chinese():
    (case,) = read("问题,期望团队,期望.urgent,预期.items\n甲,售后,√,苹果、香蕉", ticket).cases
    assert case.expected == {"团队": "售后", "urgent": True, "items": ["苹果", "香蕉"]}


def test_each_parameter_takes_its_own_column():
    assert read("资料,问题\n甲,乙", grounded).cases[0].inputs == {"question": "乙", "context": "甲"}
    assert read("原文,参考答案\n甲,乙").cases[0].inputs == {"message": "甲"}

    def compare(first: str, second: str) -> str: ...

    with pytest.raises(CasesError, match='--column "first=问题"'):
        read("序号,问题\n1,退吗", compare)


def test_a_parameter_an_english_title_and_a_flag_come_first():
    def write(问题: str, 关键词: str) -> str: ...

    (case,) = read("问题（必填）,关键词\n甲,乙", write).cases
    assert (case.inputs, case.columns) == ({"问题": "甲", "关键词": "乙"}, {})
    assert read("问题,期望输出,expected\n甲,乙,丙").cases[0].expected == "丙"
    assert read("问题,期望输出,备注\n甲,乙,丙", expected="备注").cases[0].expected == "丙"
    assert read("问题,步骤\n甲,乙", 步骤="步骤").cases[0].columns == {"步骤": "乙"}


def test_two_titles_for_one_column_are_never_a_silent_guess():
    with pytest.raises(
        CasesError, match=r'"期望输出" and "标准答案" could both.*--column "expected=期望输出"'
    ):
        read("问题,期望输出,标准答案\n甲,乙,丙")
    found = read("问题,输出,期望输出\n甲,乙,丙")
    assert found.cases[0].expected == "丙"
    assert any('so "输出" is not' in each for each in found.warnings)


@pytest.mark.parametrize("title", ["标签", "情感", "参考答案", "意图"])
def test_a_column_of_the_outputs_choices_is_expected(title):
    found = read(f"问题,{title},关键词\n甲,退货,丙\n乙,物流,丙", route)
    assert [each.expected for each in found.cases] == ["退货", "物流"]
    assert f'"{title}" as expected' in found.warnings[0]


def test_beside_an_expected_column_the_same_title_holds_tags():
    assert read("问题,期望输出,标签\n甲,退货,物流", route).cases[0].tags == ("物流",)
    assert read("问题,关键词,标签\n甲,乙,物流").cases[0].tags == ("物流",)


def test_an_origin_is_no_source_and_a_repeated_number_is_no_id():
    found = read("序号,问题,期望输出,来源\n1,甲,乙,线上日志\n1,丙,丁,人工编写")
    assert [(each.id, list(each.columns)) for each in found.cases] == [
        (f"row {number}", ["序号", "来源"]) for number in (2, 3)
    ]
    assert len(found.warnings) == 3


@pytest.mark.parametrize(
    "cell",
    ["用户：在吗\n客服：在的", "用戶:在吗 助手:在的", "买家：在吗；卖家：在的", "【用户】在吗【客服】在的"],
)
def test_a_history_names_its_speakers(cell):
    history = read(f'问题,对话历史\n甲,"{cell}"', chat).cases[0].inputs["past"]
    assert [(each.role, each.content) for each in history] == [("user", "在吗"), ("assistant", "在的")]


def test_groups_are_known_by_their_chinese_names():
    names = ["基准", "基線組", "扰动组", "擾動", "压力测试组", "压力（长文本）", "售后组"]
    assert list(map(group_of, names)) == [*["baseline"] * 2, *["perturbed"] * 2, *["stress"] * 2, "售后组"]
    file = sheet("id,message,expected,group\n1,甲,退货,基准\n1,乙,物流,扰动组")
    run = pb.Suite(route, file, gates={"accuracy@基准": 1, "accuracy@baseline": 1}).run()
    assert [each.name for each in run.gates] == ["accuracy@基准", "accuracy@baseline"]
    assert run.metrics["robustness"].value == 0


def by_parameter(output, 关键词):
    return 关键词 == "甲、乙"


def by_case(output, case):
    return case.columns["关键词"] == "甲、乙"


@pytest.mark.parametrize("metric", [by_parameter, by_case])
def test_a_column_that_the_users_metric_reads_is_theirs(metric):
    run = pb.Suite(reply, sheet("message,关键词\n问,甲、乙"), metrics=[metric]).run()
    assert run.trials[0].scores == {metric.__name__: 1}


def test_a_metric_that_takes_every_column_finds_each_under_its_title():
    def any_column(output, **columns):
        return "标签" in columns

    assert pb.Suite(reply, sheet("message,标签\n问,甲"), metrics=[any_column]).run().trials[0].scores == {
        "any_column": 1
    }


def test_a_file_that_needs_no_chinese_title_is_not_refused_for_one():
    plan = plan_of(pb.Suite(reply, sheet("message,expected,语气\n甲,乙,客气")))
    assert [each.name for each in plan.scorers] == ["accuracy"]
    assert any('"语气" is not scored' in each for each in plan.warnings)
    with pytest.raises(CasesError, match="客气"):
        plan_of(pb.Suite(reply, sheet("问题,expected,语气\n甲,乙,客气")))


def test_a_doubt_about_a_separator_is_one_warning_for_the_column():
    (doubt,) = read("message,forbidden\n甲,便宜，保证\n乙,最好，第一").warnings
    assert 'row 2, row 3: in "forbidden", "便宜，保证" is cut at "，"' in doubt


def test_labelled_outputs_take_chinese_titles():
    rows = ["编号,问题,模型回复,关键词,人工标注", "1,问,有运费,运费,通過", "2,问,没说,运费,未通过"]
    result = pb.calibrate("keywords", sheet("\n".join(rows)))
    assert (result.good, [(each.id, each.output, each.score) for each in result.rows]) == (
        "通過",
        [("1", "有运费", 1), ("2", "没说", 0)],
    )


def test_other_tables_take_chinese_titles():
    assert read_table(sheet("词语,同义词\n退货,退回"), known={"word", "synonyms"}).columns == [
        "word",
        "synonyms",
    ]


def test_a_case_is_appended_under_the_files_own_titles():
    file = sheet('{"问题": "甲", "期望输出": "乙"}\n', "a.jsonl")
    append_case(
        CaseFile(file, SuiteSpec(""), ["message"]), NewCase({"message": "丙"}, {"expected": "丁"}, {})
    )
    assert json.loads(file.read_text("utf-8").splitlines()[1]) == {"问题": "丙", "期望输出": "丁"}
