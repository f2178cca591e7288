"""Cases that are also examples in their prompt. The model is shown their answers, so they are not scored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from promptboard.core.jsondata import as_json, as_text
from promptboard.core.messages import Message
from promptboard.core.text.words import normal
from promptboard.datasets.case import Case
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.input_data import input_data

_ARROW = " -> "


def example_line(arguments: Mapping[str, Any], answer: str) -> str:
    """An example in a prompt's text. It is one line, so that no text in it can pass for a heading."""
    return _start_of_line(arguments) + (answer if answer.isprintable() else as_json(answer))


def is_example_turn(case: Case, compiled: CompiledPrompt) -> bool:
    """Whether ``examples=`` has it. A function may pass its inputs on under other names."""
    if not compiled.examples:
        return False
    values = (value for name, value in case.inputs.items() if name not in compiled.inputs.context)
    answer = compiled.example_answers.get(tuple(sorted(as_text(input_data(each)) for each in values)))
    return answer is not None and _agrees(case, answer)


def is_example_line(case: Case, messages: Sequence[Message]) -> bool:
    if not (texts := [each.content for each in messages if _ARROW in each.content]):
        return False
    start = _start_of_line(case.inputs)
    return any(_agrees(case, text.partition(start)[2].partition("\n")[0]) for text in texts if start in text)


def _start_of_line(arguments: Mapping[str, Any]) -> str:
    data = {name: input_data(value) for name, value in arguments.items()}
    return f"- {as_json(next(iter(data.values())) if len(data) == 1 else data)}{_ARROW}"


def _agrees(case: Case, answer: str) -> bool:
    """An example with another label is a mistake that the case must be able to show."""
    expected = case.expected
    if not isinstance(expected, str) or not expected.isprintable():
        return True
    return any(normal(each) in normal(answer) for each in (expected, as_json(expected)))
