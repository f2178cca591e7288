"""Each family of models is sent what it accepts, and a server's complaint corrects the table."""

import json
import re
import typing
import uuid
import warnings
from pathlib import Path
from typing import Literal

import anthropic.types
import openai.types
import pytest
from pydantic import BaseModel, Field, create_model

import promptboard as pb
from promptboard.errors import PromptboardWarning, ProviderError
from promptboard.models.profiles import Profile, profile_of
from tests.support.providers import (
    CLAUDE,
    PARAMS,
    RESPONSES,
    chunk,
    fits,
    model_at,
    output_text,
    response,
    said,
    stream,
)
from tests.support.scripted_server import Raw, completion, failure

pytestmark = pytest.mark.filterwarnings("ignore::promptboard.errors.PromptboardWarning")


def weather(city: str) -> str:
    """Today's weather."""
    return "Rain"


def prompt(server, name, returns=str, **options):
    @pb.prompt(model=model_at(server, name), **options)
    def ask(question: str) -> returns:
        """Answer."""

    return ask


def sent(server, name, returns=str, reply="ok", **options):
    server.script(said(name, reply))
    prompt(server, name, returns, **options)("Why?")
    return server.bodies[-1]


@pytest.mark.parametrize(
    "name",
    [
        *("openai:gpt-6-luna", "openai:gpt-6.3-astra", "openai:gpt-5.6-sol", "openai-responses:gpt-6-sol"),
        *("anthropic:claude-haiku-5-5", "anthropic:claude-opus-4-7", "anthropic:claude-sonnet-5"),
        *(
            "anthropic:us.anthropic.claude-opus-5-5-v1:0",
            "openrouter:anthropic/claude-opus-4.8",
            "gpt-6-luna",
        ),
        *("moonshot:kimi-k3", "moonshot-intl:kimi-k3", "deepseek:deepseek-flash"),
    ],
)
def test_refused_setting_is_left_out_with_one_warning_and_a_note_each_time(server, name):
    server.script(said(name))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = [prompt(server, name, temperature=0).run("Why?") for _ in range(2)]
    assert ["temperature" in body for body in server.bodies] == [False, False]
    [warning] = [str(each.message) for each in caught if each.category is PromptboardWarning]
    assert name in warning and "temperature" in warning
    assert [each.notes for each in results] == [[warning]] * 2


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("openai:gpt-6-luna", {"reasoning_effort": "none"}),
        ("openai-responses:gpt-5.6-sol", {"reasoning": {"effort": "none"}}),
        ("openai:gpt-5.4", {}),
        ("openai:gpt-4.1", {}),
        ("anthropic:claude-haiku-4-5-20251001", {}),
        ("deepseek:deepseek-flash", {"thinking": {"type": "disabled"}}),
        ("vllm:kimi-k3", {}),
        ("zhipu:glm-5.4", {}),
        ("ollama:gpt-oss:20b", {}),
    ],
)
def test_accepted_setting_is_sent(server, name, settings):
    assert sent(server, name, temperature=0, settings=settings)["temperature"] == 0


def test_every_current_model_of_the_two_sdks_has_a_row():
    claude = typing.get_args(typing.get_args(anthropic.types.Model)[0])
    gpt = [name for name in typing.get_args(openai.types.ChatModel) if re.match(r"gpt-[5-9]", name)]
    assert [name for name in (*claude, *gpt) if profile_of(f"openai:{name}") == Profile()] == []


def test_evaluation_warns_of_a_setting_left_out_when_it_replays_too(server):
    suite = pb.Suite(
        prompt(server, "openai:gpt-6-luna", temperature=0), [{"question": "a", "expected": "ok"}]
    )
    first, second = suite.run(), suite.run()
    assert (first.calls, second.calls) == (1, 0)
    assert first.warnings == second.warnings
    assert "temperature" in second.warnings[0]


