"""A message is English for programs, wherever it goes, and Chinese for a Chinese reader."""

import copy
import json
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Literal

import pytest
import yaml
from rich.cells import cell_len

import promptboard as pb
from promptboard.core.credentials import mask_secrets
from promptboard.core.i18n import (
    as_clause,
    comma_list,
    cut_message,
    paragraph,
    tr,
    translatable,
    translate,
    trn,
    with_label,
)
from promptboard.core.stored_messages import templates_entry, with_templates
from promptboard.errors import UsageError
from promptboard.evals.log import read_run
from promptboard.reports.formats import FORMATS, as_text, render
from promptboard.store.database import Database
from promptboard.testing import ScriptedModel
from tests.support.results import one_of_each
from tests.support.runs import run_of, trial
from tests.support.scripted_server import failure
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("chinese")
ENGLISH = "the reply is empty"


def nested():
    error = UsageError(paragraph([tr("Sent."), tr("Nothing is left to run.")]))
    return with_label(
        comma_list(["unknown", trn("{count:,} case", "{count:,} cases", 1200)]), as_clause(error)
    )


def evaluated():
    @pb.prompt(model=ScriptedModel(""))
    def route(message: str) -> Literal["a", "b"]:
        """Route the message."""

    return pb.Suite(route, [{"message": ENGLISH, "expected": "a"}]).run()


def test_messages_inside_a_message_are_translated_and_a_users_text_is_not():
    assert nested() == "unknown, 1,200 cases: Sent. Nothing is left to run"
    assert translate(nested()) == "unknown、1,200 条用例：已发送。没有剩下可运行的内容"


def test_a_message_stays_translatable_when_it_is_copied_pickled_or_stored():
    record = json.loads(json.dumps({"notes": [nested()]} | templates_entry({"notes": [nested()]})))
    (stored,) = with_templates(record, record)["notes"]
    for each in (stored, copy.deepcopy(nested()), pickle.loads(pickle.dumps(nested()))):
        assert (each, translate(each)) == (nested(), translate(nested()))


def test_a_program_gets_plain_english_from_errors_and_json():
    error = UsageError(nested())
    assert type(str(error)) is str and f"{error}" == nested()
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute("SELECT ?", [nested()]).fetchone() == (nested(),)
    messages = {"warnings": [tr("Sent.")], "reason": tr("Sent."), "stopped": tr("Sent.")}
    for result in (each for each in (evaluated(), *one_of_each("a")) if hasattr(each, "to_json")):
        own = {each.name: messages[each.name] for each in fields(result) if each.name in messages}
        assert "已发送" not in yaml.safe_dump(replace(result, **own).to_json(), allow_unicode=True)


@pytest.mark.parametrize("result", one_of_each(tr("Sent.")), ids=lambda each: type(each).__name__)
def test_every_result_can_be_shown_in_chinese_in_every_format(result):
    assert '<html lang="zh-Hans">' in render(result, "html")
    assert all(render(result, name) for name in FORMATS)


def test_what_is_masked_or_cut_in_english_is_not_in_the_translation_or_the_store():
    message = cut_message(mask_secrets(with_label("a", "sk-secret-123 " + "b" * 500), ["sk-secret-123"]), 50)
    for text in (translate(message), json.dumps(templates_entry([message]))):
        assert "secret" not in text and "b" * 51 not in text


def test_a_stored_message_that_is_unknown_or_damaged_shows_in_english():
    assert translate(translatable("Gone 1.", "Gone {count}.", ("1",))) == "Gone 1."
    assert translate(translatable("a: b", "{label}: {text}", ("a",))) == "a: b"


def test_a_stored_run_equals_the_run_and_reads_the_same():
    run = evaluated()
    with closing(Database()) as database:
        stored = read_run(database, run.id)
    assert ENGLISH in stored.trials[0].error and stored.trials[0].error == run.trials[0].error
    assert as_text(stored) == as_text(run)
    assert "回复为空" in as_text(stored) and ENGLISH in as_text(stored)


def test_chinese_fills_its_lines_and_no_line_starts_with_a_stop():
    run = replace(run_of(trial("1", "a")), warnings=["keywords 按字面评分，会把 12 条回复算作“未命中”。" * 4])
    for width in range(40, 48):
        lines = as_text(run, width).partition("警告")[2].partition("\n\n")[0].split("\n")
        assert all(width - 20 <= cell_len(each) <= width for each in lines[:-1])
        assert not any(each.lstrip()[0] in "，。”条" or each[-1] == "“" for each in lines)


def test_a_log_line_that_reaches_the_terminal_is_translated(cli):
    imports = "import logging\nfrom promptboard.core.i18n import tr\n"
    Path("app.py").write_text(f'{imports}logging.getLogger("promptboard").warning("%s", tr("Sent."))\n')
    assert cli("show", "app.py:missing").stderr.startswith("已发送。\n")


def test_browsers_that_ask_at_once_each_get_their_own_language():
    path, visitor = f"/runs/{evaluated().id}", Visitor()
    # French has no translation, so it gets the language of the process.
    wanted = {"en-GB": "en", "zh-CN,en;q=0.5": "zh-Hans", "fr": "zh-Hans"}
    headers = [*wanted] * 4
    with visitor.client as client, ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda each: client.get(path, headers={"Accept-Language": each}), headers))
    for header, reply in zip(headers, replies, strict=True):
        assert f'<html lang="{wanted[header]}">' in reply.text and "Accept-Language" in reply.headers["vary"]
        for words in ("回复为空", "费用与速度"):
            assert (words in reply.text) == (header != "en-GB")


def test_the_playgrounds_worker_answers_in_the_browsers_language(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_LANG", "en")
    Path("p.md").write_text("Answer.")
    Path("cases.csv").write_text("input,expected\nHi,a\n")
    pb.Suite(pb.load("p.md", model=ScriptedModel("a")), "cases.csv").run()
    visitor = Visitor()
    visitor.client.headers["Accept-Language"] = "zh"
    assert "生命周期" in visitor.act("preview", "name=p", model="openai:a")["request"]["html"]


def test_a_log_that_a_program_builds_from_messages_does_not_hold_its_earlier_forms():
    log = ""
    for _ in range(2000):
        log += tr("Sign in") + "\n"
    assert pickle.loads(pickle.dumps(log)) == "Sign in\n" * 2000
    assert len(pickle.dumps(log)) < 3 * len(log)


def test_a_list_that_is_cut_is_short_in_chinese_too():
    cut = cut_message(comma_list(tr("Sign in") for _ in range(100)), 30)
    assert (len(cut), translate(cut, "zh")) == (30, "登录、登录、登录、登录")


def test_a_stopped_run_and_a_freeze_give_their_reasons_in_chinese(server, cli, monkeypatch):
    Path("p.md").write_text("Answer.")
    Path("c.csv").write_text("input,expected\na,yes\n")
    server.script("yes")
    pb.tracing.enable()
    pb.load("p.md", model="openai:m")(input="a")
    pb.tracing.flush()
    pb.monitoring.freeze("p", force=True)
    server.answer = lambda body: failure(401, "no")
    monkeypatch.setenv("PROMPTBOARD_LANG", "zh")
    assert "请检查密钥" in cli("eval", "p.md", "c.csv", "--model", "openai:m").stderr
    assert "手动冻结" in cli("health").stdout
