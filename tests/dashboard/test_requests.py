"""What the dashboard refuses, what it writes, and how it bears a store's absence."""

import html
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient
from pydantic import BaseModel

import promptboard as pb
from promptboard.dashboard.app import application
from promptboard.errors import UsageError
from promptboard.store.database import Database
from promptboard.store.traces import save_traces
from promptboard.testing import ScriptedModel
from promptboard.tracing.rows import to_row

TOKEN = "0123456789abcdef"


class Ticket(BaseModel):
    team: str
    urgent: bool


@pb.prompt(model=ScriptedModel({"team": "cards", "urgent": False}))
def triage(message: str) -> Ticket:
    """Route the message."""


def client_of(**options):
    return TestClient(application(**options), base_url="http://127.0.0.1")


def trace(message, text=True):
    pb.tracing.enable(text=text)
    try:
        return triage.run(message).id
    finally:
        pb.tracing.disable()


def save(id, file, **fields):
    client = client_of()
    key = re.search(r'name="key" value="(.*?)"', client.get(f"/trace?id={id}").text)[1]
    reply = client.post(f"/trace?id={id}", data={"key": key, "file": file, **fields})
    return reply.status_code, html.unescape(reply.text)


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("new/cases.csv", None),
        ("cases.jsonl", b'{"message": "Hi", "expected": {"team": "x"}}'),
        ("cases.csv", b"message,expected.team,expected.urgent\n"),
        ("cases.csv", "标题\r\n\r\nTags;Expected.Urgent;Message;expected.team\r\n;是;你好;卡".encode("gbk")),
        ("cases.tsv", "id\tmessage\texpected\r\n1\tHi\t{}\r\n".encode("utf-16")),
    ],
)
def test_a_saved_case_is_added_in_the_files_own_form(name, old):
    if old:
        Path(name).write_bytes(old)
    id = trace(message := '=1+1; "小明",\nhelp')
    assert save(id, name, answer1="true")[0] == 200

    case = pb.Suite(triage, Path(name).absolute()).run().cases[-1]
    assert (case.inputs, case.expected) == ({"message": message}, {"team": "cards", "urgent": True})
    assert Path(name).read_bytes().startswith(old or b"")
    if name == "new/cases.csv":
        assert '"\u00a0=1+1' in Path(name).read_text()
    assert "has these inputs already" in save(id, name)[1]


@pytest.mark.parametrize(
    ("name", "old", "fields", "said"),
    [
        ("../out.csv", None, {}, "outside the project"),
        ("link/out.csv", None, {}, "outside the project"),
        (".git/out.csv", None, {}, "hidden"),
        ("app.py", "x = 1\n", {}, "ends in .csv"),
        ("a.csv", "question,expected\nHi,a\n", {}, 'no column "message"'),
        ("a.jsonl", '{"question": "Hi"}\n', {}, 'no column "message"'),
        ("a.csv", 'message,expected\n"Hi,a\n', {}, "quote"),
        ("a.csv", None, {"answer1": "maybe"}, "doesn't fit the prompt's types"),
        ("a.csv", None, {"answer0": "", "answer1": ""}, "Fill in the answer"),
        ("a.csv", None, {"input0": ""}, "needs an input"),
    ],
)
def test_a_case_that_does_not_fit_changes_no_file(name, old, fields, said, tmp_path_factory):
    Path("link").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    if old:
        Path(name).write_text(old)
    status, page = save(trace("Hello"), name, **fields)
    assert status == 400 and said in page
    assert Path(name).read_text() == old if old else not Path(name).exists()


def test_a_trace_without_its_whole_text_says_so():
    assert "PROMPTBOARD_TRACE_TEXT" in save(trace("Hello", text=False), "a.jsonl")[1]
    id = trace("word " * 3000)
    assert "was cut when it was traced" in save(id, "a.jsonl")[1] and not Path("a.jsonl").exists()
    assert save(id, "a.jsonl", input0="word")[0] == 200


def test_another_site_can_neither_read_nor_act():
    id, client = trace("Hello"), client_of()
    assert client.get("/", headers={"host": "other.test:8400"}).status_code == 403
    for place, status in (("iframe", 403), ("empty", 403), ("document", 200)):
        reply = client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": place})
        assert reply.status_code == status
        assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]
    for path in (f"/trace?id={id}", "/freeze?name=triage", "/release?name=triage", "/locks"):
        assert client.post(path, data={"file": "a.csv", "force": "on", "key": "小"}).status_code == 403
    assert not Path("a.csv").exists() and pb.monitoring.health().prompts["triage"].frozen is None


