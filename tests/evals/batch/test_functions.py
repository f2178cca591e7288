"""Targets and metrics that are the user's own code, which is run again in each round."""

import asyncio
import functools
import itertools
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import anthropic
import openai
import pytest

import promptboard as pb
from promptboard.errors import ConfigError, UsageError
from tests.evals.batch.suites import approves, echo, suite, with_judge, word_in
from tests.evals.batch.test_restarts import interrupt
from tests.support.protocols import Calling
from tests.support.providers import CHAT, CLAUDE
from tests.support.scripted_server import failure

OWN_KEY = "sk-application-key-1"


def said(text):
    return [{"role": "user", "content": text}]


def ask(client, text, **more):
    return client.chat.completions.create(model="gpt-5-mini", messages=said(text), **more)


@pytest.fixture
def client(server):
    server.decide = word_in
    return openai.OpenAI(api_key=OWN_KEY, project="proj_1")


@pytest.fixture
def say(client):
    return lambda text, **more: ask(client, text, **more).choices[0].message.content


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_functions_requests_are_batched_with_its_own_credentials(server, say, concurrency):
    def two_steps(word: str) -> str:
        return say(f"Check {say(word)}")

    server.checks_types = True
    run = suite(target=two_steps).run(batch=True, concurrency=concurrency)
    assert (run.verdict, run.calls, server.sizes, server.bodies) == ("pass", 6, [3, 3], [])
    assert {each.key for each in server.jobs} == {OWN_KEY} and server.batch_headers[
        "OpenAI-Project"
    ] == "proj_1"
    assert run.cost == pytest.approx(run.full_cost / 2) and len(run.trials[0].calls) == 2
    assert suite(target=two_steps).run().calls == 0


def test_streams_are_batched_whole_and_come_back_as_streams(server, client):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    claude = anthropic.Anthropic(api_key=OWN_KEY)

    def streamed(word: str) -> str:
        word = "".join(each.choices[0].delta.content or "" for each in ask(client, word, stream=True))
        with client.responses.stream(model="gpt-5-mini", input=word) as stream:
            word = stream.get_final_response().output_text
        with claude.messages.stream(model="claude-sonnet-4-5", max_tokens=9, messages=said(word)) as stream:
            first, second = stream.get_final_message().content
        assert (first.thinking, first.signature) == ("Hm.", "signed")
        return second.text

    def with_reasoning(body):
        data = answer(body)
        if "output" in data:
            data["output"].insert(0, {"type": "reasoning", "id": "r", "summary": []})
        elif "content" in data:
            data["content"].insert(0, thought)
        return data

    answer, server.answer = server.answer, with_reasoning
    assert suite(1, streamed).run(batch=True).verdict == "pass" and server.sizes == [1, 1, 1]
    assert {each.key for each in server.jobs} == {OWN_KEY}
    again = suite(1, streamed).run()
    assert (again.verdict, again.calls) == ("pass", 0)


def test_a_fallback_is_neither_paid_for_nor_scored(server, say):
    def careful(word: str) -> str:
        for attempt in (lambda: say(word), lambda: say("w8"), lambda: pb_echo("w9")):
            try:
                return attempt()
            except BaseException:
                continue
        return "sorry"

    pb_echo = echo.replace(model="deepseek:deepseek-chat")
    assert suite(target=careful).run(batch=True).verdict == "pass"
    assert (server.sizes, server.bodies) == ([3], [])


def test_a_retry_loop_does_not_sleep(server, say):
    def patient(word: str) -> str:
        while True:
            try:
                return say(word)
            except Exception:
                time.sleep(60)

    assert suite(target=patient).run(batch=True).verdict == "pass"


def test_a_metrics_fallback_is_not_paid_for_and_its_own_calls_are_paid_once(server, say):
    def careful(output: str) -> bool:
        say(f"Prepare {output}")
        try:
            return approves(output)
        except BaseException:
            return say("w9") == "never"

    server.decide = with_judge
    run = suite(metrics=[careful], judge=CLAUDE).run(model=CHAT, batch=True)
    assert run.metrics["careful"].value == 1 and sorted(map(word_in, server.bodies)) == ["w0", "w1", "w2"]


