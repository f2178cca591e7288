"""An evaluation sees what a function sends, whichever library sends it."""

import asyncio
import json
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from pathlib import Path

import anthropic
import httpx
import httpx2
import openai
import pytest
import requests

import promptboard as pb
from promptboard.evals.log import read_run
from promptboard.reports.formats import render
from promptboard.store.database import Database
from promptboard.testing import Reply, ScriptedModel, calling
from tests.support.processes import run_python
from tests.support.protocols import Calling, speak
from tests.support.scripted_server import completion, failure


def suite(function, count=3, **options):
    return pb.Suite(function, [{"text": f"case {n}", "expected": "yes"} for n in range(count)], **options)


def user(text):
    return {"model": "m", "messages": [{"role": "user", "content": text}]}


def chat_stream(text, url):
    return "".join(
        e.choices[0].delta.content or ""
        for e in openai.OpenAI().chat.completions.create(**user(text), stream=True)
    )


def responses(text, url):
    return openai.OpenAI().responses.create(model="m", instructions="Answer.", input=text).output_text


def responses_stream(text, url):
    events = openai.OpenAI().responses.create(model="m", input=text, stream=True)
    return "".join(each.delta for each in events if each.type == "response.output_text.delta")


async def on_aiohttp(text, url):
    async with openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient()) as client:
        return (await client.chat.completions.create(**user(text))).choices[0].message.content


def messages(text, url):
    return anthropic.Anthropic().messages.create(**user(text), max_tokens=9).content[0].text


async def messages_stream(text, url):
    async with (
        anthropic.AsyncAnthropic() as client,
        client.messages.stream(**user(text), max_tokens=9) as stream,
    ):
        return await stream.get_final_text()


def posting(library):
    def post(text, url):
        return library.post(f"{url}/chat/completions", json=user(text)).json()["choices"][0]["message"][
            "content"
        ]

    post.__name__ = library.__name__
    return post


def in_a_thread(text, url):
    found = []
    thread = threading.Thread(target=lambda: found.append(responses(text, url)))
    thread.start()
    thread.join()
    return found[0]


POOL = ThreadPoolExecutor(2)


def in_a_shared_pool(text, url):
    return POOL.submit(responses, text, url).result()


def in_its_own_loop(text, url):
    return asyncio.run(messages_stream(text, url))


async def waiting_for_a_thread(text, url):
    return in_a_thread(text, url)


WAYS = [chat_stream, responses, responses_stream, on_aiohttp, messages, messages_stream]
WAYS += [posting(httpx), posting(requests), in_a_thread, in_a_shared_pool, in_its_own_loop]
WAYS.append(waiting_for_a_thread)


@pytest.mark.parametrize("way", WAYS)
def test_a_request_is_counted_priced_stored_and_swapped(ask, server, way):
    def app(text):
        return way(text, server.url)

    first, again = (suite(app).run(prices={"m": (1, 10)}) for _ in range(2))
    assert (first.calls, again.calls, len(server.bodies)) == (3, 0, 3)
    assert (first.cost, again.full_cost) == pytest.approx((0.006, 0.006))
    assert [run.metrics["accuracy"].value for run in (first, again)] == [1, 1]
    assert [(t.calls[0].messages[-1], t.calls[0].reply) for t in again.trials] == [
        (("user", f"case {n}"), "yes") for n in range(3)
    ]
    swapped = suite(app).run(model=(other := ScriptedModel("no")))
    assert ([t.output for t in swapped.trials], swapped.model, len(server.bodies)) == (
        ["no"] * 3,
        "scripted",
        3,
    )
    assert other.requests[0].messages[-1].content == "case 0"


def test_a_function_gets_a_score_for_robustness(ask):
    cases = [{"text": f"Where is my order number {n}, please?", "expected": "yes"} for n in range(3)]
    assert pb.Suite(lambda text: ask(text), cases, perturb=True).run().metrics["robustness"].value == 1


def test_calls_are_shown_with_their_case_and_read_back(ask):
    run = suite(lambda text: ask(text, "A rule of ours.")).run()
    assert (
        "A rule of ours." in render(run, "html") and run.to_json()["trials"][0]["calls"][0]["reply"] == "yes"
    )
    assert read_run(Database(None), run.id).trials[0].calls == run.trials[0].calls


@pytest.mark.parametrize(("limits", "sent"), [({"max_calls": 2}, 2), ({"max_cost": 0.007}, 3)])
def test_limits_hold_even_for_code_that_tries_for_ever(ask, server, limits, sent):
    def stubborn(text):
        while True:
            try:
                return ask(text)
            except Exception:
                pass

    run = suite(stubborn, 5).run(prices={"*": (1, 10)}, **limits)
    assert (run.calls, len(server.bodies), run.count("skipped")) == (sent, sent, 5 - sent)
    assert suite(stubborn, 5).run().calls == 5 - sent


