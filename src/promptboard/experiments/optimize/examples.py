"""Choose and order examples from the search's cases, led by the errors."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from promptboard.core.jsondata import as_json, as_text, plain
from promptboard.core.text.words import normal
from promptboard.datasets.case import WHOLE, Case
from promptboard.errors import ArgumentError, OutputError
from promptboard.evals.results import Trial
from promptboard.experiments.experiment import Cluster
from promptboard.experiments.optimize.drafts import Example
from promptboard.experiments.optimize.editable import EditablePrompt
from promptboard.experiments.optimize.selection import FIRST_BATCH
from promptboard.prompts.contracts.extract import json_or_cell
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.definition import Definition
from promptboard.runtime.target import Target

MAX_EXAMPLES = 80
# Longer ones would crowd out all others.
_MAX_TOKENS = 600
# The search's cases are needed for ranking too.
_MAX_SHARE = 0.6
_PER_LABEL, _SIZES = (2, 4, 1, 3), (4, 8, 2)
# In a template, such text would be run.
_TEMPLATE_MARKS = ("{{", "{%")


@dataclass(frozen=True)
class ExampleCase:
    """A case that can be an example. ``label`` is empty unless other cases expect the same."""

    example: Example
    label: str


class ExampleMaker:
    """``trials`` are by their cases' positions. In the ``right`` ones, the target did all that is asked."""

    def __init__(
        self, target: Target, prompt: EditablePrompt, trials: Mapping[int, Trial], right: Collection[int]
    ) -> None:
        self._target, self._prompt, self._right = target, prompt, right
        replies = {at: reply for at, trial in trials.items() if (reply := self._reply(trial))}
        self._replies = {at: reply for at, reply in replies.items() if at in right}
        pairs = [(reply, trials[at].output) for at, reply in replies.items()]
        # A function may take its answer out of a longer reply, or work it out in later steps.
        self._returns_reply = bool(target.prompt) or (
            bool(pairs) and all(_bare(reply) == _bare(output) for reply, output in pairs)
        )
        by_answer: dict[str, set[str]] = {}
        for reply, output in pairs:
            by_answer.setdefault(_bare(output), set()).add(reply)
        # Where an answer always comes from one reply, as a label does, that reply serves other cases too.
        is_fixed = all(len(each) == 1 for each in by_answer.values()) and len(by_answer) < len(pairs)
        self._reply_for = {answer: min(each) for answer, each in by_answer.items() if is_fixed}

    def example(self, at: int, case: Case, cluster: Cluster) -> Example | None:
        if case.is_conversation or (arguments := self._arguments(case)) is None:
            return None
        answer = self._answer(at, case)
        with suppress(ArgumentError, OutputError):
            if (definition := self._prompt.definition) and self._prompt.has_example_turns:
                definition.inputs.validate(arguments)
                answer = None if answer is None else _output_data(definition, answer)
            example = Example(as_json(arguments), as_json(answer), cluster)
            is_safe = self._prompt.has_example_turns or not any(
                mark in example.arguments + example.output for mark in _TEMPLATE_MARKS
            )
            return example if answer is not None and is_safe and example.tokens <= _MAX_TOKENS else None
        return None

    def _reply(self, trial: Trial) -> str:
        if not (found := self._prompt.found):
            return trial.reply.strip()
        replies = [each.reply for each in trial.calls if each.prompt == found.name and each.reply]
        return replies[-1].strip() if replies else ""

    def _arguments(self, case: Case) -> dict[str, Any] | None:
        """None for a case with a history or an image. A context's value is never sent."""
        inputs = self._target.inputs
        if any(case.inputs.get(name) for name in (inputs.chat, *inputs.takes_images)):
            return None
        left_out = (inputs.chat, *inputs.takes_images, *inputs.context)
        values = {name: input_data(value) for name, value in case.inputs.items() if name not in left_out}
        own = self._prompt.definition.inputs.names if self._prompt.definition else ()
        if self._prompt.has_example_turns and len(values) == len(own) == 1:
            return dict(zip(own, values.values(), strict=True))
        return values or None

    def _answer(self, at: int, case: Case) -> Any:
        known = case.right_answer
        is_whole = WHOLE in case.answers or not case.answers
        if known is not None and self._returns_reply and (is_whole or at not in self._right):
            return plain(known)
        return self._replies.get(at) or self._reply_for.get(_bare(known))


