"""A trace's request, steps and labels."""

import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import flask
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import promptboard as pb
from promptboard.core.messages import Reply, ToolCall
from promptboard.errors import ArgumentError
from promptboard.testing import ScriptedModel
from promptboard.tracing.static_text import StaticText, unpacked
from tests.support.scripted_server import failure
from tests.support.shop_project import answer, write_project


@pytest.fixture(autouse=True)
def tracing_ends():
    yield
    pb.tracing.disable()


@pytest.fixture
def agent(server):
    return write_project(server)["agent"]


@pb.prompt(model=ScriptedModel("好"))
def chat(message: str, history: pb.History) -> str:
    """聊天。"""


def stored_text():
    with closing(sqlite3.connect(".promptboard/store.db")) as connection:
        rows = connection.execute("SELECT body, timeline FROM promptboard_traces")
        return [json.dumps([json.loads(each or "0") for each in row], ensure_ascii=False) for row in rows]


def test_an_agents_trace_holds_its_request_its_passages_its_tools_and_the_providers_error(
    agent, server, any_store
):
    pb.tracing.enable(text=True)
    agent("你好", history := pb.History())
    faults = [failure(503, "服务繁忙", retry_after=0)]
    server.answer = lambda body: faults.pop() if faults else answer(body)
    agent("退 A17", history)
    span = pb.tracing.recent()[0]
    assert [(each.kind, each.error) for each in span.steps] == [
        ("retrieval", None),
        ("request", "503"),
        ("request", None),
        ("tool", None),
        ("request", None),
    ]
    section, failed, _, tool, last = span.steps
    assert section.passages == ("[1] 七天内可以退货。", "[2] 退款三天到账。") and "服务繁忙" in failed.message
    assert (tool.name, tool.arguments, tool.result) == ("refund", {"order": "A17"}, "订单 A17 已退款 30 元")
    assert failed.offset < tool.offset <= tool.offset + tool.latency <= last.offset + 1e-5 < span.latency
    sent = [each["content"] for each in server.bodies[-2]["messages"]]
    sections, request = span.request.sections, span.request
    assert sent == [
        sections["task"],
        *(e["content"] for e in request.history),
        f"{sections['references']}\n\n{request.turn}",
    ]


def test_without_text_the_steps_have_names_and_times_alone(agent):
    pb.tracing.enable()
    agent("退 A17", pb.History())
    [span] = pb.tracing.recent()
    assert [each.name for each in span.steps if each.kind == "tool"] == ["refund"] and span.request is None
    assert all(word not in stored_text()[0] for word in ("A17", "退"))


def test_fixed_text_is_stored_once_also_around_a_variable():
    rules = "这一段规则很长，而且每次调用都一样。" * 50

    @pb.prompt(
        model=ScriptedModel("好"), sections=[pb.Section("rules", f"{rules}顾客是{{{{ name }}}}。{rules}")]
    )
    def greet(name: str) -> str:
        """向顾客问好，语气要亲切自然。"""

    pb.tracing.enable(text=True)
    greet("小明")
    assert pb.tracing.recent()[0].request.sections["rules"].endswith(f"{rules}顾客是小明。{rules}")
    assert len(stored_text()[0]) < 1000


@given(*[st.text("ab {}%\n\ufdd3\ufdd40 1")] * 3)
def test_a_section_reads_back_as_it_was_sent(start, value, end):
    start, end = f"{start}a fixed start of some length", f"and a fixed end as well{end}"
    written, sent = f"{start}{{{{ x }}}}{end}", start + value + end
    packed = StaticText({"a": written}).packed("a", sent, str)
    assert unpacked(packed, written).replace("\ufdd3", "\ufffd") == sent.replace("\ufdd3", "\ufffd")
    assert "fixed" not in unpacked(packed, written.upper()) or "fixed" in packed


@pytest.mark.slow
def test_a_long_run_keeps_its_ends_its_newest_history_and_no_key(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "secret-value-1")

    def look(number: int, password: str = "") -> str:
        """Look."""
        return "secret-value-1 " + "长" * 20_000

    calls = [
        Reply("", tool_calls=(ToolCall(f"c{n}", "look", f'{{"number": {n}, "password": "p"}}'),))
        for n in range(120)
    ]
    history = pb.History.from_openai(
        [{"role": ("user", "assistant")[n % 2], "content": f"第{n}句"} for n in range(80)]
    )
    pb.tracing.enable(text=True)
    chat.replace(model=ScriptedModel(*calls, "完"), tools=[look], max_steps=200)("开始", history)
    [span] = pb.tracing.recent()
    assert (len(span.steps), span.steps[-1].result, span.steps[1].arguments) == (
        200,
        "完",
        {"number": 0, "password": "***"},
    )
    assert "41 steps in the middle are not in the trace" in span.notes
    assert (span.request.history[-1]["content"], span.request.has_whole_history) == ("第79句", False)
    assert len(stored_text()[0]) < 150_000 and "secret-value-1" not in stored_text()[0]