def test_requests_side_by_side_share_a_round_and_late_ones_are_not_sent_directly(server, monkeypatch):
    monkeypatch.setattr("promptboard.evals.batch.recorder.SIBLING_WAIT", 0.2)
    server.decide, client, ended = word_in, openai.AsyncOpenAI(), []

    async def gathered(word: str) -> str:
        async def late():
            await others.wait()
            await asyncio.sleep(0.001)
            try:
                await ask(client, f"Late {word}")
            finally:
                ended.append(word)

        others = asyncio.Event()
        task = asyncio.create_task(late())
        task.add_done_callback(asyncio.Task.exception)
        try:
            replies = await asyncio.gather(ask(client, word), ask(client, f"Also {word}"))
        finally:
            others.set()
        await task
        return replies[0].choices[0].message.content

    assert suite(1, gathered).run(batch=True).verdict == "pass"
    assert (server.sizes, server.bodies) == ([2, 1], []) and len(ended) >= 4


@pytest.mark.slow
def test_threads_and_prompts_inside_a_function_are_batched(server, say):
    def threaded(word: str) -> str:
        with ThreadPoolExecutor() as pool:
            return echo.replace(model=CLAUDE)(pool.submit(say, word).result())

    assert suite(target=threaded).run(batch=True).verdict == "pass"
    assert (server.sizes, server.bodies) == ([3, 3], [])


@pytest.mark.slow
def test_a_prompt_inside_a_tool_is_batched(server):
    def translate(word: str) -> str:
        """Translate a word."""
        return echo(word)

    def decide(body):
        if "tools" in body and body["messages"][-1]["role"] != "tool":
            return Calling("translate", {"word": word_in(body)})
        assert "waits for a batch" not in json.dumps(body)
        return word_in(body)

    server.decide = decide
    run = suite(target=echo.replace(tools=[pb.Tool(translate, harmless=True)])).run(
        model=CHAT, batch=True, concurrency=1
    )
    assert run.verdict == "pass" and len(server.billed) == 9 and len(server.sizes) == 3


@pytest.mark.slow
def test_each_run_of_a_flow_has_a_new_session(server):
    flow = pb.Flow("twice", initial="new")
    flow.step(source="new", target="half")(echo.replace(name="first"))
    flow.step(source="half", target="done")(echo.replace(name="second"))
    server.decide = word_in
    turns = [
        {"step": "first", "word": "w1"},
        {"step": "second", "word": "w2", "expected": "w2", "state": "done"},
    ]
    run = pb.Suite(flow, [{"turns": turns}]).run(model=CHAT, batch=True)
    assert (run.trials[0].scores, server.sizes) == ({"accuracy": 1, "state": 1}, [1, 1])


def test_embeddings_are_paid_for_once(server, client, say):
    def searching(word: str) -> str:
        client.embeddings.create(model="e", input=word)
        return say(say(word) + "!")

    assert suite(target=searching).run(batch=True).verdict == "pass" and len(server.bodies) == 3


@pytest.mark.slow
def test_a_library_sees_the_servers_rejection_and_may_try_another_form(server, say):
    def flexible(word: str) -> str:
        try:
            return say(word, seed=1)
        except openai.BadRequestError as error:
            assert error.code == "unsupported"
            return say(word)

    server.decide = lambda body: failure(400, "No seed.", "unsupported") if "seed" in body else word_in(body)
    assert suite(target=flexible).run(batch=True).verdict == "pass" and server.sizes == [3, 3]


def test_a_function_whose_requests_change_is_refused_before_anything_is_paid(server, say):
    numbers = itertools.count()

    def stamped(word: str) -> str:
        return say(f"Request {next(numbers)}: {word}")

    with pytest.raises(UsageError, match="stamped didn't send the same requests"):
        suite(target=stamped).run(batch=True)
    assert not server.steps and not server.bodies