def test_a_model_on_the_same_server_gets_the_same_request(ask, server):
    run = suite(lambda text: ask(text, logprobs=True), 1).run(model="openai:b")
    assert (run.model, server.bodies[0]["model"], server.bodies[0]["logprobs"]) == ("openai:b", "b", True)


def test_compare_asks_both_models(ask, server):
    speak(server, lambda body: "yes" if body["model"] == "a" else "no")
    found = pb.compare(suite(lambda text: ask(text), 30), models=("openai:a", "openai:b"))
    assert (found.verdict, {each["model"] for each in server.bodies}) == ("worse", {"a", "b"})


def test_tools_are_translated_for_a_model_of_another_protocol(ask, server):
    def agent(text):
        tools = [{"name": "look", "description": "Look it up.", "input_schema": {"type": "object"}}]
        request = user(text) | {"tools": tools, "max_tokens": 9, "system": "Use it."}
        reply = anthropic.Anthropic().messages.create(**request)
        result = {
            "type": "tool_result",
            "tool_use_id": reply.content[0].id,
            "content": reply.content[0].input["q"],
        }
        request["messages"] += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": [result]},
        ]
        return anthropic.Anthropic().messages.create(**request).content[0].text

    model = ScriptedModel(calling("look", q="小明"), "yes")
    assert suite(agent, 1).run(model=model).metrics["accuracy"].value == 1
    last = model.requests[-1]
    assert [each.role for each in last.messages] == ["system", "user", "assistant", "tool"]
    assert (last.messages[-1].content, last.tools[0].name, last.settings) == (
        "小明",
        "look",
        {"max_tokens": 9},
    )


def test_a_swap_that_would_lose_something_or_reach_nothing_is_refused(ask, server):
    with pytest.raises(pb.errors.ConfigError, match="uses logprobs"):
        suite(lambda text: ask(text, logprobs=True)).run(model=ScriptedModel("yes"))
    with pytest.raises(pb.errors.ConfigError, match="openai:b was not asked"):
        suite(lambda text: "yes").run(model="openai:b")
    with pytest.raises(pb.errors.ConfigError, match="was not asked"):
        pb.compare(suite(lambda text: "yes"), models=("openai:a", "openai:b"))
    assert not server.bodies


def test_a_client_that_cannot_be_followed_is_noticed(ask, server):
    def app(text):
        request = urllib.request.Request(f"{server.url}/chat/completions", json.dumps(user(text)).encode())
        return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]

    with pytest.raises(pb.errors.ConfigError, match="can't follow"):
        suite(app).run(max_calls=1)
    assert not server.bodies
    run = suite(app).run()
    assert run.cost is None and "can't follow" in run.warnings[0] and run.metrics["accuracy"].value == 1


def test_other_work_in_the_process_is_untouched(ask, server):
    with ThreadPool(1) as older:

        def app(text):
            older.apply(ask, ["someone else's"])
            return ask(text)

        run = suite(app, 1).run(model="openai:b")
    assert [each["model"] for each in server.bodies] == ["m", "b"]
    assert run.calls == 1 and "belongs to no case" in run.warnings[0]


def test_other_traffic_and_a_metric_s_calls_are_untouched_and_ours_count_once(ask, server):
    @pb.prompt(model="openai:own")
    def own(text: str) -> str:
        """Answer."""

    def app(text):
        openai.OpenAI().embeddings.create(model="e", input=text)
        return own(text)

    def judged(output):
        return ask(output) == "yes"

    runs = [suite(app, 1, metrics=[judged]).run() for _ in range(2)]
    assert [run.calls for run in runs] == [1, 0]
    assert [each["model"] for each in server.bodies] == ["e", "own", "m", "e", "m"]


def test_an_outage_is_no_wrong_answer_and_a_reply_that_fails_to_parse_is(ask, server):
    def app(text):
        try:
            reply = ask(text)
        except openai.OpenAIError:
            return "no"
        return json.loads(reply)

    answers = {"case 0": '"yes"', "case 1": "not JSON", "case 2": failure(400)}
    speak(server, lambda body: answers[body["messages"][-1]["content"]])
    assert [each.status for each in suite(app).run().trials] == ["ok", "invalid", "error"]


def test_a_temporary_fault_is_retried(ask, server):
    server.script(failure(503, retry_after=0), completion("yes"))
    run = suite(lambda text: ask(text), 1).run()
    assert (run.calls, run.metrics["accuracy"].value) == (2, 1)


@pytest.mark.parametrize("finish", ["length", "refusal"])
@pytest.mark.parametrize("way", [chat_stream, responses_stream, messages_stream])
def test_a_cut_off_or_refused_reply_reaches_a_stream(ask, server, way, finish):
    run = suite(lambda text: way(text, server.url), 1).run(model=ScriptedModel(Reply("y", finish)))
    assert not run.trials[0].whole_reply and run.trials[0].status == "ok"


