"""With nothing to score, eval shows the outputs and writes a sheet to label."""

import csv
from pathlib import Path

import pytest

from tests.support.scripted_server import asked

EVAL = ("eval", "p.md", "--model", "openai:m")
SHEET = Path("cases-to-label.csv")


@pytest.fixture(autouse=True)
def unlabelled(server):
    Path("p.md").write_text("Answer.")
    Path("cases.csv").write_text("input\n一\ntwo\nthree\n")
    server.answer = lambda body: f"={asked(body)}!"


def label(*marks):
    rows = list(csv.DictReader(SHEET.read_text("utf-8-sig").splitlines()))
    with SHEET.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | mark for row, mark in zip(rows, marks, strict=True))


def test_it_shows_the_outputs_and_scores_the_labelled_sheet_with_no_more_calls(cli):
    done = cli(*EVAL, "cases.csv")
    assert done.returncode == 0 and "=一!" in done.stdout and "PASS" not in done.stdout
    assert f"promptboard eval p.md {SHEET} --model openai:m" in done.stdout
    label({"correct": "yes"}, {"correct": "no", "expected": "2"}, {"correct": "no"})
    found = cli(*EVAL, str(SHEET), "--json").json
    assert (found["calls"], found["metrics"]["accuracy"]["value"]) == (0, pytest.approx(1 / 3))


def test_another_answer_to_a_row_that_was_only_marked_wrong_is_no_pass(cli, server):
    cli(*EVAL, "cases.csv")
    label({"correct": "yes"}, {"correct": "yes"}, {"correct": "no"})
    server.answer = lambda body: "other" if asked(body) == "three" else f"={asked(body)}!"
    assert cli(*EVAL, str(SHEET), "--fresh", "--gate", "accuracy=1").returncode == 3


def test_a_sheet_with_labels_is_never_overwritten(cli):
    assert [cli(*EVAL, "cases.csv", "--json").json["sheet"] for _ in range(2)] == [str(SHEET)] * 2
    label({"correct": "yes"}, {}, {})
    labelled = SHEET.read_bytes()
    assert cli(*EVAL, "cases.csv", "--json").json["sheet"] == "cases-to-label-2.csv"
    assert SHEET.read_bytes() == labelled


@pytest.mark.parametrize("flags", [("--gate", "accuracy=0.9"), ("--lock",), ("--recommended",)])
def test_a_run_that_was_meant_to_be_scored_is_still_refused(cli, server, flags):
    assert cli(*EVAL, "cases.csv", *flags).returncode == 2 and not server.bodies


@pytest.mark.parametrize("gate", ["f1", "precision.spam", "recall.spam"])
def test_rows_that_were_only_marked_wrong_keep_a_gate_on_classes_from_passing(cli, server, gate):
    server.script("spam")
    cli(*EVAL, "cases.csv")
    label({"correct": "yes"}, {"correct": "no"}, {"correct": "no"})
    assert cli(*EVAL, str(SHEET), "--gate", f"{gate}=0.9").returncode == 3


def test_an_output_that_was_marked_correct_passes_whatever_it_holds(cli):
    Path("app.py").write_text(
        "from pydantic import BaseModel\n"
        "class Note(BaseModel):\n    note: str | None\n"
        "def typed(input: str) -> Note:\n    return Note(note='' if input == 'two' else 'null')\n"
        "def plain(input: str) -> str:\n    return 'file://x.md'\n"
    )
    for target in ("app.py:typed", "app.py:plain"):
        SHEET.unlink(missing_ok=True)
        cli("eval", target, "cases.csv")
        label(*[{"correct": "yes"}] * 3)
        assert cli("eval", target, str(SHEET), "--gate", "accuracy=1").returncode == 0
