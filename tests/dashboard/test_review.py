"""A review's labels go to the case file, and feed calibrate."""

import csv
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import promptboard as pb
from tests.support.visitor import Visitor, commands_in, text_of

DRAFTS = """message,expected,tags
卡被吞了,卡务,Rules|model-labelled
想订酒店,转账,model-labelled
乱码,卡务,model-labelled
"""


def mark(visitor, query, text, action, **fields):
    """Of the card that shows this text."""
    cards = visitor.html(f"/review?{query}").split('<form class="card review')
    item = re.search(r'name="item" value="(.*?)"', next(each for each in cards[1:] if text in each))[1]
    reply = visitor.post(
        f"/review?{query}",
        item=item,
        action=action,
        **{f"field:{k}".removesuffix("whole"): v for k, v in fields.items()},
    )
    return reply.status_code, text_of(reply.text)


def reviewing(cli, *words):
    return Visitor(), f"run={cli('eval', *words, '--json').json['id']}"


def expected_in(prompt, file):
    return {
        each.inputs["message"]: each.expected for each in pb.Suite(prompt, Path(file).absolute()).run().cases
    }


def test_a_run_is_reviewed_by_keyboard_and_the_labels_feed_calibrate(page, bench, shop, cli):
    Path("few.csv").write_text(
        "message,expected\n银行卡丢了,转账\n想订酒店,其他\n买股票,卡务\n汇款没到,转账\n"
    )
    run = cli("eval", "shop.py:triage", "few.csv", "--json").json
    page.goto(f"{bench}/runs/{run['id']}")
    page.get_by_role("link", name="Review its answers").click()
    expect(page.locator(".review").first).to_be_focused()
    page.keyboard.type("yne")
    page.keyboard.insert_text("酒店")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("doesn't fit the prompt's types")
    page.keyboard.press("e")
    page.keyboard.insert_text("其他")
    page.keyboard.press("Enter")
    page.keyboard.press("n")
    expect(page.get_by_role("alert")).to_contain_text("expects this very answer")
    page.keyboard.press("y")
    expect(page.locator(".review .badge")).to_have_text(
        ["marked right", "marked wrong", "marked wrong", "marked right"]
    )
    with Path("few.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["message", "expected", "review.output", "review.label", "review.replaced"],
            ["银行卡丢了", "卡务", "卡务", "correct", '{"expected": "转账"}'],
            ["想订酒店", "其他", "转账", "wrong", ""],
            ["买股票", "其他", "转账", "wrong", '{"expected": "卡务"}'],
            ["汇款没到", "转账", "转账", "correct", ""],
        ]
    # The metric had failed one of the two right answers.
    [command] = commands_in(page.content())
    calibration = cli(*command, "--threshold", "0.5", "--json").json
    assert (calibration["rows"], calibration["figures"]["good_passed"]["value"]) == (4, 0.5)

    page.locator(".review").nth(1).focus()
    page.keyboard.type("ku")
    expect(page.locator(".review .badge")).to_have_count(3)
    assert "银行卡丢了,转账,,,\n" in Path("few.csv").read_text()


