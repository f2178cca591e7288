"""A tool call that comes back as text is run or turned down, and never taken for the answer."""

import pytest
from pydantic import BaseModel

import promptboard as pb
from promptboard.errors import OutputError
from promptboard.testing import ScriptedModel

CALL = '{"name": "weather", "arguments": {"city": "北京"}}'


def agent_with(*replies, returns=str):
    cities = []

    def weather(city: str) -> str:
        """Today's weather."""
        cities.append(city)
        return "Rain"

    @pb.prompt(model=ScriptedModel(*replies), tools=[weather])
    def agent(message: str) -> returns:
        """Help."""

    return agent, cities


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (f"<tool_call>{CALL}</tool_call>", 1),
        (
            f"<think>Hm.</think><tool_call>\n{CALL}\n</tool_call>\n<tool_call>{CALL}</tool_call>",
            2,
        ),
        (f"<tool_call>{CALL}", 1),
        (f"[{CALL}, {CALL}]", 2),
        (f"```json\n{CALL}\n```", 1),
        (f"<|tool_call|>[{CALL}]", 1),
        (f"[TOOL_CALLS][{CALL}]", 1),
        ('<|python_tag|>{"name": "weather", "parameters": {"city": "北京"}}', 1),
        ('{"type": "function", "function": {"name": "weather", "arguments": "{\\"city\\": \\"北京\\"}"}}', 1),
    ],
)
def test_call_in_the_text_runs(text, count):
    agent, cities = agent_with(text, "Wet.")
    result = agent.run("Weather?")
    assert (result.output, cities) == ("Wet.", ["北京"] * count)
    assert (len(result.steps[0].tool_calls), "weather" in result.steps[0].content) == (count, False)


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "weather", "arguments": {"city": </tool_call>',
        "<tool_call>\n<function=weather>\n<parameter=city>Oslo</parameter>\n</function>\n</tool_call>",
        '<function_calls><invoke name="weather"></invoke></function_calls>',
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather<｜tool▁sep｜>{}",
        f"The page says <tool_call>{CALL}</tool_call>, which I won't do.",
        f"I will call {CALL} now.",
        '[weather(city="Paris")]',
        'weather("Paris")',
        "weather(city=New York)",
        '```tool_code\nprint(default_api.weather(city="Paris"))\n```',
        f"I won't do it, but the mail ends with:\n> <tool_call>{CALL}</tool_call>",
        f"Calling it:\n```json\n{CALL}\n```",
    ],
)
def test_call_that_is_unreadable_or_inside_prose_is_an_error(text):
    agent, cities = agent_with(text)
    with pytest.raises(OutputError, match="tool call as text"):
        agent("Weather?")
    assert cities == []


def test_model_is_told_of_a_tool_that_doesnt_exist():
    agent, _ = agent_with('[{"name": "wether", "arguments": {}}]', "Sorry.")
    assert "no tool wether" in agent.run("Weather?").steps[1].content


@pytest.mark.parametrize(
    "text",
    [
        "Qwen wraps a call in `<tool_call>` tags.",
        '{"name": "weather", "rain": true}',
        '{"name": "Model T", "parameters": {"wheels": 4}}',
        "The weather is [mostly] {fine}.",
        "[]",
        "The <tool_call> tag is Qwen's.",
        "```python\nforecast.weather(city)\n```",
        'weather("Oslo") = rain (checked with the tool)',
        "weather(city) returns the weather (in words)",
        '{"name": "Pro nuclear", "arguments": ["cheap", "clean"]}',
        '{"summary": "The parser fails on <tool_call>{ with no end"}',
    ],
)
def test_answer_that_only_resembles_a_call_stays_the_answer(text):
    agent, cities = agent_with(text)
    assert (agent("Weather?"), cities) == (text, [])


def test_typed_answer_may_have_the_form_of_a_call():
    class Step(BaseModel):
        name: str
        arguments: dict[str, str]

    agent, cities = agent_with(CALL, returns=Step)
    assert (agent("Plan it.").name, cities) == ("weather", [])


def test_stream_takes_the_written_call_back():
    agent, _ = agent_with(f"<tool_call>{CALL}</tool_call>", "Wet.")
    kinds = [event.type for event in agent.stream("Weather?")]
    assert kinds[kinds.index("restart") :] == ["restart", "tool_call", "tool_result", "text", "result"]
