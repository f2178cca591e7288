"""An enum whose values are codes reaches the model with its members' names."""

from enum import Enum, auto
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import promptboard as pb
from promptboard.testing import ScriptedModel


class Level(Enum):
    """How urgent it is."""

    LOW = auto()
    HIGH = auto()


class Colour(Enum):
    RED = "red"


class Ticket(BaseModel):
    level: Level = Field(description="Judge by the tone")


NAMES = "1 = LOW, 2 = HIGH"


@pb.prompt(model="openai:m")
def rate(text: str) -> Level:
    """Rate it."""


@pb.prompt(model="openai:m")
def file(text: str) -> Ticket:
    """File it."""


@pytest.mark.parametrize("reply", ["2", "HIGH", '{"value": "high"}'])
def test_names_are_sent_and_a_name_or_a_value_is_read(reply, server):
    server.script(reply)
    assert rate("x") is Level.HIGH
    assert NAMES in server.bodies[0]["messages"][0]["content"]


def test_a_fields_description_keeps_the_names(server):
    server.script('{"level": 1}')
    assert file("x").level is Level.LOW
    assert f"Judge by the tone {NAMES}" in server.bodies[0]["messages"][0]["content"]


def test_inputs_and_tools_get_the_names_too():
    def escalate(level: Level) -> None:
        """Escalate."""

    @pb.prompt(tools=[escalate])
    def answer(level: Level, ticket: Ticket, colour: Colour) -> str:
        """Answer."""

    rendered = answer.render(Level.LOW, Ticket(level=1), Colour.RED)
    assert rendered.messages[0].content.count(NAMES) == 2 and "RED" not in rendered.messages[0].content
    assert NAMES in str(rendered.tools[0].parameters)


def test_a_literal_of_members_gets_the_names_too():
    @pb.prompt
    def pick(text: str) -> Literal[Level.LOW, Level.HIGH]:
        """Pick."""

    assert NAMES in pick.render("x").messages[0].content


def test_a_case_may_expect_the_name():
    cases = [{"text": "a", "expected": "HIGH"}, {"text": "b", "expected": "2"}]
    assert pb.Suite(rate, cases).run(model=ScriptedModel("2")).metrics["accuracy"].value == 1
