"""What each release stored, and a program written against it, still work."""

import importlib
import pickle
import re
import runpy
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from html import unescape
from importlib.metadata import version
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model
from tests.support.reference import api
from tests.support.visitor import Visitor

RELEASES = sorted(
    (each.parent for each in (Path(__file__).parent / "releases").glob("*/store.db")),
    key=lambda folder: [int(each) for each in folder.name.split(".")],
)
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def shop(request, monkeypatch):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    monkeypatch.setenv("PROMPTBOARD_STORE", f"sqlite:///{Path.cwd()}/store.db")
    monkeypatch.setenv("PROMPTBOARD_SESSIONS", f"sqlite:///{Path.cwd()}/store.db")
    yield runpy.run_path("shop.py")
    pb.tracing.disable()


@every_release
def test_every_released_name_and_signature_is_still_public(release):
    today = api()
    for line in (release / "api.txt").read_text().splitlines():
        with_more_parameters = rf"{re.escape(line.removesuffix(')'))}((, |(?<=\())\w+=[^,]+)+\)"
        assert re.search(rf"^({re.escape(line)}|{with_more_parameters})$", today, re.MULTILINE), line


@every_release
def test_released_classes_and_functions_import_from_their_first_paths(release):
    for line in (release / "paths.txt").read_text().splitlines():
        module, name = line.split()
        assert callable(getattr(importlib.import_module(module), name)), line


def test_only_modules_that_existed_import_from_an_old_package():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("promptboard.analysis.matrix")


@every_release
def test_a_pickled_history_still_loads(release):
    history = pickle.loads((release / "history.pickle").read_bytes())
    assert history == pb.History.from_openai([{"role": "user", "content": "你好"}])


def test_the_lock_still_holds(shop, cli):
    assert cli("check", "--json").json["verdict"] == "pass"


def test_stored_replies_still_answer(shop, monkeypatch):
    # The address is a part of a reply's key. With max_calls=0 nothing is sent there.
    monkeypatch.setenv("OPENAI_BASE_URL", Path("address.txt").read_text())
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    run = pb.Suite(shop["triage"], Path("cases.csv").absolute(), gates={"accuracy": 1}).run(max_calls=0)
    assert (run.verdict, run.calls) == ("pass", 0)


def test_traces_feedback_runs_and_freezes_still_open(shop):
    trace = pb.tracing.recent("triage")[-1]
    assert (trace.inputs["message"], trace.output) == ("小明: my card is lost", {"team": "cards"})
    own = pb.monitoring.report("1h", now=trace.started + 60).prompts["triage"]
    assert (own.now.calls, own.now.negative, own.scores["accuracy"]["value"]) == (2, 1, 1)
    assert pb.monitoring.health().prompts["triage"].frozen == "an incident"


def test_a_migration_changes_no_value_and_every_page_opens(shop):
    def rows(tables):
        with closing(sqlite3.connect("store.db")) as connection:
            tables = tables or {
                name: ", ".join(each[1] for each in connection.execute(f"PRAGMA table_info({name})"))
                for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            }
            return tables, [
                connection.execute(f"SELECT {e} FROM {name}").fetchall() for name, e in tables.items()
            ]

    tables, before = rows(None)
    visitor, trace = Visitor(), pb.tracing.recent("triage")[-1]
    run = re.search(r"/runs/(\w+)", visitor.html("/runs?prompt=triage"))[1]
    assert "小明" in visitor.text(f"/trace?id={trace.id}") and "小明" in visitor.text("/traces?q=小明")
    for path in (
        "/",
        "/prompt?name=triage",
        f"/runs/{run}",
        f"/compare?a={run}&b={run}",
        f"/review?run={run}",
    ):
        assert "triage" in visitor.text(path)
    assert rows(tables)[1] == before


@pytest.mark.parametrize("shop", RELEASES[1:], ids=lambda folder: folder.name, indirect=True)
def test_stored_experiments_and_a_locked_function_still_open(shop, cli):
    visitor = Visitor()
    pages = re.findall(r'href="(/experiment\?.*?|/matrices/.*?)"', visitor.html("/runs"))
    assert len(pages) == 2 and all("team_of" in visitor.text(unescape(each)) for each in pages)
    assert "replay" in {each["method"] for each in cli("check", "--json").json["prompts"]}


def test_the_newest_fixtures_are_of_this_version():
    assert RELEASES[-1].name == version("promptboard")


def test_a_session_goes_on_with_its_history_and_memory(shop):
    session = shop["support"].session(Path("session.txt").read_text(), user="ann")
    assert session.read().outputs == {"triage": shop["Ticket"](team="cards"), "chat": "你好"}
    with use_model(ScriptedModel("再见")) as model:
        session.run("chat", message="Bye", user_id="ann")
    messages = model.requests[0].messages
    assert [each.role for each in messages][-5:] == ["user", "assistant", "tool", "assistant", "user"]
    assert any("Her name is 小明" in each.content for each in messages)


def test_a_request_takes_its_deadline_by_the_released_name():
    request = pb.testing.Request((), patience=3)
    assert request.first_token_deadline == 3 and replace(request, patience=4).patience == 4
