import csv
import json
import random
from pathlib import Path

import pytest

from tests.support.scripted_server import asked, failure

APP = '''from typing import Literal
import promptboard as pb

@pb.prompt(model="openai:m")
def route(message: str) -> Literal["sales", "help"]:
    """Route the message.

    # Prices
    PRICES go to sales.

    # Tone
    Customers are in a hurry.

    # Examples
    "my screen has gone black" is help.
    """
'''
COMMAND = ("cases", "app.py:route", "--writer", "openai:writer", "--json", "--generate")


@pytest.fixture
def drafts(server):
    """The writer gives these texts first, and then new ones."""
    Path("app.py").write_text(APP)
    queue, draw = [], random.Random(0)

    def answer(body):
        if body["model"] != "writer":
            return "sales" if "PRICES" in body["messages"][0]["content"] and "cost" in asked(body) else "help"
        text = queue.pop(0) if queue else "cost of " + "".join(draw.choices("abcdefgh", k=20))
        return json.dumps({"cases": [{"message": text, "expected": "sales"}]})

    server.answer = answer
    return queue


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_drafts_cover_each_section_and_the_untested_one_is_named(cli, drafts):
    done = cli(*COMMAND, "9")
    assert (done.returncode, done.json["sections"]) == (0, {"task": 3, "prices": 3, "tone": 3})
    assert done.json["untested"] == ["tone"] and "no case tests it" in done.stderr
    tags = [row["tags"].split("|") for row in rows_of(done.json["file"])]
    assert {each[0] for each in tags} == {"model-labelled"} and len({tuple(each) for each in tags}) == 9
    assert cli(*COMMAND, "1").json["file"] == "route-drafts-2.csv"


def test_a_writer_that_gives_too_many_takes_no_other_sections_share(cli, drafts, server):
    one = server.answer

    def five(body):
        assert "length <= 1" in json.dumps(body) or '"maxItems": 1' in json.dumps(body)
        return json.dumps({"cases": [json.loads(one(body))["cases"][0] for _ in range(5)]})

    server.answer = lambda body: (five if body["model"] == "writer" else one)(body)
    assert cli(*COMMAND, "3").json["sections"] == {"task": 1, "prices": 1, "tone": 1}


def test_no_draft_repeats_a_case_an_example_or_another_draft(cli, drafts):
    old = "what does the large blue model cost in total"
    Path("old.csv").write_text(f"message,expected\n{old},sales\n")
    drafts += [old.upper(), f"{old}s", "My screen has gone black", "=1+1 cost", "=1+1 COST!", " "]
    drafts.append("file://old.csv")
    done = cli(*COMMAND, "3", "old.csv", "-o", "new.csv")
    assert done.json["dropped"] == {"duplicate": 4, "unusable": 2}
    assert [row["message"][:4] for row in rows_of("new.csv")] == ["\u00a0=1+", "cost", "cost"]


@pytest.mark.parametrize("reply", ["help", failure(400)])
def test_cases_that_show_nothing_name_no_section_as_untested(cli, drafts, server, reply):
    write = server.answer
    server.answer = lambda body: (
        write(body) if body["model"] == "writer" or (reply != "help" and "PRICES" in str(body)) else reply
    )
    done = cli(*COMMAND, "3")
    assert done.json["untested"] is None and "unknown which sections" in done.stderr


def test_a_writer_that_repeats_itself_ends_with_fewer_cases(cli, drafts):
    drafts += ["cost of it"] * 100
    done = cli(*COMMAND, "5")
    assert (done.returncode, done.json["cases"]) == (3, 1) and "Only 1 of the 5" in done.stderr


@pytest.mark.parametrize("words", [("0",), ("1001",), ("3", "-o", "app.py"), ("3", "-o", "mine.csv")])
def test_bad_usage_costs_nothing(cli, drafts, server, words):
    Path("mine.csv").write_text("kept")
    assert cli(*COMMAND, *words).returncode == 2
    assert (server.bodies, Path("mine.csv").read_text()) == ([], "kept")


def test_a_lock_says_that_its_cases_are_unreviewed_until_they_are(cli, drafts):
    path = Path(cli(*COMMAND, "4").json["file"])
    lock = ("eval", "app.py:route", path, "--gate", "accuracy=1", "--lock")
    for done in (cli(*lock), cli("check")):
        assert done.returncode == 0 and "4 model-labelled cases" in " ".join(
            (done.stdout + done.stderr).split()
        )
    path.write_text(path.read_text().replace("model-labelled|", ""))
    assert all("model-labelled" not in done.stdout + done.stderr for done in (cli(*lock), cli("check")))


def test_cases_are_drafted_for_a_function_and_in_chinese(cli, server):
    Path("zh.py").write_text(
        "import openai\n\ndef ask(问题):\n"
        '    turns = [{"role": "system", "content": "回答。\\n\\n# 退货\\n七天内可退。"},'
        ' {"role": "user", "content": 问题}]\n'
        '    return openai.OpenAI().chat.completions.create(model="m", messages=turns)'
        ".choices[0].message.content\n"
    )
    texts = iter(["第八天还能退吗", "刚买的鞋想退掉"])
    server.answer = lambda body: (
        json.dumps({"cases": [{"问题": next(texts), "expected": "可以", "rubric": ""}]})
        if body["model"] == "writer"
        else "可以"
    )
    done = cli("cases", "zh.py:ask", "--writer", "openai:writer", "--generate", "2", "--json")
    assert (done.json["untested"], "测试用例" in server.bodies[0]["messages"][0]["content"]) == (
        ["退货"],
        True,
    )
