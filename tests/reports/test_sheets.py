"""The sheet of results and the sheet to label, written and then read as cases."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from pydantic import BaseModel

import promptboard as pb
from promptboard.datasets.loader import load_cases
from promptboard.datasets.sheet_cells import guarded, is_formula, unguarded
from promptboard.errors import CasesError
from promptboard.reports.label_sheet import write_label_sheet
from promptboard.reports.sheet import write_csv
from promptboard.runtime.target import Target

SHEET = Path("sheet.csv")
TEXTS = ["=1+1", "'=1", "007", " padded\n", "", "你好", "a\r\nb\x1b", "2026-03-25", "#N/A"]


class Place(BaseModel):
    city: str
    floor: int | None = None


def echo(text: str) -> str:
    return text


def place(text: str) -> Place:
    return Place(city=text)


def anything(output):
    return True


def content(cases):
    return [(e.id, e.inputs, e.answers, e.columns, e.tags, e.group, e.cluster) for e in cases]


def labelled(function, cases, labels, *, encoding="utf-8-sig", delimiter=","):
    """Writes the sheet, and fills in each row's "correct" and "expected"."""
    write_label_sheet(pb.Suite(function, cases, metrics=[anything], repeat=2).run(), SHEET)
    with SHEET.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with SHEET.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        for row, (correct, expected) in zip(rows, labels, strict=True):
            writer.writerow(row | {"correct": correct, "expected": expected})
    return load_cases(SHEET, Target(function), {})


@given(st.text("'=-+07. a\t", max_size=5), st.booleans())
def test_a_guard_stops_a_formula_and_comes_off_exactly(text, keep_spelling):
    cell = guarded(text, keep_spelling=keep_spelling)
    assert unguarded(cell) == text and not is_formula(cell)


@pytest.mark.parametrize(
    ("function", "cases"),
    [
        (echo, [{"text": each, "expected": "=1+1"} for each in TEXTS]),
        (echo, [{"text": "a", "expected": "a"}] * 2 + [{"id": "x", "text": "b", "expected": "a"}] * 2),
        (echo, [{"text": "a", "keywords": "a|b", "tags": "x|y", "group": "stress", "forbidden": "a"}]),
        (echo, [{"text": '{"a": "1", "b": 2}', "expected.a": "1"}, {"text": "b", "expected": "b"}]),
        (place, [{"text": "a", "expected.city": "007", "expected.floor": "null"}]),
        (place, [{"text": "a", "expected": {"city": "a", "floor": None}}]),
    ],
)
def test_a_results_sheet_gives_the_same_cases_and_scores(function, cases):
    first = pb.Suite(function, cases, repeat=2).run()
    write_csv(first, SHEET)
    again = pb.Suite(function, SHEET.absolute(), repeat=2).run()
    assert content(e.case for e in again.trials) == content(e.case for e in first.trials)
    assert again.metrics == first.metrics
    assert [each for each in again.warnings if each not in first.warnings and "--repeat" not in each] == []


def test_a_parameter_may_have_the_name_of_a_sheets_column():
    def odd(output: str, expected: str, status: str) -> str:
        return output

    cases = [{"output": "a", "expected": "b", "status": "c"}]
    [case] = labelled(odd, cases, [("yes", "")]).cases
    assert (case.inputs, case.expected) == (cases[0], "a")
    write_csv(pb.Suite(odd, SHEET.absolute()).run(), Path("run.csv"))
    assert content(load_cases(Path("run.csv"), Target(odd), {}).cases) == content([case])


def test_the_titles_of_a_results_sheet_may_change_their_case():
    SHEET.write_text("Repeat,Tags,Input.Text,Expected,Status\n0,x|stress,a,,ok")
    found = load_cases(SHEET, Target(echo), {})
    assert (found.cases[0].tags, found.cases[0].group, found.warnings) == (("x",), "stress", [])


def test_a_cell_that_was_cut_is_refused():
    write_csv(pb.Suite(echo, [{"text": "a" * 40_000, "expected": "a"}]).run(), SHEET)
    with pytest.raises(CasesError, match='"text" was cut'):
        load_cases(SHEET, Target(echo), {})


