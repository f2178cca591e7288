"""Cases that are also examples in their prompt. The model is shown their answers, so they are not scored."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from promptboard.core.jsondata import as_json, as_text, plain
from promptboard.core.messages import Message
from promptboard.core.text.words import normal
from promptboard.datasets.case import CRITICAL, Case
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.prompts.compiled import CompiledPrompt, example_key
from promptboard.prompts.contracts.extract import json_or_cell
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.input_data import input_data

_ARROW = " -> "


def example_line(arguments: Mapping[str, Any], answer: str) -> str:
    """An example in a prompt's text. It is one line, so that no text in it can pass for a heading."""
    return _start_of_line(arguments) + (answer if answer.isprintable() else as_json(answer))


def answers_in_turns(case: Case, context: Collection[str], compiled: CompiledPrompt) -> Iterator[str]:
    """What ``examples=`` answers to the case. A function may pass its inputs on under other names."""
    # The function's context may be a plain input of the prompt.
    for unsent in {tuple(context), ()} if compiled.examples else ():
        values = _sent(case, (*unsent, *compiled.inputs.context)).values()
        if (answer := compiled.example_answers.get(example_key(values))) is not None:
            yield answer


def answers_in_lines(case: Case, context: Collection[str], messages: Sequence[Message]) -> Iterator[str]:
    if texts := [each.content for each in messages if _ARROW in each.content]:
        start = _start_of_line(_sent(case, context))
        yield from (text.partition(start)[2].partition("\n")[0] for text in texts if start in text)


def _sent(case: Case, context: Collection[str]) -> dict[str, Any]:
    inputs = ((name, each) for name, each in case.inputs.items() if name not in context)
    return {name: each for name, each in inputs if not isinstance(each, History) or each}


def _start_of_line(arguments: Mapping[str, Any]) -> str:
    data = {name: input_data(value) for name, value in arguments.items()}
    return f"- {as_json(next(iter(data.values())) if len(data) == 1 else data)}{_ARROW}"


def shows_right_answer(plan: Plan, trial: Trial, answers: Iterable[str]) -> bool:
    """An example with a wrong answer is a mistake that its case must be able to show."""

    def bare(value: Any) -> Any:
        data = json_or_cell(plain(value))
        return data if isinstance(data, dict | list) else normal(as_text(data)).strip()

    known = trial.case.right_answer
    return is_perfect(plan, trial) or (known is not None and bare(known) in map(bare, answers))


def is_perfect(plan: Plan, trial: Trial) -> bool:
    scorers = (each for each in plan.scorers if each.name in trial.scores and not each.builtin.advisory)
    return trial.status == "ok" and all(trial.scores[each.name] == 1 - each.worst for each in scorers)


def example_clusters_in(plan: Plan, trials: Iterable[Trial]) -> set[str]:
    """The examples with their variants. A critical case must be right, however the prompt achieves that."""
    if not (shown := {each.case.cluster for each in trials if each.is_example}):
        return shown
    tags = {CRITICAL, *(gate.label for gate in plan.gates)}
    return shown - {case.cluster for case in plan.cases if not tags.isdisjoint(case.labels)}
