"""Streams, connections and a user's own client."""

import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import replace

import anthropic
import openai
import pytest

import promptboard as pb
from promptboard.core.messages import Usage
from promptboard.errors import ConfigError
from tests.support.providers import (
    BEGUN,
    CHAT,
    CLAUDE,
    ENDED,
    HELLO,
    KEY,
    PROTOCOLS,
    RESPONSES,
    TEXTS,
    ask,
    block,
    chunk,
    framed,
    model_at,
    said,
    stream,
)
from tests.support.scripted_server import Raw, failure


@pytest.fixture(params=["ours", "async", "blocking"])
def reach(request):
    def model(url, name):
        url = url.removesuffix("/v1") if name == CLAUDE else url
        if request.param == "ours":
            return pb.Model(name, base_url=url, api_key=KEY)
        sdk, kind = (anthropic, "Anthropic") if name == CLAUDE else (openai, "OpenAI")
        client = getattr(sdk, "Async" * (request.param == "async") + kind)(base_url=url, api_key=KEY)
        return pb.Model(name, client=client)

    return model


@pytest.fixture
def connections(server):
    """The handler of each connection that the server took, which knows its latest path."""
    seen = []

    class Noting(server.RequestHandlerClass):
        def setup(self):
            seen.append(self)
            super().setup()

    server.RequestHandlerClass = Noting
    return seen


@pytest.mark.parametrize("name", PROTOCOLS)
def test_stream_gives_answer_text_and_then_the_whole_reply(server, reach, name):
    server.script(stream(*BEGUN[name], *ENDED[name]))
    reply = ask(reach(server.url, name), pieces=(pieces := []))
    assert (pieces, reply.text, reply.usage) == (TEXTS, "".join(TEXTS), Usage(9, 2))
    assert reply.cost > 0


@pytest.mark.parametrize("name", PROTOCOLS)
def test_server_that_does_not_stream_gives_one_piece(server, reach, name):
    server.script(said(name))
    assert ask(reach(server.url, name), pieces=(pieces := [])).text == "ok"
    assert pieces == ["ok"]


@pytest.mark.parametrize("name", PROTOCOLS)
def test_unfinished_or_unreadable_stream_is_an_error(server, name):
    headers = {"Content-Type": "text/event-stream"}
    for answer in (
        stream(*BEGUN[name]),
        Raw(200, "<html>", {"Content-Type": "text/html"}),
        Raw(200, "event: message_start\ndata: {broken\n\n", headers),
        Raw(200, framed(BEGUN[name]), headers | {"Content-Length": 9999, "Connection": "close"}),
    ):
        server.script(answer)
        with pytest.raises(pb.errors.ProviderError) as caught:
            ask(model_at(server, name), pieces=[])
        assert caught.value.fault == "transient"


@pytest.mark.parametrize(
    ("name", "event", "fault"),
    [
        (CHAT, {"error": {"message": f"Oh {KEY}", "code": 502}}, "transient"),
        (CHAT, {"error": {"message": "Oh", "code": "insufficient_quota"}}, "account"),
        (RESPONSES, {"type": "error", "code": "rate_limit_exceeded", "message": "Oh"}, "transient"),
        (
            RESPONSES,
            {"type": "response.failed", "response": {"error": {"code": "invalid_prompt", "message": "Oh"}}},
            "request",
        ),
        (CLAUDE, {"type": "error", "error": {"type": "overloaded_error", "message": "Oh"}}, "transient"),
        (CLAUDE, {"type": "error", "error": {"type": "invalid_request_error", "message": "Oh"}}, "request"),
    ],
)
def test_error_event_has_its_fault(server, name, event, fault):
    server.script(stream(*BEGUN[name], event))
    with pytest.raises(pb.errors.ProviderError, match="Oh") as caught:
        ask(model_at(server, name), pieces=[])
    assert caught.value.fault == fault
    assert KEY not in str(caught.value)


def test_bug_in_the_reader_is_not_blamed_on_the_provider(server, reach):
    server.script(stream(*BEGUN[CHAT], *ENDED[CHAT]))
    with pytest.raises(KeyError):
        ask(reach(server.url, CHAT), replace(HELLO, on_text={}.pop))


def piece(arguments, name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    "pieces",
    [
        [piece('{"n":', "f", id="a"), piece("1}"), piece('{"n":2}', "f", id="b")],
        [piece('{"n":1}', "f", id="a", index=0), piece('{"n":', "f", id="b", index=0), piece("2}", index=0)],
        [piece("", "f", index=0), piece('{"n":2}', "f", index=1), piece('{"n":1}', index=0)],
        [piece('{"n":', "f", index=0), piece("1}", "f", index=0), piece('{"n":2}', "f", index=0)],
        [piece('{"n":', "f", id="a"), piece('{"n":2}', "f", id="b"), piece("1}", id="a")],
    ],
)
def test_two_streamed_calls_stay_two(server, pieces):
    server.script(stream(*pieces, chunk("stop")))
    reply = ask(model_at(server, CHAT), pieces=[])
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("f", '{"n":1}'), ("f", '{"n":2}')]
    assert len({call.id for call in reply.tool_calls if call.id}) == 2
    assert reply.cost is None


