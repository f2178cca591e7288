"""What each provider is sent, and what is made of its reply."""

import json
from dataclasses import replace

import pytest

import promptboard as pb
from promptboard.core.messages import Message, Picture, Request, ToolCall, Usage
from promptboard.errors import ConfigError
from promptboard.models.providers.registry import PROVIDERS
from tests.support.providers import (
    BEGUN,
    CHAT,
    CITY,
    CLAUDE,
    ENDED,
    HELLO,
    KEY,
    PARAMS,
    PROTOCOLS,
    RESPONSES,
    WEATHER,
    ask,
    claude,
    fits,
    model_at,
    output_text,
    response,
    said,
    stream,
)
from tests.support.scripted_server import Raw, completion, failure

PICTURES = (Picture("data:image/png;base64,AAAA"), Picture("https://example.com/a.png"))
MARKING = [CLAUDE, "qwen:qwen-plus", "openrouter:anthropic/x", "openai:gpt-5.6", "openai-responses:gpt-5.6"]


def conversation(user="Li"):
    calls = (
        ToolCall("functions.weather:0", "weather", '{"city": "Oslo"}'),
        ToolCall("x" * 70, "weather", "{"),
    )
    messages = (
        Message("system", "Rules."),
        Message("user", "Example?"),
        Message("assistant", "Example.", 8),
        Message("system", f"You serve {user}."),
        Message("user", "Earlier?"),
        Message("assistant", "Earlier."),
        Message("user", "Now?", images=PICTURES),
        Message("assistant", "", tool_calls=calls, native={"chat:elsewhere": {"reasoning_content": "Alien"}}),
        Message("tool", "Rain", call_id=calls[0].id, images=PICTURES[:1]),
        Message("tool", "Broken", call_id=calls[1].id, failed=True),
    )
    return Request(messages, CITY, {"max_tokens": 50}, (WEATHER,))


def sent(server, name, request):
    server.script(said(name))
    ask(model_at(server, name), request)
    return server.bodies[-1]


def marked(data):
    if isinstance(data, dict) and data.keys() & {"cache_control", "prompt_cache_breakpoint"}:
        return [data.get("text", data["type"])]
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [text for each in inner for text in marked(each)]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("name", PROTOCOLS)
def test_request_fits_the_sdks_own_types(server, name, streamed):
    request = replace(conversation(), on_text=print if streamed else None)
    if name == CHAT:
        request = replace(request, settings={**request.settings, "reasoning_effort": "none"})
    body = sent(server, name.replace("gpt-5-mini", "gpt-5.6"), request)
    assert fits(body, PARAMS[name])
    text = json.dumps(body)
    assert (text.count("AAAA"), text.count("a.png"), text.count("json_schema") > 0) == (2, 1, True)
    assert "Alien" not in text
    assert '"is_error": true' in text or "Error: Broken" in text


@pytest.mark.parametrize("prefix", PROVIDERS)
def test_provider_takes_its_own_address_key_and_limit(server, monkeypatch, prefix):
    row, name = PROVIDERS[prefix], f"{prefix}:family:7b"
    monkeypatch.setenv(row.url_variable, server.url)
    monkeypatch.setenv(row.key_variable, "first-key, second-key")
    server.script(said(name))
    assert ask(pb.Model(name), replace(HELLO, settings={"max_tokens": 5})).text == "ok"
    limits = dict.fromkeys(["openai", "moonshot", "moonshot-intl"], "max_completion_tokens")
    limit = (limits | {"openai-responses": "max_output_tokens"}).get(prefix, "max_tokens")
    body, headers = server.bodies[0], server.headers[0]
    assert (body["model"], body[limit], len(body)) == ("family:7b", 5, 3)
    assert (headers["X-Api-Key"] or headers["Authorization"]).endswith("first-key")