def test_drafted_cases_lose_their_tag_and_a_wrong_one_its_answer(shop, cli):
    cli("eval", "shop.py:triage", "cases.csv")
    Path("drafts.csv").write_text(DRAFTS)
    visitor, query = Visitor(), "file=drafts.csv"
    assert "drafts.csv" in visitor.text("/review")
    assert mark(visitor, query, "想订酒店", "fix", whole="酒店")[0] == 400
    for text, action, fields in (
        ("卡被吞了", "correct", {}),
        ("想订酒店", "fix", {"whole": "其他"}),
        ("乱码", "wrong", {}),
    ):
        assert mark(visitor, query, text, action, **fields)[0] == 200
    assert expected_in(shop["triage"], "drafts.csv") == {"卡被吞了": "卡务", "想订酒店": "其他", "乱码": None}
    assert "model-labelled" not in (text := Path("drafts.csv").read_text()) and ",Rules," in text
    mark(visitor, query, "乱码", "correct")
    assert expected_in(shop["triage"], "drafts.csv")["乱码"] == "卡务"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "a.csv",
            '用例表\r\n\r\n输入;期望输出;备注\r\n"汇款;没到";转账;"留\n着"\r\n\r\n银行卡丢了;转账;\r\n'.encode(
                "gbk"
            ),
        ),
        ("a.csv", "\ufeffsep=;\n Message ;EXPECTED;\n汇款;转账;\n银行卡丢了;转账".encode()),
        ("a.tsv", "message\texpected\r\n汇款\t转账\r\n银行卡丢了\t转账\r\n".encode("utf-16")),
        (
            "a.jsonl",
            '{"message":"汇款","expected":"转账"}\n\n{"message":"银行卡丢了","Expected":"转账"}\n'.encode(),
        ),
        (
            "a.json",
            json.dumps(
                {"cases": [{"message": m, "expected": "转账"} for m in ("汇款", "银行卡丢了")]}
            ).encode(),
        ),
        (
            "a.yaml",
            "# 留着\n- message: 汇款\n  expected: 转账\n- message: '银行卡丢了'\n  expected: 转账\n".encode(),
        ),
    ],
)
def test_a_file_keeps_its_form(shop, cli, name, data):
    Path(name).write_bytes(data)
    run = cli("eval", "shop.py:triage", name, "--json").json
    assert mark(Visitor(), f"run={run['id']}", "银行卡丢了", "correct")[0] == 200
    after = cli("eval", "shop.py:triage", name, "--json").json
    assert (after["metrics"]["accuracy"]["value"], after["cases"], after["calls"]) == (1, 2, 0)
    assert [each for each in after["warnings"] if "review" in each] == []
    assert Path(name).read_bytes()[:8] == data[:8]


def test_a_label_that_confirms_a_case_leaves_the_lock_fresh_and_finds_a_row_that_moved(shop, cli):
    run = cli("eval", "shop.py:triage", "cases.csv", "--gate", "accuracy=0.9", "--lock", "--json").json
    header, *rows = Path("cases.csv").read_text().splitlines(keepends=True)
    Path("cases.csv").write_text("".join([header, *reversed(rows)]))
    mark(Visitor(), f"run={run['id']}", "汇款0元", "correct")
    assert Path("cases.csv").read_text().endswith("汇款0元没到,转账,转账,correct\n")
    assert cli("check").returncode == 0


def test_fields_are_corrected_one_by_one(shop, cli):
    Path("a.csv").write_text("message,expected.team\n卡丢了,cards\n=1+1,transfers\n")
    visitor, query = reviewing(cli, "shop.py:extract", "a.csv")
    assert mark(visitor, query, "卡丢了", "fix", team="cards", urgent="是")[0] == 200
    assert mark(visitor, query, "=1+1", "correct")[0] == 200
    assert expected_in(shop["extract"], "a.csv") == {
        "卡丢了": {"team": "cards", "urgent": True},
        "=1+1": {"team": "cards"},
    }


def test_a_reply_that_another_metric_judges_is_labelled_and_not_expected(shop, server, cli):
    Path("a.csv").write_text("question,keywords\n你好,帮您\n在吗,退款\n")
    server.answer = lambda body: "=可以帮您"
    visitor, query = reviewing(cli, "shop.py:agent", "a.csv")
    mark(visitor, query, "你好", "correct")
    mark(visitor, query, "在吗", "wrong")
    assert "expected" not in (text := Path("a.csv").read_text()) and ",\u00a0=可以帮您,correct" in text
    [command] = commands_in(visitor.html(f"/review?{query}"))
    assert cli(*command, "--json").json["scored"] == 2 and command[1] == "keywords"


