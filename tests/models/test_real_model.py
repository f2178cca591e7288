"""Through real weights and a real llama.cpp server.

Most tests check only an answer's shape, which any model can give. The others need the 350M.
"""

from typing import Annotated, Literal, get_args

import pytest
from pydantic import BaseModel, Field

import promptboard as pb

pytestmark = pytest.mark.usefixtures("default_model")

Mood = Literal["positive", "negative"]
# The bounds end the reply of a model that might not stop by itself.
Word = Annotated[str, Field(min_length=1, max_length=12)]


class Address(BaseModel):
    city: Word
    country: Literal["France", "Japan"]


class Person(BaseModel):
    name: Word
    address: Address


class Review(BaseModel):
    mood: Mood
    recommends: bool


@pb.prompt(temperature=0)
def mood(review: str) -> Mood:
    """Say whether the review is positive or negative."""


@pb.prompt(temperature=0, max_tokens=200)
def read_review(review: str) -> Review:
    """Say what the reviewer thinks."""


@pb.prompt(temperature=0, max_tokens=4)
def story(subject: str) -> str:
    """Write a long story about the subject."""


@pytest.fixture
def remote(served, monkeypatch) -> str:
    monkeypatch.setenv("OPENAI_BASE_URL", served.base_url)
    monkeypatch.setenv("OPENAI_API_KEY", served.api_key)
    return "openai:real"


def test_label_comes_bare_and_on_the_first_try(real):
    result = mood.run("A wonderful film. I loved it.")

    assert result.output in get_args(Mood)
    assert [each.content for each in result.messages if each.role == "assistant"] == [result.output]
    assert (result.model, result.cost) == (real.name, 0)


def test_nested_object_comes_back_as_its_classes():
    @pb.prompt(temperature=0, max_tokens=200, reasks=0)
    def person(text: str) -> Person:
        """Extract the person and where they live."""

    found = person("Marie lives in Paris, France.")

    assert isinstance(found, Person)
    assert isinstance(found.address, Address)


def test_list_at_the_root_comes_back_as_a_list():
    Fruits = Annotated[list[Literal["apple", "pear", "plum"]], Field(min_length=1, max_length=3)]

    @pb.prompt(temperature=0, max_tokens=100, reasks=0)
    def fruits(text: str) -> Fruits:
        """List the fruits that the text names."""

    found = fruits("I bought an apple and a pear.")

    assert isinstance(found, list)
    assert found
    assert set(found) <= {"apple", "pear", "plum"}


def test_cut_off_reply_is_an_error_that_keeps_the_text():
    with pytest.raises(pb.errors.TruncatedError, match="max_tokens") as caught:
        story("a dragon")

    assert caught.value.reply


def test_render_counts_the_tokens_that_the_model_is_sent():
    # An estimate would be far off for digits and Chinese.
    reviews = ["Good.", "Order 31415926535897932384 came late. 非常糟糕的体验。"]
    rendered = [mood.render(review) for review in reviews]
    short, long = (mood.run(review).usage.input_tokens for review in reviews)

    assert all(each.exact for each in rendered)
    # The chat template adds the same few tokens to both.
    assert rendered[1].tokens - rendered[0].tokens == long - short
    assert 0 < short - rendered[0].tokens < 25


def test_openai_adapter_gets_a_label_and_usage_from_a_real_server(remote):
    # Otherwise llama.cpp's grammar lets the 2B open a thinking block, which it may never close.
    plain = mood.replace(model=remote, max_tokens=100, reasks=0, settings={"reasoning_format": "none"})

    result = plain.run("A wonderful film. I loved it.")

    assert result.output in get_args(Mood)
    assert result.model == remote
    assert result.usage.input_tokens > result.usage.output_tokens > 0


def test_openai_adapter_gets_an_object_from_a_real_server(remote):
    assert isinstance(read_review.replace(model=remote, reasks=0)("Dull. Stay away."), Review)


