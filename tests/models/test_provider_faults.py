"""What each provider's errors and finish reasons mean."""

import json
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import ProviderError, RefusalError, TruncatedError
from tests.support.providers import (
    CHAT,
    CLAUDE,
    RESPONSES,
    ask,
    chunk,
    claude,
    model_at,
    output_text,
    response,
    said,
    stream,
)
from tests.support.scripted_server import Raw, completion, failure


def prompt(server, name=CHAT, **options):
    @pb.prompt(model=model_at(server, name), **options)
    def answer(question: str) -> str:
        """Answer."""

    return answer


def error(status, message="failed", **fields):
    return Raw(status, {"error": {"message": message, **fields}})


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("reason", "raised", "requests"),
    [
        ("sensitive", RefusalError, 1),
        ("content_filter: RECITATION", RefusalError, 1),
        ("model_context_window_exceeded", TruncatedError, 1),
        ("MAX_TOKENS", TruncatedError, 1),
        ("network_error", ProviderError, 3),
        ("something_new", ProviderError, 1),
    ],
)
def test_half_an_answer_is_not_a_success(server, reason, raised, requests, streamed):
    server.script(stream(chunk(content="Half"), chunk(reason)) if streamed else completion("Half", reason))
    with pytest.raises(raised):
        list(prompt(server).stream("Why?")) if streamed else prompt(server)("Why?")
    assert len(server.bodies) == (1 if streamed else requests)


def ending(**fields):
    return {"choices": [{"index": 0, "delta": {}, "message": {"content": "Half"}, **fields}]}


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        (CHAT, ending(finish_reason="tool_calls")),
        (CLAUDE, claude([{"type": "text", "text": "Half"}], "tool_use")),
        (CHAT, ending(finish_reason="stop", native_finish_reason="MAX_TOKENS")),
        (CHAT, stream(chunk(content="Half"), ending(finish_reason="stop", error={"message": "Failed"}))),
        (RESPONSES, response([output_text("Half", status="incomplete")])),
    ],
)
def test_reply_that_contradicts_its_normal_end_is_not_a_success(server, monkeypatch, name, answer):
    monkeypatch.setattr("promptboard.models.middleware.retry.FIRST_WAIT", 0)
    server.script(answer)
    tool = pb.Tool(lambda: "", name="lookup", description="Look.")
    with pytest.raises((TruncatedError, ProviderError), match=r"cut off|call is missing|Failed"):
        list(prompt(server, name, tools=[tool]).stream("Why?"))


def test_claudes_unknown_stop_reason_is_not_a_success(server):
    server.script(claude([{"type": "text", "text": "Half"}], "something_new"))
    with pytest.raises(ProviderError, match="something_new"):
        prompt(server, CLAUDE)("Why?")


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence", None])
def test_each_word_for_a_normal_end_is_one(server, reason):
    server.script(completion("Whole", reason))
    assert prompt(server)("Why?") == "Whole"


BLOCKED = {
    "gemini": (CHAT, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}),
    "azure": (CHAT, error(400, code="content_filter", innererror={"code": "ResponsibleAIPolicyViolation"})),
    "qwen": (CHAT, error(400, code="data_inspection_failed")),
    "qwen in a reply": (CHAT, error(200, code="data_inspection_failed")),
    "openrouter": (CHAT, error(403, code=403, metadata={"reasons": ["harassment"], "flagged_input": "x"})),
    "moonshot": (CHAT, error(400, type="content_filter")),
    "zhipu": (CHAT, error(400, "系统检测到敏感内容", code="1301")),
    "deepseek": (CHAT, error(400, "Content Exists Risk")),
    "openai": (CHAT, error(400, "Invalid prompt: your prompt was flagged", code="invalid_prompt")),
    "responses": (RESPONSES, response([], "failed", error={"code": "bio_policy", "message": "No"})),
    "anthropic": (CLAUDE, error(400, "Output blocked by content filtering policy")),
}


@pytest.mark.parametrize("provider", BLOCKED)
def test_blocked_input_is_a_refusal_that_leaves_the_breaker_closed(server, provider):
    name, blocked = BLOCKED[provider]
    server.script(*[blocked] * 20, said(name))
    answer = prompt(server, name)
    for _ in range(20):
        with pytest.raises(RefusalError):
            answer("Bad")
    assert answer("Good") == "ok"