def test_nothing_is_written_without_the_flag_outside_the_project_or_to_a_moved_row(shop):
    Path("drafts.csv").write_text(DRAFTS)
    assert mark(Visitor(write=False), "file=drafts.csv", "乱码", "correct")[0] == 403
    visitor = Visitor()
    for file, said in (
        ("../a.csv", "outside the project"),
        ("a.xlsx", "Save it as CSV"),
        ("none.csv", "no file"),
    ):
        assert said in visitor.client.get(f"/review?file={file}").text
    item = re.search(r'name="item" value="(.*?)"', visitor.html("/review?file=drafts.csv"))[1]
    Path("drafts.csv").write_text(moved := DRAFTS.replace("tags\n", "tags\n新的,其他,model-labelled\n"))
    assert visitor.post("/review?file=drafts.csv", item=item, action="wrong").status_code == 409
    assert Path("drafts.csv").read_text() == moved


def test_an_input_is_looked_for_in_its_own_column(cli):
    Path("m.py").write_text("def less(a: int, b: int) -> str:\n    return 'no'\n")
    Path("a.csv").write_text("a,b,expected\n5,3,maybe\n3,5,other\n0,1,zero\n7,7,7\n")
    visitor, query = reviewing(cli, "m.py:less", "a.csv")
    Path("a.csv").write_text("a,b,expected\n3,5,other\n5,3,maybe\n0,1,zero\n8,8,7\n")
    statuses = [mark(visitor, query, text, "correct")[0] for text in ("maybe", "zero", "row 5")]
    assert statuses == [200, 200, 400]
    rows = Path("a.csv").read_text().splitlines()[1:]
    assert [each.split(",")[2] for each in rows] == ["other", "no", "no", "7"]


