"""Through real weights and a real llama.cpp server.

The model is tiny, so these tests hold it to the shape of an answer and not to its sense.
"""

import os
from typing import Annotated, Literal, get_args

import pytest
from pydantic import BaseModel, Field

import promptboard as pb
from promptboard.errors import ConfigError, require
from promptboard.models import llama_server, weights

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
LOCAL = f"local:{REPOSITORY}"
pytestmark = pytest.mark.usefixtures("served")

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


@pb.prompt(model=LOCAL, temperature=0)
def mood(review: str) -> Mood:
    """Say whether the review is positive or negative."""


@pb.prompt(model=LOCAL, temperature=0, max_tokens=200)
def read_review(review: str) -> Review:
    """Say what the reviewer thinks."""


@pb.prompt(model=LOCAL, temperature=0, max_tokens=4)
def story(subject: str) -> str:
    """Write a long story about the subject."""


@pytest.fixture(scope="module")
def served() -> llama_server.Served:
    try:
        require("xllamacpp", "local")
        path = weights.gguf_path(REPOSITORY)
    except ConfigError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"The real model can't be had: {error}")
    with pytest.MonkeyPatch.context() as patch:
        # Threads spin while they wait for one that another test keeps off its core.
        patch.setattr(llama_server, "_threads", lambda: 1)
        return llama_server.serve(path)


@pytest.fixture
def remote(served, monkeypatch) -> str:
    monkeypatch.setenv("OPENAI_BASE_URL", served.base_url)
    monkeypatch.setenv("OPENAI_API_KEY", served.api_key)
    return "openai:smollm2"


def test_label_comes_bare_and_on_the_first_try():
    result = mood.run("A wonderful film. I loved it.")

    assert result.output in get_args(Mood)
    assert [each.content for each in result.messages if each.role == "assistant"] == [result.output]
    assert (result.model, result.cost) == (LOCAL, 0)


def test_nested_object_comes_back_as_its_classes():
    @pb.prompt(model=LOCAL, temperature=0, max_tokens=200, reasks=0)
    def person(text: str) -> Person:
        """Extract the person and where they live."""

    found = person("Marie lives in Paris, France.")

    assert isinstance(found, Person)
    assert isinstance(found.address, Address)


def test_list_at_the_root_comes_back_as_a_list():
    Fruits = Annotated[list[Literal["apple", "pear", "plum"]], Field(min_length=1, max_length=3)]

    @pb.prompt(model=LOCAL, temperature=0, max_tokens=100, reasks=0)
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
    # This tokenizer spends a token on each digit, and several on a Chinese character.
    reviews = ["Good.", "Order 31415926535897932384 came late. 非常糟糕的体验。"]
    rendered = [mood.render(review) for review in reviews]
    short, long = (mood.run(review).usage.input_tokens for review in reviews)

    assert all(each.exact for each in rendered)
    # The chat template adds the same few tokens to both.
    assert rendered[1].tokens - rendered[0].tokens == long - short
    assert 0 < short - rendered[0].tokens < 25


def test_openai_adapter_gets_a_label_and_usage_from_a_real_server(remote):
    result = mood.replace(model=remote, max_tokens=100, reasks=0).run("A wonderful film. I loved it.")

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


def test_a_model_that_would_never_see_its_tools_says_so():
    with pytest.raises(ConfigError, match="can't call tools"):
        story.replace(tools=[pb.Tool(lambda: "sunny", name="weather")])("rain")