def test_compare_and_prune_are_inconclusive_when_a_filter_blocks_every_call(server, cli):
    Path("a.md").write_text("One prompt.")
    Path("b.md").write_text("Another prompt.")
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(150)))
    server.script(error(400, "Blocked by the filter", code="content_filter"))
    done = cli("compare", "a.md", "b.md", "cases.csv", "--model", "openai:m", "--json")
    assert (done.returncode, done.json["verdict"]) == (3, "inconclusive")
    assert "Blocked by the filter" in done.json["warnings"][0]
    again = cli("prune", "a.md", "cases.csv", "--model", "openai:m", "--json")
    assert (again.returncode, again.json["remove"]) == (3, [])
    assert "--fresh" in " ".join(again.json["warnings"]) and "--fresh" not in " ".join(done.json["warnings"])


def test_blocked_inputs_are_wrong_answers_that_dont_stop_an_evaluation(server):
    server.script(BLOCKED["openrouter"][1])
    run = pb.Suite(prompt(server), [{"question": f"q{n}", "expected": "ok"} for n in range(12)]).run()
    assert ({each.status for each in run.trials}, run.stopped, run.cost) == ({"invalid"}, "", 0)


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        (CLAUDE, error(400, "You have reached your specified workspace API usage limits.")),
        (CLAUDE, error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})),
        (CHAT, error(429, QUOTA, code="insufficient_quota")),
        (CHAT, error(429, code="project_spend_limit_exceeded")),
        ("moonshot:m", error(429, "Your account is suspended", type="exceeded_current_quota_error")),
        ("zhipu:m", error(429, "请充值", code="1113")),
        ("qwen:m", error(429, "Free allocated quota exceeded.", code="insufficient_quota")),
        ("qwen:m", error(400, code="Arrearage")),
        ("gemini:m", error(429, "Your prepayment credits are depleted.")),
        ("openrouter:m", error(429, "Rate limit exceeded: free-models-per-day.")),
    ],
)
def test_spent_account_is_not_retried(server, name, answer):
    server.script(answer)
    with pytest.raises(ProviderError) as caught:
        prompt(server, name)("Why?")
    assert (caught.value.fault, len(server.bodies)) == ("account", 1)


@pytest.mark.parametrize(
    ("name", "answer", "wait"),
    [
        ("qwen-cn:m", error(429, QUOTA, code="insufficient_quota"), None),
        ("gateway", error(429, f"{QUOTA} See error-code#token-limit", code="insufficient_quota"), None),
        ("zhipu:m", error(429, "请 20 秒后重试", code="1302"), 20),
        ("gemini:m", Raw(429, [{"error": {"message": QUOTA, "details": [{"retryDelay": "9s"}]}}]), 9),
        ("gemini:m", error(429, f"{QUOTA}\nPlease retry in 28.5s."), 28.5),
        (CHAT, error(429, "Please try again in 1m30s. Visit the billing page."), 90),
        (CHAT, error(429, "Please try again in 20ms."), 0.02),
        (CHAT, failure(429, "Please retry after 60 seconds.", retry_after=7), 7),
        ("moonshot:m", error(429, "max RPM: 3, please try again after 1 seconds"), 1),
        ("openrouter:m", error(402, metadata={"reason": "in_flight_budget_exhausted"}), None),
    ],
)
def test_rate_limit_is_passing_and_gives_its_wait(server, name, answer, wait):
    server.script(answer)
    with pytest.raises(ProviderError) as caught:
        ask(model_at(server, name))
    assert (caught.value.fault, caught.value.status, caught.value.retry_after) == ("transient", 429, wait)


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "Failed to call a function", failed_generation="insufficient_quota, Content Exists Risk"),
        Raw(422, {"detail": [{"msg": "Too long", "input": "My credit balance is too low, 余额不足"}]}),
        error(400, "Invalid value: 'insufficient balance'"),
    ],
)
def test_text_that_an_error_quotes_doesnt_decide_its_kind(server, answer):
    server.script(answer)
    with pytest.raises(ProviderError) as caught:
        prompt(server)("Why?")
    assert caught.value.fault == "request"


def with_usage(counts):
    return Raw(200, json.dumps(completion("ok")).replace("1000", counts))


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize(
    "answer",
    [
        *(with_usage(each) for each in ("1e999", "1e300", "-5", "NaN", "9" * 400)),
        Raw(200, nested(2000)),
        Raw(400, f'{{"error": {nested(900)}}}'),
        Raw(200, json.dumps(completion("ok", reasoning_details="X")).replace('"X"', nested(900))),
        Raw(200, f"data: {nested(2000)}\n\n", {"Content-Type": "text/event-stream"}),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_absurd_reply_is_a_providers_fault_that_reaches_the_fallback(server, monkeypatch, answer, streamed):
    monkeypatch.setattr("promptboard.models.middleware.retry.FIRST_WAIT", 0)
    server.script(answer)
    guarded = prompt(server, fallback=lambda question: "spare")
    assert (list(guarded.stream("Why?"))[-1].output if streamed else guarded("Why?")) == "spare"