def test_an_expected_null_and_a_file_cell_stay_as_they_are(cli):
    Path("m.py").write_text("def find(text: str) -> dict:\n    return {'who': None, 'city': '罗马'}\n")
    Path("city.txt").write_text("罗马")
    rows = [
        {"text": "一", "expected.who": None, "expected.city": "巴黎"},
        {"text": "二", "expected.city": "file://city.txt"},
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    visitor, query = reviewing(cli, "m.py:find", "a.jsonl")
    assert [mark(visitor, query, text, "correct")[0] for text in "一二"] == [200, 200]
    first, second = map(json.loads, Path("a.jsonl").read_text().splitlines())
    assert (first["expected.who"], first["expected.city"], second["expected.city"]) == (
        None,
        "罗马",
        "file://city.txt",
    )


@pytest.mark.parametrize(
    ("returned", "text", "action", "said"),
    [
        ("'a'", "x,output,correct,expected\n1,a,yes,\n", "wrong", "expects this very answer"),
        ("1.125", "x;expected\n1;2,5\n2;3,5\n", "correct", "could be two numbers"),
        ("'file://a.csv'", "x,expected\n1,a\n", "correct", "starts with file://"),
        ("{'name': ''}", "x,expected.name\n1,a\n", "correct", "expect an empty text"),
    ],
)
def test_a_mark_that_the_file_would_not_keep_is_refused(cli, returned, text, action, said):
    Path("m.py").write_text(f"def f(x: int):\n    return {returned}\n")
    Path("a.csv").write_text(text)
    status, card = mark(*reviewing(cli, "m.py:f", "a.csv"), "row 2", action)
    assert status == 400 and said in card and Path("a.csv").read_text() == text


def test_an_answer_that_was_edited_since_the_page_was_shown_is_not_replaced(page, bench, shop):
    Path("drafts.csv").write_text(DRAFTS)
    page.goto(f"{bench}/review?file=drafts.csv")
    Path("drafts.csv").write_text(mine := DRAFTS.replace("了,卡务", "了,其他"))
    page.get_by_role("button", name="Wrong").first.click()
    expect(page.get_by_role("alert")).to_contain_text("has changed in the file")
    assert Path("drafts.csv").read_text() == mine


TRIP = """from pydantic import BaseModel

class Trip(BaseModel):
    note: str | None
    stops: list[str]
    ok: bool

def plan(x: int) -> Trip:
    return Trip(note="靠窗", stops=["罗马"] * x, ok=True)

def is_short(output):
    return len(output.stops) <= 2
"""


def calibrated(cli, visitor, query):
    [command] = commands_in(visitor.html(f"/review?{query}"))
    result = cli(*command, "--threshold", "0.5", "--json").json
    return result["scored"], result["figures"]["balanced_accuracy"]["value"]


def test_an_emptied_field_is_not_taken_for_a_right_one(cli):
    Path("m.py").write_text(TRIP)
    Path("a.jsonl").write_text('{"x": 1, "expected.note": "靠窗"}\n{"x": 2, "expected.note": null}')
    visitor, query = reviewing(cli, "m.py:plan", "a.jsonl")
    status, card = mark(visitor, query, "line 1", "fix", note="", stops='["罗马"]', ok="true")
    assert status == 400 and "null for nothing" in card
    for row, note, stops in (("line 1", "null", '["罗马"]'), ("line 2", "", '["罗马", "罗马"]')):
        assert "marked wrong" in mark(visitor, query, row, "fix", note=note, stops=stops, ok="true")[1]
    assert cli("eval", "m.py:plan", "a.jsonl", "--json").json["metrics"]["accuracy"]["value"] == 0


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_an_answer_that_was_marked_wrong_fails_until_another_is_right(cli, name):
    Path("m.py").write_text(
        "def old(source: int) -> str:\n    return '甲'\ndef new(source: int) -> str:\n    return '乙'\n"
    )
    rows = ["source,expected", "1,甲", "2,", "3,"]
    lines = ['{"source": 1, "expected": "甲"}', '{"source": 2, "expected": null}', '{"source": 3}']
    Path(name).write_text("\n".join(rows if name == "a.csv" else ["", *lines]))
    run = cli("eval", "m.py:old", name, "--gate", "accuracy=0.9", "--lock", "--json").json
    assert mark(Visitor(), f"run={run['id']}", " 3<", "wrong")[0] == 200
    assert cli("check").returncode == 1
    after = cli("eval", "m.py:old", name, "--gate", "accuracy=0.9", "--json")
    assert (after.returncode, after.json["metrics"]["accuracy"]["value"]) == (1, 0.5)
    assert "the output is marked as wrong" in after.stderr
    assert "marked right" in mark(*reviewing(cli, "m.py:new", name), " 3<", "correct")[1]
    assert cli("eval", "m.py:new", name, "--json").json["metrics"]["accuracy"]["value"] == 0.5


@pytest.mark.parametrize("metric", ["m.py:is_short", "accuracy"])
def test_calibrate_reads_outputs_and_answers_by_the_return_type(cli, metric):
    Path("m.py").write_text(TRIP)
    Path("a.csv").write_text("x,expected.ok\n1,√\n2,有\n3,×\n4,无\n")
    visitor, query = reviewing(cli, "m.py:plan", "a.csv", "--metric", metric)
    for row, action in zip("2345", ["correct"] * 2 + ["wrong"] * 2, strict=True):
        assert mark(visitor, query, f"row {row}", action)[0] == 200
    assert calibrated(cli, visitor, query) == (4, 1)


def test_calibrate_takes_the_answers_that_a_sheet_to_label_implies(cli):
    Path("m.py").write_text("def f(x: int) -> str:\n    return '甲'\n")
    Path("a.csv").write_text("x,output,correct,expected\n1,甲,yes,\n2,乙,yes,\n")
    visitor, query = reviewing(cli, "m.py:f", "a.csv")
    mark(visitor, query, "row 2", "correct")
    mark(visitor, query, "row 3", "wrong")
    assert calibrated(cli, visitor, query) == (2, 1)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_numbers_keep_their_spelling(cli, name):
    Path("m.py").write_text("def f(x: int) -> str:\n    return '甲'\n")
    numbers = '"prices": [19.90, 1e3, -0, 12345678901234567890123]'
    case = f'{{"x": 1, {numbers}, "expected": "乙"}}'
    Path(name).write_text(f"[{case}]" if name == "a.json" else case)
    assert mark(*reviewing(cli, "m.py:f", name), "乙", "correct")[0] == 200
    assert f'{numbers}, "expected": "甲"' in Path(name).read_text()


def test_a_removed_draft_fails_when_a_run_gives_it_and_it_is_marked_again(shop, cli):
    Path("drafts.csv").write_text(DRAFTS.replace("卡被吞了", "银行卡丢了").replace("乱码", "银行卡坏了"))
    mark(Visitor(), "file=drafts.csv", "想订酒店", "wrong")
    assert mark(*reviewing(cli, "shop.py:triage", "drafts.csv"), "想订酒店", "wrong")[0] == 200
    run = cli("eval", "shop.py:triage", "drafts.csv", "--json").json
    assert run["metrics"]["accuracy"]["value"] == pytest.approx(2 / 3)


def test_a_wrong_output_that_the_users_metric_judges_needs_no_answer(cli):
    Path("m.py").write_text("def f(x: int): return '甲'\ndef has(output, must): return must in output\n")
    Path("a.csv").write_text("x,expected,must,review.output,review.label\n1,甲,,,\n2,,甲,乙,wrong\n")
    assert cli("eval", "m.py:f", "a.csv", "--metric", "m.py:has", "--gate", "accuracy=0.9").returncode == 0


def test_columns_named_output_and_correct_may_be_the_users_own(cli):
    Path("m.py").write_text("def f(output: str) -> str:\n    return 'yes'\n")
    Path("a.csv").write_text("output,correct\n一,yes\n二,partly\n")
    visitor, query = reviewing(cli, "m.py:f", "a.csv", "--column", "expected=correct")
    assert [mark(visitor, query, *each)[0] for each in (("一", "correct"), ("二", "wrong"))] == [200, 200]
    assert calibrated(cli, visitor, query) == (2, 1)


def test_a_right_mark_outweighs_a_sheets_no(cli):
    prose = "这是一段很长的回答" * 9
    Path("m.py").write_text(f"def f(x: int) -> str:\n    return '{prose}'\n")
    Path("a.csv").write_text(f"x,output,correct,expected\n1,{prose},no,\n")
    mark(*reviewing(cli, "m.py:f", "a.csv"), "row 2", "correct")
    assert cli("eval", "m.py:f", "a.csv", "--json").json["metrics"]["accuracy"]["value"] == 1


def test_a_metric_gets_no_credit_for_outputs_that_it_never_saw():
    def numbers(text: str) -> list[int]: ...

    rows = [{"output": "[1]", "label": "good"}, {"output": "没有", "label": "bad"}] * 2
    result = pb.calibrate(lambda output: output == [1], rows, target=numbers)
    assert [(each.output, each.score) for each in result.rows[:2]] == [([1], 1), ("没有", None)]
    assert not result.figures and "doesn't fit the target's return type" in result.warnings[0]


def test_a_correction_keeps_an_expected_empty_text(cli):
    Path("m.py").write_text("def f(x: int) -> dict:\n    return {'note': '', 'city': '罗马'}\n")
    Path("a.jsonl").write_text('{"x": 1, "expected": {"note": "", "city": "巴黎"}}')
    assert mark(*reviewing(cli, "m.py:f", "a.jsonl"), "line 1", "fix", note="", city="米兰")[0] == 200
    assert json.loads(Path("a.jsonl").read_text())["expected"] == {"note": "", "city": "米兰"}