def test_only_hosted_providers_need_a_key_and_none_gets_openais(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-mine")
    for prefix in ("DEEPSEEK", "OLLAMA"):
        monkeypatch.delenv(f"{prefix}_API_KEY", raising=False)
        monkeypatch.setenv(f"{prefix}_BASE_URL", server.url)
    with pytest.raises(ConfigError, match="DEEPSEEK_API_KEY"):
        ask(pb.Model("deepseek:m"))
    ask(pb.Model("ollama:m"))
    assert "sk-test" not in str(server.headers[0])
    assert "org-mine" not in str(server.headers[0])


@pytest.mark.parametrize("prefix", PROVIDERS)
def test_two_users_send_the_same_bytes_up_to_the_boundary(server, prefix):
    for user in ("Li", "Ana"):
        sent(server, f"{prefix}:m", conversation(user))
    first, second = (raw.partition(b"You serve")[0] for raw in server.raw)
    assert first == second
    assert b"Example." in first
    assert b"Today's weather" in first


@pytest.mark.parametrize("name", ["gemini:m", "vllm:m", CLAUDE])
def test_later_system_message_opens_the_next_user_turn(server, name):
    turns = sent(server, name, conversation())["messages"][name != CLAUDE :]
    assert [each["role"] for each in turns[:6]] == ["user", "assistant"] * 3
    assert r"You serve Li.\n\nEarlier?" in json.dumps(turns[2])


@pytest.mark.parametrize("name", MARKING)
def test_one_off_call_is_marked_at_the_boundary_alone(server, name):
    body = sent(server, name, Request((Message("system", "Rules.\n\nFor Li.", 6), Message("user", "Hi"))))
    assert marked(body) == ["Rules."]
    assert "For Li." in json.dumps(body)


@pytest.mark.parametrize("name", [CHAT, RESPONSES, "deepseek:m", "openrouter:openai/m"])
def test_model_that_takes_no_marks_gets_none(server, name):
    assert marked(sent(server, name, conversation())) == []


def test_anthropic_marks_the_history_and_the_tool_loop_within_its_limit(server):
    assert marked(sent(server, CLAUDE, conversation())) == ["Example.", "Earlier.", "tool_result"]
    many = tuple(Message(role, "Text", 4) for role in ["user", "assistant"] * 5 + ["user"])
    assert 1 <= len(marked(sent(server, CLAUDE, Request(many, tools=(WEATHER,))))) <= 4


def test_foreign_call_ids_are_renamed_with_their_results(server):
    request = conversation()
    turns = sent(server, CLAUDE, replace(request, messages=request.messages + request.messages[-3:]))
    blocks = [block for turn in turns["messages"] for block in turn["content"]]
    ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] == ids
    assert len(set(ids)) == 4
    assert all(each.isidentifier() and len(each) <= 40 for each in ids)


def test_foreign_tool_turn_gets_the_fields_that_its_new_provider_demands(server):
    deepseek, gemini = (
        sent(server, name, conversation())["messages"][6] for name in ("deepseek:m", "gemini:m")
    )
    assert deepseek["reasoning_content"] == ""
    assert gemini["tool_calls"][0]["extra_content"]["google"]["thought_signature"]


@pytest.mark.parametrize("name", ["deepseek:m", "qwen:m"])
def test_json_mode_gets_the_word_and_the_wrapped_schema(server, name):
    body = sent(server, name, replace(HELLO, schema={"type": "string", "enum": ["小明"]}))
    assert body["response_format"] == {"type": "json_object"}
    assert all(each in body["messages"][0]["content"] for each in ("json", '"value"', "小明"))


NODE = {"type": "object", "properties": {"next": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("gemini:m", {"schema": CITY, "tools": (WEATHER,)}),
        ("anthropic:claude-sonnet-4-20250514", {"schema": CITY}),
        (CLAUDE, {"schema": {"type": "object", "additionalProperties": {"type": "integer"}}}),
        (CLAUDE, {"schema": {"$ref": "#/$defs/Node", "$defs": {"Node": NODE}}}),
    ],
)
def test_schema_that_cannot_be_enforced_is_shown(server, name, change):
    body = sent(server, name, replace(HELLO, **change))
    assert not body.keys() & {"response_format", "output_config"}
    assert "JSON Schema" in json.dumps(body)


CALL = {"function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
THOUGHTS = {
    "deepseek:m": completion(None, reasoning_content="SIGNED", tool_calls=[CALL]),
    "gemini:m": completion(
        None, tool_calls=[CALL | {"extra_content": {"google": {"thought_signature": "SIGNED"}}}]
    ),
    "openrouter:m": completion(None, reasoning_details=[{"data": "SIGNED"}], tool_calls=[CALL]),
    RESPONSES: response(
        [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SIGNED"},
            output_text("Let me look.", phase="commentary"),
            {"type": "function_call", **CALL["function"]},
        ]
    ),
    CLAUDE: claude(
        [
            {"type": "thinking", "thinking": "Hm.", "signature": "SIGNED"},
            {"type": "tool_use", "name": "weather", "input": {"city": "Oslo"}},
        ]
    ),
}


@pytest.mark.parametrize("name", THOUGHTS)
def test_saved_reasoning_goes_back_to_its_provider_alone(server, name):
    server.script(THOUGHTS[name])
    reply = ask(model_at(server, name))
    (call,) = reply.tool_calls
    assert (reply.text, call.name, call.arguments) == ("", "weather", '{"city": "Oslo"}')
    loaded = replace(reply.message(), native=json.loads(json.dumps(reply.native)))
    request = Request((*HELLO.messages, loaded, Message("tool", "Rain", call_id=call.id)), tools=(WEATHER,))
    for other in THOUGHTS:
        body = sent(server, other, request)
        assert (json.dumps(body).count("SIGNED"), json.dumps(body).count(call.id)) == (other == name, 2)
        assert other not in PARAMS or fits(body, PARAMS[other])
    assert loaded.native == reply.native


def test_anthropics_cache_reads_and_writes_are_counted_and_priced(server):
    counts = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100}
    server.script(claude([], **counts))
    reply = ask(model_at(server, CLAUDE))
    assert reply.usage == Usage(1109, 2, 1000)
    assert reply.cost == pytest.approx((9 * 3 + 1000 * 0.3 + 100 * 3.75 + 2 * 15) / 1e6)


