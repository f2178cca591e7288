"""The commands and the dashboard's pages on one project, in both languages."""

import json
import re
import shutil
import sqlite3
from contextlib import chdir, closing
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

import promptboard as pb
from promptboard.capture.project import watch_files
from tests.support import shop_project
from tests.support.scripted_server import asked, failure
from tests.support.translation import MARK, english_words, pseudo_chinese
from tests.support.visitor import Visitor

CASES = [*shop_project.CASES[:24], ("答非所问", "其他"), ("拒绝服务", "其他"), ("答案写错", "没有的团队")]
TRIAGE = "shop.py:triage"
BEFORE_THE_EDIT = [
    "eval app.py:route few.csv --gate accuracy=0.5 --lock",
    f"show {TRIAGE} 你好",
    f"run {TRIAGE} 你好",
    f"lint {TRIAGE}",
    f"cases {TRIAGE} cases.csv",
    f"eval {TRIAGE} cases.csv --dry-run",
    f"eval {TRIAGE} cases.csv --gate accuracy=0.7 --lock --csv sheet.csv",
    "eval shop.py:agent chat.csv --repeat 2 --perturb --gate keywords=0.9 --junit j.xml --markdown m.md",
    f"perturb {TRIAGE} few.csv -o variants.jsonl",
    "audit triage",
    f"eval {TRIAGE} broken.jsonl",
    "eval shop.py:extract wrong.csv",
    f"eval {TRIAGE} missing.csv",
]
AFTER_THE_EDIT = [
    "check",
    f"eval {TRIAGE}",
    f"blame {TRIAGE}",
    f"compare {TRIAGE}",
    f"prune {TRIAGE} few.csv",
    f"matrix {TRIAGE} --cases few.csv --model openai:shop-1 --model openai:shop-2",
    f"optimize {TRIAGE} --section rules",
    "health",
    "report",
]
# Names in the project, ids of cases, and the names of metrics, kinds, roles, codes and commands.
NOT_TRANSLATED = """
    project shop app py triage extract route agent task rules tone output message question history
    team urgent cards
    refund order references cases few chat wrong broken missing variants csv jsonl promptboard lock openai
    row expected group tags none accuracy format keywords forbidden tools stability robustness true false
    perturbation perturbed punctuation width aimed typo examples system user lambda skip UTC
    Fill in ticket Reply with JSON only Output transfers boolean reference Done
"""
# These differ between any two runs.
VOLATILE = {"id", "started", "duration", "latency", "report", "since", "until", "when", "replied", "run"}


def answer(body):
    if "答非所问" in asked(body):
        return "不知道"
    return failure(400, "拒绝") if "拒绝服务" in asked(body) else shop_project.answer(body)


def tour(cli, server, monkeypatch):
    """Each command's result, in a new folder whose path is always the same."""
    # A function's lock lists the files that its process has read.
    watch_files()
    monkeypatch.setattr("promptboard.capture.project._opened", set())
    Path("project").mkdir()
    with chdir("project"):
        names = shop_project.write_project(server, CASES)
        server.answer, server.bodies[:] = answer, []
        Path("few.csv").write_text("\n".join(Path("cases.csv").read_text().splitlines()[:7]))
        Path("chat.csv").write_text(
            "question,关键词,禁用词,tools\n退 A1,七天、退款,订单,refund\n你好,七天,请问,refund\n"
        )
        Path("broken.jsonl").write_text('{"message": "一", "message": "二"}')
        Path("wrong.csv").write_text("message,expected.urgent\n一,也许\n二,true\n")
        done = {line: cli(*line.split(), "--json") for line in BEFORE_THE_EDIT}
        for file in ("shop.py", "app.py"):
            shop_project.edit(file, shop_project.RULE, "随便。")
        with shop_project.traced():
            for message in ("你好", "答非所问", "拒绝服务") * 8:
                pb.monitoring.feedback(names["triage"].run(message).id, False, "答错了")
            names["agent"]("退 A1", pb.History())
        return done | {line: cli(*line.split(), "--json") for line in AFTER_THE_EDIT}


