"""A flow as the target of an evaluation. Its sessions live in memory, and never reach its store."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from inspect import Parameter, Signature
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import digest
from promptboard.errors import DefinitionError, FlowError
from promptboard.flows.flow import Flow, graph_of
from promptboard.flows.session import advance, new_record
from promptboard.flows.step import Step
from promptboard.flows.versions import PinnedVersions
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.runtime.dialogue import message_parameter
from promptboard.runtime.target import Target

STEP = "step"


class FlowTarget(Target):
    """Its inputs are ``step`` and those of all its steps, and a turn gives the ones that its step takes."""

    is_flow = True

    def __init__(self, flow: Flow) -> None:
        flow.check()
        self.graph, self.name, self.prompt, self.output = graph_of(flow), flow.name, None, None
        self.function: Any = flow
        self.steps = {name: self.graph.newest(name) for name in self.graph.steps}
        hints: dict[str, Any] = {}
        for step in self.steps.values():
            for name in (*step.request_names, *step.inputs.context):
                hint = step.inputs.hints.get(name, Any)
                hints[name] = hint if hints.get(name, hint) == hint else Any
        if STEP in hints:
            raise DefinitionError(
                tr('{name} can\'t be evaluated: a step has a parameter "step". Rename it.', name=flow.name)
            )
        hints[STEP] = str
        parameters = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in hints]
        self.inputs = Inputs(flow.name, Signature(parameters), hints)

    @cached_property
    def fingerprint(self) -> str:
        def target_of(step: Step) -> Any:
            return identity_of(step.target) if callable(step.target) else step.targets

        steps = [[e.name, identity_of(e.function), e.sources, target_of(e)] for e in self.steps.values()]
        return digest([self.graph.initial, steps])

    def steps_for(self, inputs: Mapping[str, Any]) -> list[Step]:
        """The step that a turn names, or else those that take just its inputs."""
        if (name := inputs.get(STEP)) is not None and name not in self.steps:
            raise ValueError(
                tr(
                    'there is no step "{name}". The steps are: {names}',
                    name=name,
                    names=comma_list(self.steps),
                )
            )
        given = inputs.keys() - {STEP, *self.inputs.context}
        return [
            step
            for step in self.steps.values()
            if name in (None, step.name)
            and given <= set(step.request_names)
            and all(
                e in inputs for e in step.inputs.required if e in (*step.request_names, *step.inputs.context)
            )
        ]


class FlowDialogue:
    """One session."""

    def __init__(self, target: FlowTarget) -> None:
        self._target, self._record = target, new_record(target.graph)

    @property
    def state(self) -> str:
        return self._record.state

    def _possible(self) -> list[str]:
        return PinnedVersions(self._target.graph, self._record).next()

    async def say(self, inputs: Mapping[str, Any]) -> Any:
        steps = self._target.steps_for(inputs)
        if len(possible := [each for each in steps if each.name in self._possible()]) > 1:
            names = comma_list(each.name for each in possible)
            raise FlowError(tr('The turn fits several steps: {names}. Name one under "step".', names=names))
        step = (possible or steps)[0]
        arguments = {
            name: step.inputs.read(name, value) if self._target.inputs.hints[name] is Any else value
            for name, value in inputs.items()
            if name in step.inputs.names
        }
        return step.for_client(
            (await advance(self._target.graph, self._record, step.name, lambda _: arguments)).output
        )

    def inputs_for(self, message: str, last: Mapping[str, Any]) -> dict[str, Any] | None:
        """For the step that takes a text next. A chat comes first, and then one that can't always be done."""
        context = {name: value for name, value in last.items() if name in self._target.inputs.context}
        steps = (self._target.steps[name] for name in self._possible())
        for step in sorted(steps, key=lambda each: (not each.inputs.history, "*" in each.sources)):
            name = message_parameter(step.inputs, step.request_names)
            if name and self._target.steps_for(inputs := context | {STEP: step.name, name: message}):
                return inputs
        return None
