import asyncio
import threading
from dataclasses import dataclass
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

import promptboard as pb
from promptboard.testing import Reply, ScriptedModel, use_model


@dataclass
class Pet:
    kind: Literal["cat", "dog"]


class Person(BaseModel):
    name: str = Field(min_length=5)
    pets: list[Pet]


@pb.prompt
def say(text: str) -> str:
    """Talk."""


@pb.prompt
async def person(text: str) -> Person:
    """Extract."""


class Pieces(ScriptedModel):
    """Streams exactly these pieces, and then raises or ends."""

    def __init__(self, *texts, then=None):
        super().__init__("")
        vars(self).update(texts=texts, then=then)

    def _connect(self):
        (adapter := super()._connect()).complete = self.complete
        return adapter

    async def complete(self, request):
        self.requests.append(request)
        for text in self.texts:
            request.on_text(text)
        if self.then:
            await self.then()
        return Reply("".join(self.texts))


def shown(events):
    text = ""
    for event in events:
        text = "" if event.type == "restart" else text + getattr(event, "text", "")
    return text


def test_text_comes_in_pieces_and_the_result_last():
    *texts, result = say.replace(model=ScriptedModel("Hello, 小明!")).stream("x")
    assert len(texts) > 1 and shown(texts) == result.output == "Hello, 小明!"
    assert result.type == "result" and result.usage.output_tokens


@given(
    st.sampled_from(["<think>a</b></think>\nHi <b>", "so {}\n</think>Hi <b>", "Hi <b>"]), st.integers(1, 9)
)
def test_thoughts_are_left_out_however_they_are_split(reply, size):
    model = Pieces(*(reply[start : start + size] for start in range(0, len(reply), size)))
    events = list(say.replace(model=model).stream("x"))
    assert shown(events) == events[-1].output == "Hi <b>"


def test_partial_objects_are_typed_and_only_the_last_is_validated():
    async def collect():
        return [event async for event in person.stream("x")]

    with use_model(Pieces('{"name": "Al', 'ice", "pets": [{"kind": "c', 'at"}]}')):
        events = asyncio.run(collect())
    partials = [event.output for event in events if event.type == "partial"]
    assert [(each.name, each.pets) for each in partials] == [
        ("Al", None),
        ("Alice", [Pet(None)]),
        ("Alice", [Pet("cat")]),
    ]
    assert events[-1].output == Person(name="Alice", pets=[Pet("cat")])


def test_invalid_reply_is_taken_back():
    checked = say.replace(model=ScriptedModel("wrong", "right"), check=lambda output: output == "right")
    events = list(checked.stream("x"))
    assert "restart" in [event.type for event in events] and shown(events) == "right"


def test_fault_degrades_before_any_output_and_never_after():
    async def fail():
        raise pb.errors.ProviderError("cut", retry_after=0)

    silent, cut = Pieces(then=fail), Pieces("Hel", then=fail)
    assert shown(say.replace(model=silent, fallback=lambda: "Sorry").stream("x")) == "Sorry"
    with pytest.raises(pb.errors.ProviderError, match="cut"):
        list(say.replace(model=[cut, ScriptedModel("other")], fallback=lambda: "Sorry").stream("x"))
    assert (len(silent.requests), len(cut.requests)) == (3, 1)


@pytest.mark.parametrize("how", ["close", "drop"])
def test_leaving_the_stream_cancels_the_request_and_leaves_the_history(how):
    cancelled, history = threading.Event(), pb.History()

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    @pb.prompt(model=Pieces("Hi", then=hang))
    def chat(text: str, history: pb.History) -> str:
        """Talk."""

    stream = chat.stream("x", history)
    assert next(stream).text == "Hi"
    if how == "close":
        stream.close()
    del stream
    assert cancelled.wait(20) and len(history) == 0


@given(
    st.sampled_from(
        [
            "<THINK>x</THINK>Hi",
            "<thinking>x</thinking> <think>y</think>Hi",
            'Close it with "</think>" and go on.',
            '<think>Not "</think>" yet.</think>Hi',
            "好的</think>\n\nHi",
            "a < b </ c",
        ]
    ),
    st.integers(1, 9),
)
def test_streamed_text_ends_as_the_text_of_a_plain_call(reply, size):
    model = Pieces(*(reply[start : start + size] for start in range(0, len(reply), size)))
    events = list(say.replace(model=model).stream("x"))
    assert shown(events) == events[-1].output == say.replace(model=ScriptedModel(reply))("x")


def test_last_partial_object_is_the_answer_and_not_an_example():
    pieces = 'For example: {"name": "Bobby"', ', "pets": []}\nAnswer: {"Name": "Alice", "pets": []}'

    async def collect():
        return [event async for event in person.stream("x")]

    with use_model(Pieces(*pieces)):
        events = asyncio.run(collect())
    assert [event.output.name for event in events if event.type in ("partial", "result")][-2:] == [
        "Alice"
    ] * 2