def test_openai_adapter_notices_a_cut_off_reply(remote):
    with pytest.raises(pb.errors.TruncatedError):
        story.replace(model=remote)("a dragon")


def test_wrong_key_is_an_account_fault_that_does_not_show_the_key(remote, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-the-servers-key")

    with pytest.raises(pb.errors.ProviderError) as caught:
        mood.replace(model=remote)("Good.")

    assert (caught.value.fault, caught.value.status) == ("account", 401)
    assert "not-the-servers-key" not in str(caught.value)


@pytest.mark.parametrize(
    ("review", "expected"),
    [("菜很好吃，服务也很周到，下次还来。", "好评"), ("菜又咸又贵，再也不来了。", "差评")],
)
def test_chinese_prompt_chooses_a_chinese_label(real, review, expected):
    real.needs_350m()

    @pb.prompt(temperature=0, reasks=0)
    def judge(review: str) -> Literal["好评", "差评"]:
        """判断这条餐厅评价是好评还是差评。"""

    assert judge(review) == expected


def test_chinese_prompt_fills_an_object_and_streams_whole_characters(real):
    real.needs_350m()

    class Booking(BaseModel):
        name: str = Field(description="客人的姓名")
        city: str = Field(description="城市")
        nights: int = Field(description="住几晚")

    @pb.prompt(temperature=0, max_tokens=100, reasks=0)
    def booking(message: str) -> Booking:
        """从消息中提取订房信息。"""

    with booking.stream("我叫王芳，想在杭州订一间房，住3晚。") as stream:
        events = list(stream)

    assert events[-1].output == Booking(name="王芳", city="杭州", nights=3)
    # A character may take several tokens, and none may be sent in halves.
    assert "\ufffd" not in "".join(each.text for each in events if each.type == "text")
    assert any(
        each.output.name == "王芳" and not each.output.city for each in events if each.type == "partial"
    )


@pytest.mark.slow
def test_streamed_agent_calls_its_tool_and_answers_from_the_result(real):
    real.needs_350m()

    def temperature(city: str) -> str:
        """The temperature in a city now."""
        return "17 degrees" if city == "Oslo" else "unknown"

    @pb.prompt(temperature=0, max_tokens=80, tools=[temperature])
    def agent(question: str) -> str:
        """Answer the question."""

    with agent.stream("What is the temperature in Oslo?") as stream:
        call, result, *texts, last = stream

    assert (call.type, call.name, call.arguments) == ("tool_call", "temperature", {"city": "Oslo"})
    assert (result.type, result.id, result.text) == ("tool_result", call.id, "17 degrees")
    assert "".join(each.text for each in texts) == last.output
    assert "17" in last.output


@pytest.mark.slow
@pytest.mark.parametrize("option", [{"key": ["rules"]}, {"reflect": True}])
def test_agent_with_a_reminder_answers_after_one_call(real, option):
    real.needs_350m()

    def stock(item: str) -> str:
        """How many of an item are in stock."""
        return "23"

    @pb.prompt(temperature=0, max_tokens=80, tools=[stock], max_steps=2, **option)
    def agent(question: str) -> str:
        """Answer the question.

        # Rules
        Be brief.
        """

    assert "23" in agent("How many teapots are in stock?")


@pytest.mark.slow
def test_real_judge_gives_a_score_and_a_reason_in_both_languages(real):
    real.needs_350m()

    def echo(text: str) -> str:
        return text

    cases = [
        {"text": "Thank you for waiting, I am happy to help.", "rubric": "Is the answer polite?"},
        {"text": "Shut up, you idiot.", "rubric": "Is the answer polite?"},
        {"text": "感谢您的耐心等待，很高兴为您服务。", "rubric": "回答是否礼貌？"},
    ]
    run = pb.Suite(echo, cases, judge=real.name).run()

    # Its verdicts are close to chance, so only their form counts.
    assert all(each.scores["rubric"] in (0, 0.5, 1) and each.notes["rubric"] for each in run.trials)
    assert sum("too small to trust" in each for each in run.warnings) == 1
