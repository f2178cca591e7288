import asyncio
import contextvars
import inspect
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model
from tests.support.scripted_server import Raw, asked, completion, failure

MODEL = "openai:gpt-5-mini"


@pb.prompt(model=MODEL)
def echo(text: str) -> str:
    """Repeat."""


@pb.prompt(model=MODEL)
async def echo_later(text: str) -> str:
    """Repeat."""


def test_result_accounts_for_the_call(server):
    result = echo.run("小明")
    assert (result.output, result.model, result.degraded) == ("ok", MODEL, None)
    assert (result.usage.input_tokens, result.usage.output_tokens) == (1000, 100)
    assert result.cost == pytest.approx(0.00045)
    assert result.id != echo.run("x").id
    assert "小明".encode() in server.raw[0]
    assert server.headers[0]["Authorization"] == "Bearer sk-test-key-123"
    assert server.headers[0]["Content-Type"] == "application/json"


def test_unknown_price_or_usage_is_not_zero(server):
    assert echo.replace(model="openai:no-such-model").run("x").cost is None
    assert echo.replace(model=pb.Model("mine", base_url=server.url, price=(1, 10))).run("x").cost == 0.002
    server.script({"choices": completion("ok")["choices"]})
    assert echo.run("x").cost is None


def test_only_what_the_user_set_is_sent(server):
    echo("x")
    echo.replace(temperature=0, max_tokens=5, settings={"seed": 1})("x")
    assert server.bodies[0].keys() == {"model", "messages"}
    assert server.bodies[1].items() >= {"temperature": 0, "max_completion_tokens": 5, "seed": 1}.items()


def test_openai_key_is_not_sent_to_another_server(server):
    echo.replace(model=pb.Model("mine", base_url=server.url))("x")
    assert "sk-test" not in server.headers[0]["Authorization"]


class Address(BaseModel):
    city: str = Field(min_length=2)


class Person(BaseModel):
    home: Address = Field(description="住址")
    title: Literal["dr"] | None = None


def objects_in(schema):
    if isinstance(schema, dict):
        assert "$ref" not in schema or len(schema) == 1
        if schema.get("type") == "object":
            yield schema
    for each in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from objects_in(each)


@pytest.mark.parametrize(
    ("hint", "reply", "strict"),
    [
        (Person, {"home": {"city": "北京"}, "title": None}, True),
        (list[Address], {"value": [{"city": "Oslo"}]}, True),
        (Annotated[int, Field(ge=1)], {"value": 2}, True),
        (dict[str, int], {"a": 1}, False),
    ],
)
def test_schema_is_one_that_openai_accepts(server, hint, reply, strict):
    def ask(question: str):
        """Answer."""

    ask.__annotations__["return"] = hint
    server.script(json.dumps(reply))
    assert pb.prompt(model=MODEL)(ask)("q")
    sent = server.bodies[0]["response_format"]["json_schema"]
    assert (sent["strict"], sent["schema"]["type"]) == (strict, "object")
    jsonschema.validate(reply, sent["schema"])
    for each in objects_in(sent["schema"]) if strict else ():
        assert (each["additionalProperties"], each["required"]) == (False, list(each["properties"]))


def test_bound_that_the_schema_drops_is_checked_here(server):
    @pb.prompt(model=MODEL)
    def ask(question: str) -> Address:
        """Answer."""

    server.script('{"city": "X"}', '{"city": "Oslo"}')
    assert ask("q").city == "Oslo"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (completion("half", "length"), pb.errors.TruncatedError),
        (completion(None, refusal="No."), pb.errors.RefusalError),
        (completion("", "content_filter"), pb.errors.RefusalError),
        (failure(401, "Wrong key sk-test-key-123"), pb.errors.ProviderError),
        (failure(429, code="insufficient_quota"), pb.errors.ProviderError),
        (failure(400), pb.errors.ProviderError),
    ],
)
def test_final_failure_is_not_tried_again(server, answer, error):
    server.script(answer)
    with pytest.raises(error) as caught:
        echo("x")
    assert len(server.bodies) == 1
    assert "sk-test-key" not in str(caught.value)