def _output_data(definition: Definition, answer: Any) -> Any:
    output = definition.output
    return output.data(output.parse(answer) if isinstance(answer, str) else output.validate(answer))


def _bare(value: Any) -> str:
    return normal(as_text(json_or_cell(plain(value)))).strip(" \n.。\"'")


def example_cases(
    cases: Sequence[Case], clusters: Sequence[Cluster], maker: ExampleMaker, is_tagged: Callable[[Case], bool]
) -> list[ExampleCase]:
    """A critical case stays a test. One with near-duplicates comes last, as they would profit from it."""
    counts, usable = Counter(as_text(cases[each[0]].expected) for each in clusters), []
    has_labels = len(counts) <= len(clusters) / 3
    for cluster in sorted(clusters, key=lambda each: len({cases[at].cluster for at in each}) > 1):
        at = min(cluster, key=lambda at: cases[at].group == "perturbed")
        if not any(is_tagged(cases[each]) for each in cluster) and (
            example := maker.example(at, cases[at], cluster)
        ):
            usable.append(ExampleCase(example, as_text(cases[at].expected) if has_labels else ""))
    return usable


def example_sets(
    usable: Sequence[ExampleCase], wrong: Mapping[Cluster, float], current: Sequence[Example], seed: str
) -> Iterator[list[Example]]:
    """Sets to try in the place of ``current``. ``wrong`` holds what the best prompt loses on a case."""
    shuffle, most = random.Random(seed), min(MAX_EXAMPLES, int(len(usable) * _MAX_SHARE))
    free = [each for each in usable if each.example not in current]
    errors_first = sorted(free, key=lambda each: -wrong.get(each.example.cluster, 0))
    errors = [each for each in errors_first if each.example.cluster in wrong]
    labels = len({each.label for each in usable})

    def mixed(examples: Sequence[Example]) -> list[Example]:
        """A model tends to repeat the last examples' answers, so labels must not come in runs."""
        return shuffle.sample(examples, len(examples))

    if current:
        sets = [[*current, *_in_turn(errors)[: max(2, len(errors) // part)]] for part in (2, 1)]
        sets = [*sets, mixed([*current, *_in_turn(errors_first)[: max(labels, 4)]]), mixed(current)]
    else:
        sizes = [labels * each for each in _PER_LABEL] if labels > 1 else _SIZES
        sizes = list(dict.fromkeys(min(each, most) for each in sizes))
        sets = [mixed(_in_turn(errors_first)[:size]) for size in sizes[:3]]
        sets += [mixed(_in_turn(free)[:size]) for size in sizes[:2]]
        sets += [_in_turn(errors)[:size] for size in (2, 5)]
    yield from (_leaving_errors(each, wrong) for each in sets if 0 < len(each) <= most)


def _leaving_errors(examples: list[Example], wrong: Collection[Cluster]) -> list[Example]:
    """A set can show a gain only on errors that it doesn't hold, so it leaves enough for a first batch."""
    most = len(wrong) - min(FIRST_BATCH // 2, len(wrong) // 2)
    surplus = [each for each in examples if each.cluster in wrong][most:]
    return [each for each in examples if each not in surplus]


def _in_turn(usable: Sequence[ExampleCase]) -> list[Example]:
    """One of each label, then a second of each, and so on."""
    by_label: dict[str, list[Example]] = {}
    for each in usable:
        by_label.setdefault(each.label, []).append(each.example)
    return [each for each in chain(*zip_longest(*by_label.values())) if each]
