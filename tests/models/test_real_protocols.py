"""Each protocol against a real llama.cpp server. The model is tiny, so only an answer's shape counts."""

import json
from dataclasses import replace

import pytest

import promptboard as pb
from promptboard.core.messages import Message, Request, ToolCall
from tests.support.providers import WEATHER, ask

SETTINGS = {"temperature": 0, "max_tokens": 4}
RULES = "You are a storyteller who writes long stories."
STORY = Request((Message("system", RULES, len(RULES)), Message("user", "Tell of a dragon.")), None, SETTINGS)


@pytest.fixture(params=["openai", "openai-responses", "anthropic", "local"])
def model(request, real, served):
    if request.param == "local":
        return pb.Model(real.name)
    url = served.base_url.removesuffix("/v1") if request.param == "anthropic" else served.base_url
    return pb.Model(f"{request.param}:real", base_url=url, api_key=served.api_key)


def test_reply_comes_whole_and_streamed_with_usage_and_cached_tokens(model):
    whole, streamed = ask(model, STORY), ask(model, STORY, pieces := [])
    assert len(pieces) > 1
    assert whole.text
    assert "".join(pieces) == streamed.text
    assert whole.usage.output_tokens == streamed.usage.output_tokens == 4
    assert whole.usage.input_tokens == streamed.usage.input_tokens > streamed.usage.cached_tokens > 0
    assert whole.finish == streamed.finish == "length"


def test_history_with_a_later_system_message_and_a_tool_turn_is_accepted(model, real, served):
    call = ToolCall("functions.weather:0", "weather", json.dumps({"city": "Oslo"}))
    later = (
        Message("assistant", "Once upon a time."),
        Message("system", "You serve Li."),
        Message("user", "Is it raining in Oslo?"),
        Message("assistant", "", tool_calls=(call,)),
        Message("tool", "Rain", call_id=call.id),
    )
    # A local model refuses to be offered tools if its chat template has no place for them.
    tools = (WEATHER,) if served.takes_tools or model.name != real.name else ()
    reply = ask(model, replace(STORY, messages=STORY.messages + later, tools=tools))
    assert reply.usage.input_tokens > 50
    assert reply.usage.output_tokens > 0


def test_streamed_tool_call_arrives_whole_and_not_as_text(model, real):
    real.needs_350m()
    question = (Message("user", "What is the weather in Oslo?"),)
    request = replace(STORY, messages=question, tools=(WEATHER,), settings=SETTINGS | {"max_tokens": 60})

    reply = ask(model, request, pieces := [])

    (call,) = reply.tool_calls
    assert (call.name, json.loads(call.arguments)) == ("weather", {"city": "Oslo"})
    assert not "".join(pieces).strip()
