"""What holds for any input, of the parsers and the layout. conftest.py seeds the search."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import promptboard as pb
from promptboard.core.messages import Message, Picture, ToolCall
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.partial import partial_output
from promptboard.prompts.contracts.spelling import AmbiguousError
from tests.support.strategies import KEYS, ORDER, Order, data, few, orders, texts

SCRAPS = [
    *"{}[]\"',:\\\n1",
    "```",
    "<think>",
    "</think>",
    '"paid": true',
    '"lines": [',
    "NaN",
    "\ud800",
    "好",
]
scraps = st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join)


@pytest.mark.parametrize("hint", [Order, list[int], bool, dict[str, float]], ids=str)
def test_any_reply_gives_a_valid_output_or_an_output_error(hint):
    output = Output("any", hint)

    @few
    @given(scraps | data.map(json.dumps))
    def holds(reply):
        partial_output(output, reply)
        partial_output(output, reply + "\ud800")
        with suppress(pb.errors.OutputError):
            value = output.parse(reply)
            assert output.parse(output.to_text(value)) == value

    holds()


@few
@given(orders)
def test_a_growing_reply_shows_only_what_the_whole_one_holds(order):
    text = ORDER.to_text(order)
    for end in range(len(text) + 1):
        so_far = partial_output(ORDER, text[:end])
        assert so_far is None or so_far.paid in (None, order.paid)
        for line, whole in zip((so_far and so_far.lines) or (), order.lines, strict=False):
            assert line.kind in (None, whole.kind) and whole.note.startswith(line.note or "")
    assert so_far.lines == order.lines


@few
@given(orders)
def test_loosening_keeps_what_is_right_and_reads_it_from_cells(order):
    right = ORDER.data(order)
    cells = {"Paid": str(order.paid), "DAY": str(order.day or ""), "lines": json.dumps(right["lines"])}
    assert coerce(right, ORDER.schema, ORDER.schema) == coerce(cells, ORDER.schema, ORDER.schema) == right


@given(data)
def test_loosening_twice_is_loosening_once(value):
    try:
        once = coerce(value, ORDER.schema, ORDER.schema, partial=True)
    except (ValueError, AmbiguousError):
        return
    assert coerce(once, ORDER.schema, ORDER.schema, partial=True) == once


messages = st.builds(
    Message,
    role=st.sampled_from(["system", "user", "assistant", "tool"]),
    content=texts,
    images=st.lists(st.builds(Picture, texts), max_size=1).map(tuple),
    tool_calls=st.lists(st.builds(ToolCall, texts, texts, texts), max_size=2).map(tuple),
    call_id=texts,
    failed=st.booleans(),
    native=st.none() | st.dictionaries(KEYS, data, max_size=1),
)


@few
@given(st.lists(messages, max_size=3).map(pb.History))
def test_a_history_comes_back_from_json_as_it_was(history):
    assert pb.History.from_json(history.to_json().encode()) == history


@few
@given(st.sampled_from(["version", "messages", "summary"]), data)
@example("summary", [float("inf"), ""])
def test_a_damaged_history_is_an_argument_error_or_is_whole(key, value):
    with suppress(pb.errors.ArgumentError):
        history = pb.History.from_json(json.dumps({"version": 1, "messages": [], key: value}))
        assert pb.History.from_json(history.to_json()) == history


def desk(message: str, other: str, bank: str) -> str:
    """Help."""


values = st.lists(st.sampled_from(["<message>", "</message>", "</ OTHER>", "{{ bank }}", "\n", "好"]) | texts)
values = values.map("".join)
kinds = st.lists(st.tuples(st.sampled_from(["static", "session", "turn"]), st.booleans()), max_size=5)


def laid_out(kinds, layout, examples):
    """The sections that vary name ``bank``, in a template or a function."""
    sections = []
    for number, (lifetime, is_function) in enumerate(kinds):
        text = f"[rule {number}]" + "{{ bank }}" * (lifetime != "static")
        function = lifetime != "static" and is_function and (lambda bank, n=number: f"[rule {n}]{bank}")
        sections.append(pb.Section(f"s{number}", function or text, lifetime=lifetime))
    shown = [({"message": "[example]"}, "Hello.")] * examples
    return pb.prompt(sections=sections, layout=layout, examples=shown)(desk)


def static_prefix(messages):
    *_, last = (n for n, each in enumerate(messages) if each.boundary is not None)
    return [*messages[:last], messages[last].content[: messages[last].boundary]]


@few
@given(kinds, st.sampled_from(["cache", "written"]), st.booleans(), values, values)
def test_the_prefix_is_the_same_for_any_arguments_and_no_text_is_lost(kinds, layout, examples, one, two):
    prompt = laid_out(kinds, layout, examples)
    first, second = prompt.render(one, two, one).messages, prompt.render(two, one, two).messages
    assert static_prefix(first) == static_prefix(second)
    sent, prefix = "".join(each.content for each in first), str(static_prefix(first))
    assert one in sent and two in sent and "Help." in prefix and ("[example]" in sent) == examples
    for number, (lifetime, _) in enumerate(kinds):
        assert sent.count(f"[rule {number}]") == 1
        if layout == "cache":
            assert (f"[rule {number}]" in prefix) == (lifetime == "static")


DESK = pb.prompt(desk)


@given(values, values)
def test_no_value_closes_its_own_delimiter_or_its_neighbours(one, two):
    rest = DESK.render(one, two, "").messages[-1].content
    for value in (one, two):
        tag, _, rest = rest.removeprefix("<").partition(">")
        inside, _, rest = rest.partition(f"</{tag}>\n")
        assert inside == (f"\n{value}\n" if "\n" in value else value)
    assert rest == "<bank></bank>"


@pytest.mark.parametrize("hint", [Order, dict[str, Any], dict[str, list[float]], dict[str, Decimal]])
@few
@given(
    value=orders.map(ORDER.data) | st.dictionaries(KEYS, data, max_size=3),
    separators=st.sampled_from([(",", ":"), (", ", ": ")]),
)
@example(value={"count": [1, 200, 0.5]}, separators=(",", ":"))
@example(value={"note": "\frac"}, separators=(",", ":"))
@example(value={"count": [float("nan")]}, separators=(",", ":"))
def test_the_quick_reading_of_plain_json_is_the_careful_one(hint, value, separators):
    output, text = Output("o", hint), json.dumps(value, separators=separators, ensure_ascii=False)

    def read():
        try:
            return repr(output.parse(text))
        except pb.errors.OutputError as error:
            return str(error)

    with patch("promptboard.prompts.contracts.reader.plain_object", return_value=None):
        careful = read()
    assert read() == careful