def stable(data):
    if isinstance(data, dict):
        return {key: stable(each) for key, each in data.items() if key not in VOLATILE}
    return list(map(stable, data)) if isinstance(data, list) else data


def what_programs_read(done, server):
    with closing(sqlite3.connect("project/.promptboard/store.db")) as store:
        stored = "".join(store.iterdump())
        keys = store.execute("SELECT key FROM promptboard_replies ORDER BY key").fetchall()
    assert MARK not in stored and json.dumps(MARK)[1:-1] not in stored
    tests = ElementTree.parse("project/j.xml").iter("testcase")
    return {
        **{line: (each.returncode, stable(each.json)) for line, each in done.items()},
        "requests": sorted({json.dumps(each) for each in server.bodies}),
        "keys": keys,
        "tests": [each.attrib["name"] for each in tests],
        "sheet": re.sub(r"\d\.\d+", "", Path("project/sheet.csv").read_text()),
        # A function's entry holds the time of its recording, which its seal covers.
        "lock": re.sub(r'T[\d:]+Z|"seal".*', "", Path("project/promptboard.lock").read_text()).splitlines(),
        "variants": Path("project/variants.jsonl").read_text(),
    }


def words_on(page):
    labels = re.findall(r'(?:label|placeholder|title|failure|message)="([^"]*)"', page)
    text = re.sub(r"(?s)<style>.*?</style>|<script>.*?</script>|<!--|-->|<[^>]*>", " ", page)
    return unescape(" ".join([text, *labels]))


def left_in_english(texts):
    found = {}
    for place, text in texts.items():
        text = re.sub(r"promptboard [a-z][^\n`]*|\S*(\.promptboard|project)/\S*|\b[0-9a-f-]{6,}\b", "", text)
        for word in english_words(text) - set(NOT_TRANSLATED.split()):
            found.setdefault(
                word, (place, re.search(rf".{{0,20}}(?<![A-Za-z]){word}(?![A-Za-z]).{{0,20}}", text)[0])
            )
    return found


def pages_of(visitor):
    """A few pages of each kind that can be reached by links."""
    pages, waiting = {}, ["/", "/nowhere", "/runs?skip=a", "/experiments"]
    while waiting:
        path = waiting.pop(0)
        kind = re.match(r"/\w*", path)[0]
        if path not in pages and sum(re.match(r"/\w*", each)[0] == kind for each in pages) < 5:
            pages[path] = visitor.client.get(path).text
            links = map(unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', pages[path]))
            waiting += links
    ids = dict.fromkeys(re.findall(r'href="/runs/([\w-]+)"', visitor.html("/runs?prompt=triage")))
    pages["/compare"] = visitor.html("/compare?a={}&b={}".format(*ids))
    return pages


@pytest.mark.slow
def test_people_read_only_chinese_and_programs_read_the_same_as_in_english(cli, server, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    with pseudo_chinese():
        monkeypatch.setenv("PROMPTBOARD_LANG", "zh")
        done = tour(cli, server, monkeypatch)
        in_chinese = what_programs_read(done, server)
        shown = {line: each.stderr for line, each in done.items()}
        shown |= {each.name: words_on(each.read_text()) for each in Path("project").rglob("*.html")}
        shown |= {"markdown": Path("project/m.md").read_text()}
        shutil.rmtree("project")

        monkeypatch.setenv("PROMPTBOARD_LANG", "en")
        in_english = what_programs_read(tour(cli, server, monkeypatch), server)
        with chdir("project"):
            visitor = Visitor()
            visitor.client.headers["Accept-Language"] = "zh-CN"
            shown |= {path: words_on(page) for path, page in pages_of(visitor).items()}
            shown["/locks"] = words_on(visitor.post("/locks").text)
    for key, expected in in_english.items():
        assert in_chinese[key] == expected, key
    assert left_in_english(shown) == {}
