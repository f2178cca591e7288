import enum
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

import promptboard as pb
from promptboard.testing import Reply, ScriptedModel


class A(BaseModel):
    a: int


class Code(BaseModel):
    text: str


class Loose(BaseModel):
    name: str | None = None


class Colour(enum.Enum):
    RED = "red"
    DARK_BLUE = "dark_blue"


@dataclass
class Point:
    x: float
    when: date


class Row(TypedDict):
    name: str
    size: NotRequired[int]


class Tree(BaseModel):
    children: list["Tree"]


def returning(hint, *replies, **options):
    def ask(question: str):
        """Answer."""

    ask.__annotations__["return"] = hint
    model = ScriptedModel(*replies)
    return pb.prompt(model=model, **options)(ask), model


@pytest.mark.parametrize(
    ("hint", "reply", "output"),
    [
        (str, " Hello\n", "Hello"),
        (str, "<think>hm</think>\nHello", "Hello"),
        (str, "Close it with </think> first.", "Close it with </think> first."),
        (str | None, 'Use {"a": 1} here', 'Use {"a": 1} here'),
        (Decimal, "12345678901234567.89", Decimal("12345678901234567.89")),
        (bool, "True.", True),
        (bool, "否。", False),
        (int, "1,200", 1200),
        (int, "Answer: **42**", 42),
        (int, '{"value": 5}', 5),
        (float, "-0.5", -0.5),
        (Literal["a", "b"], '"A"', "a"),
        (Literal["a", "A"], "A", "A"),
        (Literal[1, 2], "2.", 2),
        (Colour, "Dark blue", Colour.DARK_BLUE),
        (date, "2026年3月2日", date(2026, 3, 2)),
        (list[int], "Here: [1, 2,]", [1, 2]),
        (list[str], '{"items": ["x"]}', ["x"]),
        (dict[str, int], '{"value": 1}', {"value": 1}),
        (int | None, "None", None),
        (str | None, '{"value": null}', None),
        (str | None, "plain words", "plain words"),
        (A | None, '{"value": {"a": 1}}', A(a=1)),
        (A | Code, '{"text": "x"}', Code(text="x")),
        (A, '<think>{"a": 0}</think>{"a": 1}', A(a=1)),
        (A, '{"a": 0}</think>{"a": 1}', A(a=1)),
        (A, 'Sure! Here\'s {it}:\n```json\n{"a": 1}\n```\nDone.', A(a=1)),
        (A, "It is {'A': '1',}", A(a=1)),
        (Code, '{"text": "```json\\n{}\\n``` </think>"}', Code(text="```json\n{}\n``` </think>")),
        (Point, '{"x": 1, "when": "2026-03-02"}', Point(1.0, date(2026, 3, 2))),
        (list[Row], '[{"name": "小明"}]', [{"name": "小明"}]),
        (Tree, '{"children": [{"children": []}]}', Tree(children=[Tree(children=[])])),
    ],
)
def test_loose_reply_is_read_without_another_call(hint, reply, output):
    ask, model = returning(hint, reply)
    got = ask("q")
    assert (got, type(got), len(model.requests)) == (output, type(output), 1)


@pytest.mark.parametrize(
    ("hint", "reply"),
    [
        (str, ""),
        (str, "<think>never ends"),
        (bool, "not true"),
        (bool, '{"error": true}'),
        (bool, "Confident: yes\nThis is not spam."),
        (int, "Error: 500"),
        (int, "2³"),
        (float, "1e999"),
        (A, '{"a": 3 million}'),
        (Loose, '{"person": {"name": "Al"}}'),
        (list[str], 'Sorry, I cannot [do "that"]'),
        (int, "2.5"),
        (int, "true"),
        (int, "3 or 4"),
        (float, "NaN"),
        (Literal["a", "b"], "not a"),
        (list[str], "Sorry, I can't [really]."),
        (A, '{"a": 1'),
        (A, '{"a": 1} or {"a": 2}'),
        (A, '{"b": {"a": 1}}'),
        (A, "[" * 5000 + "]" * 5000),
        (Annotated[str, Field(max_length=3)], "long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_wrong_reply_is_never_guessed_at(hint, reply):
    ask, model = returning(hint, reply)
    with pytest.raises(pb.errors.OutputError) as caught:
        ask("q")
    assert (caught.value.reply, len(model.requests)) == (reply, 3)


@given(st.text(), st.sampled_from(["{}", "```json\n{}\n```", "Here it is: {} Bye"]))
def test_valid_json_comes_through_unchanged(text, frame):
    text = text.replace("</think>", "")
    ask, _ = returning(Code, frame.replace("{}", Code(text=text).model_dump_json()))
    assert ask("q").text == text


def test_model_is_asked_again_with_the_error():
    ask, model = returning(A, '{"a": "many"}', '{"a": 2}')
    result = ask.run("q")
    assert result.output == A(a=2)
    assert "a: Input should be a valid integer" in model.requests[1].messages[-1].content
    assert [m.role for m in result.messages] == ["system", "user", "assistant", "user", "assistant"]


@pytest.mark.parametrize(
    ("finish", "error"), [("length", pb.errors.TruncatedError), ("refusal", pb.errors.RefusalError)]
)
def test_truncation_and_refusal_are_not_repaired_or_asked_again(finish, error):
    ask, model = returning(A, Reply('{"a": 1}', finish))
    with pytest.raises(error):
        ask("q")
    assert len(model.requests) == 1


def raising(step, question):
    if step not in question:
        raise ValueError("name a step that was given")


async def complaining(step, question):
    return None if step in question else "name a step that was given"


@pytest.mark.parametrize("check", [raising, complaining, lambda step, question: step in question])
def test_authors_check_takes_the_same_path(check):
    ask, model = returning(str, "mop", "wash", check=check)
    assert ask("wash, dry") == "wash"
    assert "not valid" in model.requests[1].messages[-1].content


def test_bug_in_a_check_is_not_swallowed():
    ask, model = returning(str, "x", check=lambda output: {}["missing"])
    with pytest.raises(KeyError):
        ask("q")
    assert len(model.requests) == 1


def test_reasks_are_bounded_by_the_option():
    ask, model = returning(int, "x", reasks=0)
    with pytest.raises(pb.errors.OutputError, match="1 try"):
        ask("q")
    assert len(model.requests) == 1


def test_typed_output_is_the_next_prompts_input():
    @pb.prompt
    def explain(found: A) -> str:
        """Explain."""

    first, _ = returning(A, {"a": 7})
    assert explain.render(first("q")).messages[-1].content == '<found>{"a": 7}</found>'