def test_no_credential_is_stored(server, cli, monkeypatch):
    secrets = [
        "sk-test-key-123",
        "in-a-header-1",
        "in-the-query-2",
        "in-the-body-3",
        "in-a-url-4",
        "in-a-variable-5",
    ]
    Path("app.py").write_text(
        "import os, openai\n"
        "a, b, c, d, e = os.environ['MORE'].split()\n"
        "client = openai.OpenAI(default_headers={'X-Auth-Token': a}, default_query={'key': b})\n"
        "def f(text):\n"
        "    messages = [{'role': 'user', 'content': f'{text} {client.api_key} {e}'}]\n"
        "    body = {'tools': [{'type': 'mcp', 'headers': {'X': c}, 'server_url': f'https://me:{d}@a.test'}]}\n"
        "    client.chat.completions.create(model='m', messages=messages, extra_body=body)\n"
        "    return 'yes'\n"
    )
    Path("cases.csv").write_text("text,expected\na,yes\nb,yes\n")
    monkeypatch.setenv("MORE", " ".join(secrets[1:]))
    monkeypatch.setenv("CRM_TOKEN", secrets[-1])
    speak(server, lambda body: Calling("t", {"keys": secrets}))
    done = cli("eval", "app.py:f", "cases.csv", "--gate", "accuracy=1", "--lock", "--json")
    written = done.stdout.encode() + b"".join(
        each.read_bytes() for each in Path().rglob("*") if each.is_file()
    )
    assert done.json["locked"] and [each for each in secrets if each.encode() in written] == []
    monkeypatch.delenv("OPENAI_API_KEY")
    assert cli("check").returncode == 0


@pytest.mark.parametrize("collect", ["".join, list])
def test_a_key_that_a_stream_splits_between_events_is_not_stored(server, collect):
    key = "sk-firsthalf-secondhalf1"
    speak(server, lambda body: key)

    def app(text):
        messages = [{"role": "user", "content": text}]
        stream = openai.OpenAI(api_key=key).chat.completions.create(model="m", messages=messages, stream=True)
        return collect(each.choices[0].delta.content or "" for each in stream)

    suite(app, 1).run()
    written = b"".join(each.read_bytes() for each in Path().rglob("*") if each.is_file())
    assert b"***" in written and b"firsthalf" not in written and b"secondhalf" not in written
    assert "".join(suite(app, 1).run().trials[0].output) == "***" and len(server.bodies) == 1


def test_a_key_given_in_code_is_masked_in_outputs_errors_and_the_lock(server, cli):
    Path("app.py").write_text(
        "import openai\n"
        "client = openai.OpenAI(api_key='sk-' + 'given-in-code-1')\n"
        "def f(text):\n"
        "    client.responses.create(model='m', input=text)\n"
        "    if text == 'bad':\n"
        "        raise ValueError(client.api_key)\n"
        "    return {'answer': 'yes', 'debug': f'key {client.api_key}'}\n"
        "def answers(output):\n"
        "    return output['answer'] == 'yes'\n"
    )
    Path("cases.csv").write_text("text\na\nb\n")
    Path("bad.csv").write_text("text\na\nbad\n")
    speak(server, lambda body: "yes")
    flags = "--metric", "app.py:answers", "--gate", "answers=1", "--json"
    assert cli("eval", "app.py:f", "cases.csv", *flags, "--lock").json["locked"]
    done = cli("eval", "app.py:f", "bad.csv", *flags)
    stored = [Path("promptboard.lock"), *(each for each in Path(".promptboard").rglob("*") if each.is_file())]
    written = done.stdout.encode() + b"".join(each.read_bytes() for each in stored)
    assert b"key ***" in written and b"ValueError: ***" in written and b"given-in-code" not in written
    assert cli("check", "--all-cases").returncode == 0


def test_a_dummy_key_that_is_a_word_is_not_masked(server):
    speak(server, lambda body: "anything else?")

    def app(text):
        return openai.OpenAI(api_key="anything").responses.create(model="m", input=text).output_text

    assert [suite(app, 1).run().trials[0].output for _ in range(2)] == ["anything else?"] * 2


def test_the_hooks_are_in_place_only_during_an_evaluation(ask, server):
    def methods():
        return [httpx2.Client.send, threading.Thread.start, ThreadPoolExecutor.submit, requests.Session.send]

    before, during = methods(), []
    speak(server, lambda body: Calling("t", {}))
    suite(lambda text: during.extend(methods()), 1).run()
    assert methods() == before and not set(during) & set(before)
    code = "from httpx2 import Client as C; s = C.send; from promptboard import Suite; assert C.send is s"
    assert run_python("-c", code).returncode == 0


def test_a_thread_that_outlives_its_trial_serves_production_again(ask, server):
    go, threads = threading.Event(), []

    @pb.prompt(model="openai:own")
    def own(text: str) -> str:
        """Answer."""

    def app(text):
        threads.append(threading.Thread(target=lambda: go.wait(30) and own(text) and ask(text)))
        threads[0].start()
        return ask(text)

    suite(app, 1).run(model="openai:b")
    go.set()
    threads[0].join()
    assert [each["model"] for each in server.bodies] == ["b", "own", "m"]