@pytest.mark.parametrize(
    ("setting", "answer"),
    [
        ("temperature", failure(400, "Unsupported value: 'temperature' does not support 0 with this model.")),
        ("temperature", failure(400, "`temperature` is deprecated for this model.")),
        ("temperature", failure(400, "invalid temperature: only 1 is allowed for this model")),
        ("temperature", Raw(400, {"error": {"message": "Unsupported parameter", "param": "temperature"}})),
        ("top_p", failure(400, "`temperature` and `top_p` cannot both be specified for this model.")),
        ("top_p", failure(400, "This model doesn't support the topP field.")),
        ("presence_penalty", Raw(400, {"error": "Model x does not support parameter presencePenalty."})),
        ("presence_penalty", failure(400, "Penalty is not enabled for this model")),
        ("seed", Raw(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]})),
    ],
)
def test_unknown_model_is_asked_once_more_without_what_it_refuses(server, setting, answer):
    settings = {"temperature": 0, "top_p": 0.5, "presence_penalty": 1, "seed": 1}
    server.answer = lambda body: answer if setting in body else "ok"
    ask = prompt(server, "openai:new-model", settings=settings)
    with pytest.warns(PromptboardWarning, match=setting):
        assert ask("Why?") == "ok"
    assert setting in ask.run("Why?").notes[0]
    assert [settings.keys() - body.keys() for body in server.bodies] == [set(), {setting}, {setting}]


def test_what_is_learned_holds_only_for_those_settings(server):
    server.answer = lambda body: (
        "ok" if body.get("temperature", 1) == 1 else failure(400, "Unsupported temperature")
    )
    for temperature in (0, 1):
        prompt(server, "openai:new-model", temperature=temperature)("Why?")
    assert [body.get("temperature") for body in server.bodies] == [0, None, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temperature": 3}, "temperature must be at most 2"),
        ({"temprature": 0}, "Unrecognized request argument supplied: temprature"),
        ({"temperature": 0}, "Unsupported image format"),
        ({"store": False}, "Unsupported parameter: 'store'"),
        ({"reasoning_effort": "hihg"}, "Unsupported value: 'reasoning_effort'. Supported values are: 'high'"),
    ],
)
def test_mistake_in_a_request_stays_an_error(server, settings, message):
    server.script(failure(400, message))
    with pytest.raises(ProviderError, match=message):
        prompt(server, "openai:new-model", settings=settings)("Why?")
    assert len(server.bodies) == 1


def test_token_limit_is_renamed_and_never_dropped(server):
    refusal = failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.answer = lambda body: refusal if "max_tokens" in body else "ok"
    assert prompt(server, "deployment", max_tokens=9).run("Why?").notes == []
    assert server.bodies[-1]["max_completion_tokens"] == 9
    server.script(refusal)
    with pytest.raises(ProviderError):
        prompt(server, "other", max_tokens=9)("Why?")
    assert all(9 in body.values() for body in server.bodies)


def test_refused_response_format_moves_into_the_prompt(server):
    refusal = failure(400, "This response_format type is unavailable now")
    server.answer = lambda body: refusal if "response_format" in body else '{"amount": 1}'
    result = prompt(server, "gateway", Price).run("Why?")
    assert (result.output.amount, "schema" in result.notes[0]) == (1, True)
    assert "JSON Schema" in json.dumps(server.bodies[-1])


def responses_only_for_tools(body):
    if "messages" in body:
        return failure(400, "Function tools with reasoning_effort are not supported. Use /v1/responses.")
    if body["input"][-1]["type"] == "function_call_output":
        return response([output_text("Wet.")])
    call = {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city": "Oslo"}'}
    return response([{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "SIGNED"}, call])


@pytest.mark.parametrize(
    ("name", "requests"), [("openai:gpt-5.6-luna", 2), ("openai:gpt-6.2-sol", 2), ("openai:my-deployment", 3)]
)
def test_tools_go_through_responses_with_their_settings_translated(server, name, requests):
    server.answer = responses_only_for_tools
    choice = {"type": "function", "function": {"name": "weather"}}
    settings = {"reasoning_effort": "low", "verbosity": "low", "seed": 1, "tool_choice": choice}
    result = prompt(server, name, tools=[weather], max_tokens=900, settings=settings).run("Oslo?")
    body = server.bodies[-1]
    assert (result.output, len(server.bodies), fits(body, PARAMS[RESPONSES])) == ("Wet.", requests, True)
    assert (body["reasoning"], body["max_output_tokens"], body["store"]) == ({"effort": "low"}, 900, False)
    assert "SIGNED" in json.dumps(body)
    assert "seed" in result.notes[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("openai:gpt-6-luna", {}),
        ("openai:gpt-6-luna", {"tools": [weather], "settings": {"reasoning_effort": "none"}}),
        ("openrouter:openai/gpt-6-luna", {"tools": [weather]}),
    ],
)
def test_other_requests_stay_on_chat_completions(server, name, options):
    assert "messages" in sent(server, name, **options)