def test_streamed_thinking_and_tool_call_are_put_together(server):
    thought = [{"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": "S"}]
    arguments = [{"type": "input_json_delta", "partial_json": each} for each in ('{"n":', "1}")]
    call = {"type": "tool_use", "id": "t", "name": "f", "input": {}}
    thinking = block(0, {"type": "thinking", "thinking": ""}, *thought)
    server.script(stream(*thinking, *block(1, call, *arguments), *ENDED[CLAUDE]))
    reply = ask(model_at(server, CLAUDE), pieces=[])
    assert json.loads(reply.tool_calls[0].arguments) == {"n": 1}
    assert list(reply.native.values()) == [
        [{"type": "thinking", "thinking": "Hm.", "signature": "S"}, call | {"input": {"n": 1}}]
    ]


def test_streamed_reasoning_details_are_put_together(server):
    parts = [{"text": "H"}, {"text": "m."}, {"signature": "S"}]
    chunks = [chunk(reasoning_details=[{"type": "reasoning.text", **each}]) for each in parts]
    server.script(stream(*chunks, chunk("stop")))
    (native,) = ask(model_at(server, "openrouter:m"), pieces=[]).native.values()
    assert native == {"reasoning_details": [{"type": "reasoning.text", "text": "Hm.", "signature": "S"}]}


@pytest.mark.parametrize("name", PROTOCOLS)
def test_cancelling_a_stream_closes_its_connection(reach, name):
    async def run():
        begun, closed = asyncio.Event(), asyncio.Event()

        async def stall(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n{framed(BEGUN[name])}".encode())
            await reader.read()
            writer.close()
            closed.set()

        async with await asyncio.start_server(stall, "127.0.0.1") as listener, asyncio.timeout(60):
            adapter = reach(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1", name)._connect()
            task = asyncio.create_task(adapter.complete(replace(HELLO, on_text=lambda _: begun.set())))
            await begun.wait()
            task.cancel()
            await asyncio.wait([task])
            await closed.wait()
        return task

    assert asyncio.run(run()).cancelled()


@pytest.mark.parametrize("name", PROTOCOLS)
def test_finished_stream_leaves_its_connection_for_the_next(server, connections, name):
    answer = stream(*BEGUN[name], *ENDED[name])
    server.script(replace(answer, body=answer.body + "data: [DONE]\n\n" * (name == CHAT)))

    async def run():
        for _ in range(3):
            await model_at(server, name)._connect().complete(replace(HELLO, on_text=len))

    asyncio.run(run())
    assert len(connections) == 1


def test_connections_are_kept_for_more_than_a_hundred_calls_at_once(server, connections):
    together = threading.Barrier(120, timeout=60)
    server.answer = lambda body: str(together.wait())

    async def run():
        for _ in range(2):
            await asyncio.gather(*(model_at(server, CHAT)._connect().complete(HELLO) for _ in range(120)))

    asyncio.run(run())
    assert len(server.bodies) == 240
    assert len(connections) < 140


@pytest.mark.parametrize("name", [CHAT, CLAUDE])
def test_users_client_does_not_retry(server, reach, name):
    server.script(failure(500))
    with pytest.raises(pb.errors.ProviderError):
        ask(reach(server.url, name))
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("make", "name", "path"),
    [
        (
            lambda url: openai.AzureOpenAI(azure_endpoint=url, api_key=KEY, api_version="1"),
            CHAT,
            "/openai/deployments/mine/chat/completions?api-version=1",
        ),
        (
            lambda url: anthropic.AsyncAnthropicVertex(
                base_url=url, region="r", project_id="p", access_token=KEY
            ),
            CLAUDE,
            "/projects/p/locations/r/publishers/anthropic/models/mine:rawPredict",
        ),
        (
            lambda url: anthropic.AnthropicBedrock(base_url=url, aws_region="r", api_key=KEY),
            CLAUDE,
            "/model/mine/invoke",
        ),
    ],
)
def test_cloud_client_builds_its_own_url(server, connections, make, name, path):
    server.script(said(name))
    assert ask(pb.Model("mine", client=make(server.url.removesuffix("/v1")))).text == "ok"
    assert connections[0].path == path


def test_wrong_client_is_refused_when_the_model_is_named(server):
    with pytest.raises(ConfigError, match="anthropic SDK"):
        pb.Model(CLAUDE, client=openai.OpenAI())
    with pytest.raises(ConfigError, match="not str"):
        pb.Model(CHAT, client="openai")
    with pytest.raises(ConfigError, match="on that client"):
        pb.Model(CHAT, client=openai.OpenAI(), api_key=KEY)


@pytest.mark.parametrize("name", [CHAT, CLAUDE])
def test_first_call_imports_no_package_on_the_loop(server, name):
    code = f"""
import asyncio, sys, threading, promptboard as pb
from promptboard.core.messages import Message, Request
adapter = pb.Model({name!r}, base_url={server.url!r})._connect()
seen = set()
def note(event, arguments):
    if event == "import" and threading.current_thread() is threading.main_thread():
        seen.add(arguments[0].partition(".")[0])
sys.addaudithook(note)
asyncio.run(adapter.complete(Request((Message("user", "Hi"),))))
print(seen & {{"openai", "anthropic", "genai_prices", "httpx2", "httpcore2", "anyio", "truststore"}})
"""
    server.script(said(name))
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