@pytest.mark.parametrize("fault", [failure(500), failure(429, retry_after=0), Raw(200, "<html>"), Raw(None)])
def test_passing_fault_is_tried_again(server, fault):
    server.script(fault, "fine")
    assert echo("x") == "fine"


def test_unreachable_server_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(pb.errors.ProviderError, match=f"can't be reached at {url}"):
            echo.replace(model=pb.Model("m", base_url=url))("x")


def test_missing_key_and_missing_model_say_what_to_set(server, monkeypatch):
    with pytest.raises(pb.PromptboardError, match=r"PROMPTBOARD_MODEL.*openai:NAME.*local"):
        echo.replace(model=None)("x")
    monkeypatch.setenv("PROMPTBOARD_MODEL", "openai:from-env")
    assert echo.replace(model=None).run("x").model == "openai:from-env"
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(pb.PromptboardError, match="Set OPENAI_API_KEY"):
        echo("x")


@pytest.mark.parametrize(("args", "kwargs"), [((), {}), ((5,), {}), (("a", "b"), {}), (("a",), {"other": 1})])
def test_wrong_arguments_cost_no_call(server, args, kwargs):
    with pytest.raises(pb.errors.ArgumentError):
        echo(*args, **kwargs)
    assert not server.bodies


def test_blocking_call_works_in_a_loop_and_in_many_threads(server):
    async def inside():
        return echo("a")

    server.answer = asked
    assert asyncio.run(inside()) == "<text>a</text>"
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(echo, map(str, range(64)))) == [f"<text>{n}</text>" for n in range(64)]


def test_async_call_works_in_a_second_loop(server):
    assert [asyncio.run(echo_later("x")), asyncio.run(echo_later.run("x")).output] == ["ok", "ok"]


def test_call_works_after_a_fork_and_exits_silently(server):
    code = f"""
import asyncio, multiprocessing, promptboard as pb
@pb.prompt(model="{MODEL}")
def echo(text: str) -> str: "Repeat."
echo("before")
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(echo, "abc"), echo("after"))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("['ok', 'ok', 'ok'] ok\n", "")


def test_callbacks_run_in_the_callers_thread_and_context():
    user, seen = contextvars.ContextVar("user"), []
    user.set("li")

    def check(output):
        seen.append((user.get(), threading.current_thread(), echo("nested")))

    with use_model(ScriptedModel("hi")) as model:
        echo.replace(check=check)("x")
    assert seen == [("li", threading.current_thread(), "hi")]
    assert len(model.requests) == 2


def test_swapped_model_ends_with_its_block(server):
    with use_model(ScriptedModel("scripted")):
        assert [echo("x"), asyncio.run(echo_later("x"))] == ["scripted", "scripted"]
    assert echo("x") == "ok"


def test_prompt_looks_like_its_function():
    assert (echo.__name__, str(inspect.signature(echo))) == ("echo", "(text: str) -> str")


def test_a_model_that_reads_the_schema_is_not_told_it_twice(server):
    class Plain(BaseModel):
        team: str = Field(description="Who answers")

    class Bounded(BaseModel):
        team: str = Field(min_length=1)

    def told(kind, model, *replies):
        @pb.prompt(model=model)
        def route(message: str) -> kind:
            """Route it."""

        server.bodies.clear()
        server.script(*replies, '{"team": "a"}')
        route("Hi")
        assert route.render("Hi").messages[0].content == server.bodies[0]["messages"][0]["content"]
        return ["JSON" in body["messages"][0]["content"] for body in server.bodies]

    assert told(Plain, "openai:gpt-5-mini", "Team a.") == [False, True]
    assert told(Bounded, "openai:gpt-5-mini") == told(Plain, "openai:gpt-oss-20b") == [True]