@pytest.mark.parametrize(
    ("name", "settings", "limit"),
    [
        ("openai:gpt-6-luna", {}, 64_096),
        ("anthropic:claude-sonnet-5-5", {}, 64_096),
        ("deepseek:deepseek-flash", {}, 29_096),
        ("vllm:unknown", {"reasoning_effort": "high"}, 29_096),
        ("openai:gpt-6-luna", {"reasoning_effort": "none"}, 4096),
        ("vllm:unknown", {}, 4096),
    ],
)
def test_budget_leaves_a_reasoning_model_room(server, name, settings, limit):
    body = sent(server, name, budget=200_000, settings=settings)
    assert body.get("max_tokens", body.get("max_completion_tokens")) == limit


def test_room_to_reason_stays_within_the_budget_and_the_authors_limit(server):
    assert 7000 < sent(server, "openai:gpt-6-luna", budget=8000)["max_completion_tokens"] < 8000
    assert sent(server, "openai:gpt-6-luna", budget=8000, max_tokens=50)["max_completion_tokens"] == 50
    assert sent(server, "anthropic:claude-opus-5-5")["max_tokens"] > 25_000


def test_room_to_reason_is_kept_from_a_history_but_not_from_the_input(server):
    @pb.prompt(model="openai:gpt-6-luna", budget=32_000)
    def chat(message: str, history: pb.History) -> str:
        """Answer."""

    turns = [{"role": role, "content": "word " * 400} for role in ["user", "assistant"] * 27]
    chat("Why?", pb.History.from_openai(turns))
    chat("word " * 21_000, pb.History())
    after_history, after_input = (body["max_completion_tokens"] for body in server.bodies)
    assert after_history >= 8000 > after_input > 4096


def test_limit_on_cost_expects_the_authors_whole_limit_but_no_room_to_reason(server):
    def calls(**options):
        suite = pb.Suite(
            prompt(server, "openai:gpt-6-luna", **options), [{"question": "a", "expected": "ok"}]
        )
        return suite.run(max_cost=0.1, prices={"openai:gpt-6-luna": (10, 10)}).calls

    assert (calls(max_tokens=29_000), calls(budget=200_000)) == (0, 1)


def test_gateway_without_responses_gets_chat_completions(server):
    server.answer = lambda body: "ok" if "messages" in body else failure(404, "No such route")
    ask = prompt(server, "openai:gpt-6-luna", tools=[weather])
    assert (ask("Why?"), ask("Why?"), len(server.bodies)) == ("ok", "ok", 3)


def test_server_that_contradicts_itself_is_not_asked_for_ever(server):
    server.answer = lambda body: failure(400, "Use /v1/responses") if "messages" in body else failure(404)
    with pytest.raises(ProviderError):
        prompt(server, "openai:gpt-6-luna", tools=[weather])("Why?")
    assert len(server.bodies) <= 3


def test_nothing_is_corrected_once_output_has_begun(server):
    complaint = {"error": {"type": "invalid_request_error", "message": "Unsupported parameter: temperature"}}
    server.script(stream(chunk(content="Half"), complaint), "Another")
    with pytest.raises(ProviderError):
        list(prompt(server, "openai:m", temperature=0).stream("Why?"))
    assert len(server.bodies) == 1


class Price(BaseModel):
    amount: int
    currency: str = "USD"


class Ticket(BaseModel):
    title: str
    id: uuid.UUID = Field(default_factory=uuid.uuid4)
    note: str | None = "none given"


@pytest.mark.parametrize("name", ["openai:gpt-6-luna", RESPONSES, CLAUDE, "gemini:m", "vllm:m"])
def test_model_is_told_a_fields_default(server, name):
    assert "USD" in json.dumps(sent(server, name, Price, '{"amount": 1}'))