@pytest.mark.parametrize(
    ("name", "counts", "usage"),
    [
        (CHAT, {"prompt_tokens_details": {"cached_tokens": 8}}, Usage(9, 2, 8)),
        ("deepseek:m", {"prompt_cache_hit_tokens": 8}, Usage(9, 2, 8)),
        ("gemini:m", {"total_tokens": 30}, Usage(9, 21)),
    ],
)
def test_usage_is_read_from_each_providers_fields(server, name, counts, usage):
    server.script(completion("ok") | {"usage": {"prompt_tokens": 9, "completion_tokens": 2, **counts}})
    assert ask(model_at(server, name)).usage == usage


def test_openrouters_bill_is_the_cost(server):
    server.script(completion("ok") | {"usage": {"prompt_tokens": 9, "cost": 0.25}})
    assert ask(model_at(server, "openrouter:m")).cost == 0.25


@pytest.mark.parametrize(
    ("name", "answer", "finish"),
    [
        (CLAUDE, claude([], "max_tokens"), "length"),
        (CLAUDE, claude([], "refusal"), "refusal"),
        (RESPONSES, response([], "incomplete", incomplete_details={"reason": "max_output_tokens"}), "length"),
        (RESPONSES, response([output_text("", content=[{"type": "refusal", "refusal": "No."}])]), "refusal"),
    ],
)
def test_cut_off_and_refused_replies_say_so(server, name, answer, finish):
    server.script(answer)
    assert ask(model_at(server, name)).finish == finish


@pytest.mark.parametrize("name", PROTOCOLS)
@pytest.mark.parametrize(
    ("answer", "fault", "wait"),
    [
        (failure(529, retry_after=3), "transient", 3),
        (failure(401, f"Wrong key {KEY}"), "account", None),
        (failure(400, "Your credit balance is too low"), "account", None),
        (Raw(400, [{"error": {"message": "Please pass a valid API key"}}]), "account", None),
        (Raw(200, {"error": {"code": 400, "message": KEY}}), "request", None),
        (Raw(200, f"<html>{KEY}"), "transient", None),
    ],
)
def test_failure_is_one_request_with_its_fault_and_no_key(server, name, answer, fault, wait):
    server.script(answer)
    with pytest.raises(pb.errors.ProviderError) as caught:
        ask(model_at(server, name))
    assert (caught.value.fault, caught.value.retry_after, len(server.bodies)) == (fault, wait, 1)
    assert KEY not in str(caught.value)


def test_openais_custom_headers_go_to_openai_alone(server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Token: mine")
    for name in (CHAT, "deepseek:m"):
        ask(model_at(server, name))
    assert [each["X-Gateway-Token"] for each in server.headers] == ["mine", None]


def test_reply_that_anthropic_could_not_hold_to_the_schema_is_retried(server):
    @pb.prompt(model=model_at(server, CLAUDE))
    def count(text: str) -> int:
        """Count."""

    wrong = claude([{"type": "text", "text": '{"value": 1}'}], "schema_enforcement_failed")
    server.script(wrong, said(CLAUDE, '{"value": 2}'))
    result = count.run("a b")
    assert (result.output, result.degraded) == (2, "retry")


@pytest.mark.parametrize("name", PROTOCOLS)
def test_streamed_reasoning_is_a_sign_of_life(server, name):
    server.script(stream(*BEGUN[name], *ENDED[name]))
    heard = []
    ask(model_at(server, name), replace(HELLO, on_event=lambda: heard.append(None)), heard)
    assert heard[0] is None and any(heard)


@pytest.mark.parametrize(
    "wrong", [{"api_key": 5}, {"api_key": ["a", None]}, {"price": 1}, {"price": (1, "2")}, {"rpm": "60"}]
)
def test_option_of_the_wrong_type_is_named_when_the_model_is_made(wrong):
    with pytest.raises(ConfigError, match=f"{next(iter(wrong))} takes"):
        pb.Model(CHAT, **wrong)


def test_models_repr_holds_no_password_of_its_address():
    assert "hunter2" not in repr(pb.Model("m", base_url="http://me:hunter2@127.0.0.1/v1"))


def test_warming_sends_nothing_and_finds_a_missing_key(server, monkeypatch):
    pb.Model(CHAT).warm()
    assert server.bodies == []
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        pb.Model(CHAT).warm()