def test_a_request_that_changes_between_rounds_is_an_error_and_is_not_sent_again(server, say):
    def dated(word: str) -> str:
        return say(f"Day {len(server.jobs) if word == 'w1' else 0}: {word}")

    run = suite(target=dated).run(batch=True)
    assert [each.status for each in run.trials] == ["ok", "error", "ok"] and server.sizes == [3]


def test_a_fallback_that_the_function_has_cached_is_not_scored(server, say):
    @functools.cache
    def cached(word: str) -> str:
        try:
            return say(word)
        except BaseException:
            if word == "w0":
                raise
            return "sorry"

    run = suite(2, lambda word: cached(word)).run(batch=True, concurrency=1)
    assert [each.status for each in run.trials] == ["ok", "error"]


def test_a_function_with_nothing_to_batch_is_refused_before_any_call(server):
    other = openai.OpenAI(base_url=server.url.replace("/v1", "/other"))
    with pytest.raises(ConfigError, match="asks only gpt-5-mini"):
        suite(target=lambda word: ask(other, word).id).run(batch=True)
    assert not server.steps and not server.bodies


@pytest.mark.slow
def test_a_function_is_locked_and_checked(server, cli):
    server.decide = word_in
    Path("app.py").write_text(
        "import openai\n\ndef again(word: str) -> str:\n"
        "    messages = [{'role': 'user', 'content': f'Say {word} again.'}]\n"
        "    reply = openai.OpenAI().chat.completions.create(model='gpt-5-mini', messages=messages)\n"
        "    return reply.choices[0].message.content\n"
    )
    Path("cases.csv").write_text("word,expected\nw1,w1\nw2,w2\n")
    assert (
        cli("eval", "app.py:again", "cases.csv", "--gate", "accuracy=1", "--batch", "--lock").returncode == 0
    )
    assert cli("check").returncode == 0 and (server.sizes, server.bodies) == ([2], [])


@pytest.mark.parametrize("count", [0, 1])
def test_a_credential_is_masked_by_a_run_that_collects_another_runs_request(server, say, count):
    def asking(word: str) -> str:
        return say(word, extra_body={"api_key": f"very-secret-{word}"})

    server.decide = lambda body: failure(400, f"Bad:{body['api_key']}.") if "api_key" in body else "w0"
    interrupt(server, "before", "retrieve", suite(2, asking))
    (suite(count, asking) if count else suite(1, lambda word: say(word))).run(batch=True)
    with closing(sqlite3.connect(".promptboard/store.db")) as store:
        dump = "\n".join(store.iterdump())
    assert "Bad:***." in dump and "very-secret-w" not in dump


def test_a_header_that_differs_for_each_case_is_refused_before_anything_is_paid(server, say):
    def labelled(word: str) -> str:
        return say(word, extra_headers={"X-User": word, "X-Team": "support"})

    with pytest.raises(UsageError, match=r"need 6 batches, because they differ in: x-user\. "):
        suite(6, labelled).run(batch=True)
    assert not server.steps and not server.bodies
    assert suite(2, labelled).run(batch=True).verdict == "pass" and server.sizes == [1, 1]


@pytest.mark.parametrize("asks_prompt", [False, True])
def test_a_loop_that_catches_every_exception_is_named(server, say, caplog, monkeypatch, asks_prompt):
    def stubborn(word: str) -> str:
        for _ in range(5):
            with suppress(BaseException):
                return echo.replace(model=CHAT)(word) if asks_prompt else say(word)
        return "sorry"

    monkeypatch.setattr("promptboard.evals.batch.reruns.LOOP_SECONDS", 0)
    assert suite(1, stubborn).run(batch=True).verdict == "pass" and "stubborn keeps asking" in caplog.text


@pytest.mark.parametrize("model", [None, CHAT])
def test_the_cost_is_known_although_every_request_has_changed(server, say, model):
    run = suite(target=lambda word: say(f"Day {len(server.jobs)}: {word}")).run(batch=True, model=model)
    assert run.errors == 3 and run.cost > 0
