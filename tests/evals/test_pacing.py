"""Evaluations under a provider's rate limit."""

import re
import time
from pathlib import Path

import pytest
from rate_limits import Bucket

import promptboard as pb
from promptboard.errors import ConfigError
from promptboard.evals import pacing
from tests.support.scripted_server import Raw, asked, completion, failure


def suite(count=20, **options):
    @pb.prompt(**{"model": "openai:m", **options})
    def ask(question: str) -> str:
        """Answer."""

    cases = [{"question": f"q{n}", "expected": "yes"} for n in range(count)]
    return pb.Suite(ask, cases, gates={"accuracy": 1})


def limited(server, refusal, per_second=50):
    bucket = Bucket(per_second, 2)
    server.answer = lambda body: refusal if bucket(time.monotonic()) else "yes"


def gemini(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return Raw(
        429, [{"error": {"code": 429, "message": "You exceeded your current quota", "details": details}}]
    )


@pytest.mark.parametrize(
    ("prefix", "refusal"),
    [
        ("openai", failure(429, retry_after_ms=30)),
        ("openai", failure(429)),
        ("openai", failure(529)),
        ("openai", Raw(200, {"error": {"message": "Slow down", "code": "rate_limit_exceeded"}})),
        ("qwen", failure(429, "You exceeded your current quota", "insufficient_quota")),
        ("gemini", gemini("GenerateRequestsPerMinutePerProjectPerModel", "0.05s")),
    ],
)
def test_evaluation_waits_says_so_and_finishes(server, caplog, prefix, refusal):
    limited(server, refusal)
    run = suite().run(model=pb.Model(f"{prefix}:m", base_url=server.url))
    assert (run.verdict, run.errors, run.stopped) == ("pass", 0, "")
    assert run.calls == len(server.bodies) > 20
    assert re.search(rf"{prefix}:m is (at its rate limit|overloaded)\. Waiting", caplog.text)


def test_waiting_counts_toward_neither_the_timeout_nor_the_latency(server):
    pb.Model("openai:m").warm()
    server.script(failure(429, retry_after=2.5), "yes")
    twins = suite(2, timeout=2)
    run = pb.Suite(twins.target, twins.cases * 2).run()
    assert [each.status for each in run.trials] == ["ok"] * 4
    assert max(each.latency for each in run.trials) < 2


def test_timeout_still_ends_a_slow_answer_after_a_wait(server):
    pb.Model("openai:m").warm()
    server.answer = lambda body: failure(429) if len(server.bodies) == 1 else time.sleep(3) or "yes"
    assert [each.status for each in suite(1, timeout=0.5).run().trials] == ["error"]


def test_waiting_inside_a_tool_doesnt_time_the_tool_out(server):
    inner = suite().target
    call = {"id": "1", "function": {"name": "lookup", "arguments": "{}"}}
    server.script(completion(None, tool_calls=[call]), failure(429, retry_after=2.5), "found", "yes")
    tool = pb.Tool(lambda: inner("q"), name="lookup", description="Look.", timeout=2, harmless=True)
    assert suite(1, tools=[tool]).run().verdict == "pass"
    assert asked(server.bodies[-1]) == "found"


def test_several_keys_that_are_all_at_their_limit_are_waited_for(server):
    limited(server, failure(429, retry_after_ms=100))
    assert suite().run(model=pb.Model("openai:m", api_key=["first", "second"])).verdict == "pass"


def test_own_rpm_is_waited_for_beyond_the_prompts_timeout(server):
    server.script("yes")
    (model := pb.Model("openai:m", rpm=300)).warm()
    assert suite(8, timeout=2).run(model=model).verdict == "pass"


@pytest.mark.parametrize(
    "refusal", [gemini("GenerateRequestsPerDayPerProjectPerModel", "28s"), failure(429, retry_after=86400)]
)
def test_quota_for_the_day_stops_the_run_which_resumes(server, refusal):
    server.script(*["yes"] * 5, refusal)
    first = suite().run(concurrency=1)
    assert (first.verdict, first.calls, "429" in first.stopped) == ("inconclusive", 6, True)
    server.script("yes")
    assert suite().run().calls == 15


def test_limit_that_never_lifts_ends_the_run(server, monkeypatch):
    monkeypatch.setattr(pacing, "LONGEST_REFUSAL", 0.5)
    server.script(failure(429, "Slow down"))
    with pytest.raises(ConfigError, match=r"Slow down.*Run again later"):
        suite(200).run()
    assert len(server.bodies) < 20


@pytest.fixture
def short_minute(monkeypatch):
    for name, seconds in {"MINUTE": 0.1, "FIRST_PAUSE": 0.002, "LONGEST_PAUSE": 0.01}.items():
        monkeypatch.setattr(f"promptboard.models.middleware.pacer.{name}", seconds)
        monkeypatch.setattr(pacing, name, seconds, raising=False)


def test_case_that_is_always_refused_doesnt_hold_up_the_others(server, short_minute):
    server.answer = lambda body: failure(429, retry_after=0.09) if "q0<" in asked(body) else "yes"
    assert suite(300).run().errors == 1
    last_other = max(n for n, body in enumerate(server.bodies) if "q0<" not in asked(body))
    assert last_other < 299 + 50


def test_setting_a_model_up_doesnt_count_toward_the_timeout(server, monkeypatch):
    monkeypatch.setattr(
        "promptboard.models.providers.connection.Connection._preload", lambda self: time.sleep(2.5)
    )
    server.script("yes")
    assert suite(2, timeout=2).run().verdict == "pass"


def test_cases_that_are_always_refused_are_errors_and_the_rest_finish(server, short_minute):
    server.answer = lambda body: failure(429) if "0<" in asked(body) else "yes"
    run = suite(100).run(concurrency=4)
    assert (run.errors, run.stopped, run.metrics["accuracy"].scored) == (10, "", 90)


def test_quota_that_names_no_wait_stops_the_run(server, short_minute):
    server.script(*["yes"] * 5, failure(429))
    run = suite(200).run()
    assert "quota for the day" in run.stopped
    assert len(server.bodies) < 100


def test_spent_key_beside_one_at_its_limit_doesnt_end_the_waiting(server, monkeypatch):
    monkeypatch.setattr("promptboard.models.middleware.keys.ACCOUNT_COOLDOWN", 0.2)
    server.script(failure(401), failure(429, retry_after=0.5), failure(401), "yes")
    model = pb.Model("openai:m", api_key=["first", "second"])
    assert suite(3).run(model=model, concurrency=1).verdict == "pass"


def test_limit_on_calls_ends_the_waiting(server):
    server.script(failure(429, retry_after=500))
    run = suite().run(max_calls=1)
    assert (run.verdict, len(server.bodies)) == ("inconclusive", 1)


def test_request_that_no_minute_has_room_for_is_one_error(server):
    too_large = failure(429, "Request too large for m on tokens per min (TPM)", "rate_limit_exceeded")
    server.answer = lambda body: too_large if "q3" in asked(body) else "yes"
    run = suite(5).run()
    assert (run.errors, run.calls) == (1, 5)


def test_command_shows_the_wait_beside_its_json(server, cli):
    Path("p.md").write_text("Answer.")
    Path("cases.csv").write_text("input,expected\na,yes\n")
    server.script(failure(429, "Please try again in 1.2s."), "yes")
    done = cli("eval", "p.md", "cases.csv", "--model", "openai:m", "--json")
    assert (done.returncode, done.json["errors"]) == (0, 0)
    assert "openai:m is at its rate limit. Waiting 1 s" in done.stderr
