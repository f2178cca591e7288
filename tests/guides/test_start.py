"""The two guides that a new user starts with, in both languages."""

import csv
from pathlib import Path

import pytest

EN = {"pass": "PASS  ", "fail": "FAIL  ", "inconclusive": "INCONCLUSIVE  "}
ZH = {"pass": "\n通过  ", "fail": "\n未通过  ", "inconclusive": "\n无法判定  "}


def expected_label(body):
    """What the guide's cases expect for the input of this request, or None if it is not a case."""
    if not Path("cases.csv").exists():
        return None
    rows = csv.reader(Path("cases.csv").read_text("utf-8-sig").splitlines()[1:])
    return next((row[1] for row in rows if row[0] in body["messages"][-1]["content"]), None)


@pytest.mark.parametrize(
    ("page", "verdicts", "section", "edit"),
    [
        ("existing-app.md", EN, "`format`", "in a full sentence"),
        ("zh/existing-app.md", ZH, "`格式`", "说明理由"),
    ],
    ids=["en", "zh"],
)
def test_check_catches_an_edit_to_an_existing_app(follow, server, page, verdicts, section, edit):
    def answer(body):
        label = expected_label(body)
        return f"It is {label}." if edit in body["messages"][0]["content"] else label

    server.answer = answer
    scored, locked, shown, unchanged, changed, scored_again = follow(page)

    assert "promptboard" not in Path("app.py").read_text("utf-8")
    assert "accuracy  1.000" in scored
    assert verdicts["pass"] in locked
    assert "{{ review }}" in shown
    assert verdicts["pass"] in unchanged and "your-model" in unchanged
    assert verdicts["fail"] in changed and section in changed and edit in changed
    assert verdicts["fail"] in scored_again
    assert edit not in Path("promptboard.lock").read_text("utf-8")
    # Only the two versions' 12 cases reach a model, and never the app's own.
    assert [body["model"] for body in server.bodies] == ["small"] * 24


@pytest.mark.parametrize(
    ("page", "verdicts", "flight", "edit", "fixed", "broken"),
    [
        ("first-prompt.md", EN, "flight", "luggage and checked baggage", "How many kilos", "small dogs"),
        ("zh/first-prompt.md", ZH, "机票", "优惠券怎么没抵扣", "扣了我三次钱", "再续住两晚"),
    ],
    ids=["en", "zh"],
)
def test_a_first_prompt_is_locked_and_an_edit_shows_no_gain(
    follow, server, page, verdicts, flight, edit, fixed, broken
):
    def answer(body):
        label = expected_label(body) or flight
        missed = broken if edit in str(body["messages"]) else fixed
        if missed in body["messages"][-1]["content"]:
            return "vehicle" if label == flight else flight
        return label

    server.answer = answer
    shown, called, _, _, rows, scored, locked, unchanged, changed, compared = follow(page)

    assert "<message>{{ message }}</message>" in shown
    assert called == f"{flight}\n"
    assert "message,expected,tags" in rows
    assert "accuracy  0.983" in scored and fixed in scored
    assert verdicts["pass"] in locked and verdicts["pass"] in unchanged
    assert verdicts["fail"] in changed and edit in changed
    assert verdicts["inconclusive"] in compared and fixed in compared and broken in compared