def test_null_leaves_out_an_optional_field_whose_default_cant_be_written(server):
    server.script('{"title": "a", "id": null, "note": null}', '{"amount": 1, "currency": null}')
    ticket = prompt(server, "openai:m", Ticket)("Why?")
    assert (type(ticket.id), ticket.note) == (uuid.UUID, None)
    assert {"type": "null"} in server.bodies[0]["response_format"]["json_schema"]["schema"]["properties"][
        "id"
    ]["anyOf"]
    # This default is stated, so null is not a way to choose it.
    with pytest.raises(pb.errors.OutputError):
        prompt(server, "openai:m", Price)("Why?")


def test_default_of_an_input_is_not_stated(server):
    @pb.prompt(model="openai:m")
    def describe(price: Price) -> str:
        """Describe it."""

    describe(Price(amount=1, currency="EUR"))
    assert "USD" not in json.dumps(server.bodies[0])


@pytest.mark.parametrize(("count", "enforced"), [(16, True), (17, False)])
def test_schema_over_anthropics_limit_on_unions_goes_in_the_prompt(server, count, enforced):
    form = create_model("Form", **{f"f{n}": (str | None, None) for n in range(count)})
    body = sent(server, "anthropic:claude-haiku-5-5", form, "{}")
    assert ("output_config" in body, "JSON Schema" in json.dumps(body)) == (enforced, not enforced)


@pytest.mark.parametrize(
    ("returns", "reply"), [(Literal["a", "b"], "a"), (bool, "true"), (int, "1"), (list[str], '["a"]')]
)
@pytest.mark.parametrize(
    ("name", "options"), [("deepseek:m", {}), ("zhipu:m", {}), ("gemini:m", {"tools": [weather]})]
)
def test_output_that_is_not_an_object_gets_one_instruction(server, name, options, returns, reply):
    text = json.dumps(sent(server, name, returns, reply, **options))
    assert (text.count("Reply with"), "json object" in text, "response_format" in text) == (1, False, False)


@pytest.mark.parametrize(
    "text",
    ["Many plain words. " * 4500, "这是一段很长的中文。" * 900, "Много слов. " * 3000],
    ids=["en", "zh", "ru"],
)
def test_prompt_that_the_server_cut_is_warned_of(server, text):
    server.script(completion("ok") | {"usage": {"prompt_tokens": 2048, "completion_tokens": 1}})
    run = pb.Suite(prompt(server, "ollama:m"), [{"question": text, "expected": "ok"}]).run()
    assert "read only part of the prompt" in run.warnings[0]


@pytest.mark.parametrize("text", ["Many plain words. " * 500, "-" * 80_000, "你好" * 2000], ids=len)
def test_prompt_that_takes_few_tokens_is_not_taken_for_cut(server, text):
    server.script(completion("ok") | {"usage": {"prompt_tokens": 2048, "completion_tokens": 1}})
    assert prompt(server, "ollama:m").run(text).notes == []


@pytest.mark.parametrize("price", ["1000,2000", "vllm:m=1000,2000"])
def test_price_flag_lets_a_limit_on_cost_hold(server, cli, monkeypatch, price):
    monkeypatch.setenv("VLLM_BASE_URL", server.url)
    Path("p.md").write_text("Answer.")
    Path("cases.csv").write_text("input,expected\n" + "".join(f"q{n},ok\n" for n in range(5)))
    command = ("eval", "p.md", "cases.csv", "--model", "vllm:m", "--max-cost", "3", "--json")
    assert "--price" in cli(*command).json["error"]["message"]
    done = cli(*command, "--price", price)
    assert (done.json["calls"], done.json["cost"]) == (2, pytest.approx(2.4))


def test_price_that_is_wrong_or_unused_is_reported(server):
    suite = pb.Suite(prompt(server, "openai:gpt-6-luna"), [{"question": "a", "expected": "ok"}])
    run = suite.run(prices={"*": (1000, 1000), "openai:typo": (1, 1)})
    assert run.cost < 0.1
    assert ["wasn't used" in each for each in run.warnings] == [True, True]
    for price in ((1,), (-1, 1), (float("nan"), 1), "1,2"):
        with pytest.raises(pb.errors.UsageError, match="two numbers"):
            suite.run(prices={"*": price})