def test_labels_nest_reach_a_stream_that_is_read_later_and_stay_with_their_task():
    async def speak(user):
        with pb.tracing.context(user=user):
            await asyncio.sleep(0)
            await asyncio.to_thread(chat, str(user), pb.History())

    async def both():
        await asyncio.gather(speak(1), speak("小红"))

    pb.tracing.enable(text=True)
    with pb.tracing.context(user="小明", tags="web"), pb.tracing.context(session="s1", tags=["vip"]):
        stream = chat.stream("later", pb.History())
    list(stream)
    asyncio.run(both())
    chat("none", pb.History())
    assert {each.inputs["message"]: (each.user, each.session, each.tags) for each in pb.tracing.recent()} == {
        "later": ("小明", "s1", ("web", "vip")),
        "1": ("1", None, ()),
        "小红": ("小红", None, ()),
        "none": (None, None, ()),
    }
    with pytest.raises(ArgumentError, match="not by a dict"):
        pb.tracing.context(user={"id": 1})


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
def test_a_web_session_labels_its_traces_without_its_secret_id(framework):
    if framework == "fastapi":
        (app := FastAPI()).include_router(pb.web.router(chat, user=lambda: 7))
        client = TestClient(app)
    else:
        (app := flask.Flask(__name__)).register_blueprint(pb.web.blueprint(chat, user=lambda: 7))
        client = app.test_client()
    pb.tracing.enable()
    replies = [client.post("/chat", json={"message": each}) for each in ("一", "二")]
    assert all("好" in each.text for each in replies)
    [(session, user, tags)] = {(each.session, each.user, each.tags) for each in pb.tracing.recent()}
    assert (len(pb.tracing.recent()), user, tags) == (2, "7", ("chat",))
    assert session and session not in str(replies[0].headers)


def test_a_users_traces_are_deleted_with_their_feedback_and_no_others(any_store):
    pb.tracing.enable(text=True)
    users = ["x" * 300 + "a", "x" * 300 + "b"]
    for user, message in zip(users, ["my-private-words", "kept"], strict=True):
        with pb.tracing.context(user=user):
            pb.monitoring.feedback(chat.run(message, pb.History()).id, False, message)
    assert (pb.tracing.delete(user=users[0]), pb.tracing.delete(user=users[0])) == (1, 0)
    assert [each.inputs["message"] for each in pb.tracing.recent()] == ["kept"]
    assert not any(b"my-private-words" in each.read_bytes() for each in Path().glob("s.db*"))
    with pytest.raises(ArgumentError):
        pb.tracing.delete(user="")


@pytest.mark.parametrize("text", [True, False])
def test_opentelemetry_gets_a_span_for_each_tool(agent, text):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    pb.tracing.enable(False, otel=provider, text=text)
    with pb.tracing.context(session="s1"):
        agent("退 A17", pb.History())
    tool, call = exporter.get_finished_spans()
    assert (tool.name, tool.kind.name, tool.parent.span_id) == (
        "execute_tool refund",
        "INTERNAL",
        call.context.span_id,
    )
    assert (tool.attributes["gen_ai.tool.call.id"], call.attributes["gen_ai.conversation.id"]) == ("c1", "s1")
    assert tool.attributes.get("gen_ai.tool.call.arguments") == ('{"order": "A17"}' if text else None)
    assert ("gen_ai.tool.call.result" in tool.attributes) == text


def test_a_value_that_the_inputs_hide_is_hidden_in_the_request():
    @dataclass
    class Account:
        name: str
        pin: str = field(repr=False)

    @pb.prompt(model=ScriptedModel("好"))
    def check(account: Account, password: str) -> str:
        """核对。"""

    pb.tracing.enable(text=True)
    check(Account("小明", "PIN-991"), "hunter2")
    assert "小明" in pb.tracing.recent()[0].request.turn
    assert all(each not in stored_text()[0] for each in ("PIN-991", "hunter2"))


def test_a_flows_session_is_deleted_by_its_id_and_takes_any_user():
    (flow := pb.Flow("shop")).step(chat)
    pb.tracing.enable()
    (session := flow.session(user=Path("tenant/7"))).run("chat", message="你好")
    assert pb.tracing.recent()[0].user == "tenant/7" and pb.tracing.delete(session=session.id) == 1