def test_beyond_loopback_every_page_needs_the_token():
    trace("Hello")
    with pytest.raises(UsageError, match="PROMPTBOARD_UI_TOKEN"):
        application(host="dashboard.test")
    client = client_of(host="dashboard.test", token=TOKEN)
    for path in ("/", "/traces", "/runs", "/?token=wrong"):
        assert (reply := client.get(path)).status_code == 401 and "triage" not in reply.text
    assert "triage" in client.get("/", headers={"authorization": f"Bearer {TOKEN}"}).text
    reply = client.get(f"/traces?token={TOKEN}")
    assert "triage" in reply.text and TOKEN not in str(reply.url)


@pytest.mark.parametrize(
    "path",
    [
        "/runs/x",
        "/trace?id=x",
        "/prompt?name=x",
        "/prompt",
        "/compare",
        "/runs?skip=-1",
        "/traces?before=nan",
    ],
)
def test_a_wrong_address_gets_a_page_that_explains(path):
    reply = client_of().get(path)
    assert reply.status_code in (400, 404) and "See all prompts" in reply.text


def test_a_store_that_comes_back_needs_no_restart():
    client = client_of(store="sqlite:///own.db")
    Path("own.db").write_text("This is no database. " * 50)
    assert (reply := client.get("/")).status_code == 503 and "own.db" in reply.text
    Path("own.db").unlink()
    pb.Suite(triage, [{"message": "Hi", "expected.team": "cards"}]).run(store="sqlite:///own.db")
    assert "triage" in client.get("/").text


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_paging_and_searching_miss_no_trace(kind, request, monkeypatch):
    store = request.getfixturevalue("postgres_url") if kind == "postgres" else "sqlite:///own.db"
    monkeypatch.setattr("promptboard.store.search.PART_SIZE", 30)
    run = pb.Suite(triage, [{"message": "Hi", "expected.team": "cards"}]).run(store=store)
    now = run.started.timestamp()
    spans = [
        pb.tracing.Span(f"t{n}", "triage", None, "f", now - n // 7, {"q": f"退款 {n % 40}% Off"}, {})
        for n in range(120)
    ]
    spans[5].error, spans[6].degraded, spans[8].parent = "TIMEOUT", "fallback", "t9"
    with closing(Database(store)) as database:
        save_traces(database, list(map(to_row, spans)))
    pb.monitoring.feedback("t7", False, store=store)
    client = client_of(store=store)

    def ids(path):
        page = client.get(path).text
        older = re.search(r'href="([^"]*before=[^"]*)"', page)
        return sorted(re.findall(r'trace\?id=(\w+)"', page) + (ids(html.unescape(older[1])) if older else []))

    assert ids("/traces") == ids("/traces?prompt=triage&q=退款") == sorted(each.id for each in spans)
    assert ids("/traces?q=款 3%25 off") == ["t3", "t43", "t83"]
    assert [ids(f"/traces?only={each}") for each in ("errors", "degraded", "disliked")] == [
        ["t5"],
        ["t6"],
        ["t7"],
    ]
    assert ids("/traces?q=t9") == ["t8", "t9"]
    for path in ("/", "/prompt?name=triage", "/runs", f"/runs/{run.id}", f"/compare?a={run.id}&b={run.id}"):
        assert client.get(path).status_code == 200


@pytest.mark.parametrize("word", ["error", "Notes"])
def test_a_search_finds_what_a_trace_says_and_not_how_it_is_stored(any_store, word):
    said = {"hit": f"小明's {word}", "miss": "Hello"}
    spans = [pb.tracing.Span(id, "triage", None, "f", 1, {"q": each}, {}) for id, each in said.items()]
    with closing(Database()) as database:
        save_traces(database, list(map(to_row, spans)))
    assert re.findall(r'trace\?id=(\w+)"', client_of().get(f"/traces?q={word}").text) == ["hit"]


def test_the_command_serves_on_loopback():
    command = [sys.executable, "-m", "promptboard", "ui", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            assert "No prompts yet" in httpx2.get(url, timeout=60, trust_env=False).text
        finally:
            process.terminate()
