"""``pb.tracing.enable(capture=True)``"""

import asyncio

import httpx2
import openai
import pytest
import requests

import promptboard as pb
from promptboard.capture import clients, threads, tracer
from tests.capture.test_seeing import WAYS, messages_stream
from tests.support.protocols import speak
from tests.support.scripted_server import failure


@pytest.fixture(autouse=True)
def switched_off():
    send = httpx2.Client.send
    yield
    pb.tracing.disable()
    assert httpx2.Client.send is send


@pytest.mark.parametrize("text", [False, True])
def test_every_way_to_call_is_traced_once(ask, server, text):
    pb.tracing.enable(capture=True, text=text)
    for way in WAYS:
        answer = way("小明", server.url)
        assert (asyncio.run(answer) if asyncio.iscoroutine(answer) else answer) == "yes"
    traces = pb.tracing.recent()
    assert [(each.usage.input_tokens, each.usage.output_tokens, each.error) for each in traces] == [
        (1000, 100, None)
    ] * len(WAYS)
    assert {(each.inputs.get("input"), each.output) for each in traces} == {
        ("小明", "yes") if text else (None, None)
    }
    assert "responses" in {each.prompt for each in traces}


def test_our_own_calls_are_traced_once_and_evaluations_never(ask):
    @pb.prompt(model="openai:own")
    def own(text: str) -> str:
        """Answer."""

    pb.tracing.enable(capture=True)
    own("Hello")
    pb.Suite(lambda text: ask(text), [{"text": "a", "expected": "yes"}]).run()
    assert [each.prompt for each in pb.tracing.recent()] == ["own"]


def test_a_streamed_body_is_left_for_the_application(server):
    pb.tracing.enable(capture=True)
    server.script(failure(400, "a bad thing"))
    response = requests.post(f"{server.url}/chat/completions", json={"messages": []}, stream=True)
    assert b"a bad thing" in response.raw.read() and pb.tracing.recent()[0].error == "PROVIDER_ERROR"


def test_nothing_is_captured_unless_it_is_asked_for(ask):
    pb.tracing.enable()
    ask("Hello")
    assert pb.tracing.recent() == []


def test_failures_reach_health_and_the_application(ask, server):
    def support(text):
        return ask(text)

    pb.tracing.enable(capture=True)
    speak(server, lambda body: failure(400))
    for _ in range(40):
        with pytest.raises(openai.BadRequestError):
            support("Hello")
    assert pb.monitoring.health().prompts["support"].status == "red"
    with pytest.raises(pb.PromptboardError, match="only traced"):
        pb.monitoring.freeze("support", force=True)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (clients, "parse_request"),
        (threads, "current_place"),
        (clients, "_traced_stream"),
        (tracer, "reader_for"),
        (tracer, "record_finished"),
    ],
)
def test_a_fault_in_the_hook_never_fails_a_call(ask, server, monkeypatch, caplog, module, name):
    pb.tracing.enable(capture=True)
    monkeypatch.setattr("promptboard.tracing.recording._warned", set())
    monkeypatch.setattr(module, name, lambda *_: 1 / 0)
    assert (ask("Hello"), WAYS[0]("Hello", server.url)) == ("yes", "yes")
    assert asyncio.run(messages_stream("Hello", server.url)) == "yes"
    assert "could not be traced" in caplog.text