def test_the_sheet_to_label_has_a_row_for_each_case():
    cases = [{"text": "007", "tags": "x", "topic": "t"}, {"text": "=1"}]
    write_label_sheet(pb.Suite(echo, cases, repeat=2).run(), SHEET)
    assert SHEET.read_text("utf-8").splitlines() == [
        "\ufeffid,text,tags,topic,output,correct,expected",
        "case 1,'007,x,t,'007,,",
        "case 2,'=1,,,'=1,,",
    ]


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("gbk", ";")])
def test_labels_become_answers(encoding, delimiter):
    labels = [("是", ""), ("×", "正确答案"), ("No", ""), ("", ""), ("TRUE", "")]
    cases = [{"text": each} for each in ["你好世界", "今天天气", "错误答案", "没有标注", "007"]]
    found = labelled(echo, cases, labels, encoding=encoding, delimiter=delimiter)
    assert [each.expected for each in found.cases] == ["你好世界", "正确答案", None, None, "007"]
    assert [each.columns for each in found.cases] == [{}, {}, {"rejected": "错误答案"}, {}, {}]
    assert [each.is_rejected for each in found.cases] == [False, False, True, False, False]
    assert found.others == []
    assert "row 4: the output is marked as wrong" in found.warnings[-2]
    assert "row 5: nothing is expected" in found.warnings[-1]


def test_a_labelled_workbook_is_read_like_the_csv():
    book = Workbook()
    book.active.append(["id", "text", "output", "correct", "expected"])
    for row in ([1, "'007", "'007", True], [2, 5, 5, 1], [3, "c", "c", False, "d"]):
        book.active.append(row)
    book.save("sheet.xlsx")
    cases = load_cases(Path("sheet.xlsx"), Target(echo), {}).cases
    assert [(each.inputs["text"], each.expected) for each in cases] == [
        ("007", "007"),
        ("5", "5"),
        ("c", "d"),
    ]


def test_typed_outputs_are_accepted_and_rejected_as_data_and_stay_so_in_results():
    cases = labelled(place, [{"text": "a"}, {"text": "b"}], [("√", ""), ("n", "")]).cases
    assert cases[0].answers == {"city": "a", "floor": None}
    assert cases[1].columns == {"rejected": {"city": "b", "floor": None}}
    write_csv(pb.Suite(place, SHEET.absolute()).run(), Path("run.csv"))
    again = load_cases(Path("run.csv"), Target(place), {})
    assert content(again.cases) == content(cases) and again.cases[1].is_rejected and again.others == []


@pytest.mark.parametrize(
    ("text", "label", "error"), [("a", "maybe", 'row 2: "correct" holds "maybe"'), ("", "y", "is empty")]
)
def test_a_label_that_gives_no_answer_is_an_error(text, label, error):
    with pytest.raises(CasesError, match=error):
        labelled(echo, [{"text": text}], [(label, "")])


def test_columns_that_a_metric_reads_are_not_labels():
    def by_name(output, correct):
        return correct == "yes"

    def by_case(output, case):
        return case.columns["output"] == "old"

    for metric in (by_name, by_case):
        run = pb.Suite(echo, [{"text": "a", "output": "old", "correct": "yes"}], metrics=[metric]).run()
        assert {name: each.value for name, each in run.metrics.items()} == {metric.__name__: 1}


def test_a_file_with_all_its_answers_keeps_its_hashes():
    def hash_with(mark, **renames):
        rows = [{"text": "a", "output": "b", "correct": mark, "expected": "a"}]
        return load_cases(rows, Target(echo), renames).cases[0].hash

    assert hash_with("yes") == hash_with("yes", correct="correct")
    assert hash_with("the first") == hash_with("the first", correct="correct")


def test_calibrate_takes_correct_as_the_label():
    def short(output, text):
        return len(output) < 3

    texts = [f"{n}" for n in range(10)] + [f"long {n}" for n in range(10)]
    labelled(echo, [{"text": each} for each in texts], [("ok", "")] * 10 + [("错", "")] * 10)
    result = pb.calibrate(short, SHEET.absolute())
    assert result.figures["auc"].value == 1 and not any("expected" in each for each in result.warnings)
