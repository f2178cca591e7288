"""One user's session in a flow."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.concurrency import invoke, run_sync
from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import plain
from promptboard.errors import ArgumentError, FlowError, PromptboardError
from promptboard.flows.graph import Graph
from promptboard.flows.manager import SessionManager
from promptboard.flows.record import SessionRecord, StoredOutput
from promptboard.flows.states import name_of
from promptboard.flows.step import Step
from promptboard.flows.versions import PinnedVersions
from promptboard.prompts.contracts.history import History
from promptboard.prompts.tools.caller import with_arguments
from promptboard.runtime.result import Progress, Result
from promptboard.tracing.labels import Identifier, default_labels


@dataclass(frozen=True)
class Outcome:
    """A step's output, and where the session is now. ``result`` is there if the step is a prompt."""

    output: Any
    state: str
    next: list[str]
    version: str
    result: Result[Any] | None = field(repr=False)


@dataclass(frozen=True)
class SessionState:
    """Where a session is. The outputs, their versions and the chats' histories are by step.

    Each turn of a history has the ``input`` by name, and the ``output`` as JSON data with its ``version``.
    """

    state: str
    next: list[str]
    outputs: dict[str, Any]
    versions: dict[str, str]
    histories: dict[str, list[dict[str, Any]]]


Standing = SessionState  # Its name in 0.1.0.


class Session:
    """``Flow.session`` returns one. A step that raises leaves it unchanged."""

    id: str

    def __init__(
        self, graph: Graph, id: str, manager: SessionManager, user: Identifier | None = None
    ) -> None:
        self.id, self._graph, self._manager, self._user = id, graph, manager, user

    def run(self, step: str, /, **arguments: Any) -> Outcome:
        return run_sync(self.arun(step, **arguments))

    async def arun(self, step: str, /, **arguments: Any) -> Outcome:
        async with self._manager.lock() as record:
            with default_labels(self.id, self._user, self._graph.name):
                return await advance(self._graph, record, step, lambda _: arguments)

    def read(self) -> SessionState:
        return run_sync(self.aread())

    async def aread(self) -> SessionState:
        return await read_state(self._graph, await self._manager.read())

    def end(self) -> None:
        """Delete all that it holds."""
        run_sync(self.aend())

    async def aend(self) -> None:
        await self._manager.delete()


def new_record(graph: Graph) -> SessionRecord:
    return PinnedVersions(graph, SessionRecord(state=graph.initial, pins={})).record


async def read_state(graph: Graph, record: SessionRecord) -> SessionState:
    pinned = PinnedVersions(graph, record)
    stored = {name: each for name, each in record.outputs.items() if name in graph.steps}
    outputs = {name: await pinned.output(name) for name in stored}
    return SessionState(
        record.state,
        pinned.next(),
        {name: output for name, (_, output) in outputs.items()},
        {name: step.version for name, (step, _) in outputs.items()},
        {name: each.turns for name, each in stored.items() if each.history},
    )


async def advance(
    graph: Graph,
    record: SessionRecord,
    name: str,
    read_arguments: Callable[[Step], Mapping[str, Any]],
    emit: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Run a step, and update the record. ``read_arguments`` gets the version of the step that will run."""
    if name not in graph.steps:
        raise FlowError(
            tr(
                '{graph} has no step "{name}". It has {names}.',
                graph=graph.name,
                name=name,
                names=comma_list(graph.steps),
            ),
            "UNKNOWN_STEP",
        )
    pinned = PinnedVersions(graph, record)
    step = pinned.step(name)
    if not step.starts_in(record.state) or step.missing_steps(record.outputs):
        if step.starts_in(record.state):
            problem = tr(
                '"{name}" can\'t be done before "{missing}".',
                name=name,
                missing=step.missing_steps(record.outputs)[0],
            )
        else:
            problem = tr('"{name}" can\'t be done in the state "{state}".', name=name, state=record.state)
        raise FlowError(
            tr("{problem} Next: {names}.", problem=problem, names=comma_list(pinned.next()) or tr("nothing")),
            "STEP_NOT_ALLOWED",
        )
    inputs, arguments = step.inputs, read_arguments(step)
    if own := arguments.keys() & {*step.needs, inputs.history}:
        raise ArgumentError(
            tr('{name}: "{own}" comes from the session, and can\'t be given.', name=name, own=own.pop())
        )
    arguments = inputs.validate(arguments)
    used = [each for each in step.needs if each in record.outputs]
    try:
        arguments |= inputs.validate(
            {each: (await pinned.output(each, step.needs[each]))[1] for each in used}
        )
    except ArgumentError as error:
        raise FlowError(
            tr("A stored output doesn't fit the parameter that takes it. {error}", error=error)
        ) from error
    # A step may change its default in place, as it may a stored output, and no other session must see that.
    arguments |= {each: deepcopy(inputs.defaults[each]) for each in step.needs if each not in used}
    earlier = record.outputs.get(name)
    if inputs.history:
        saved = earlier and earlier.history
        arguments[inputs.history] = History.from_json(saved) if saved else History()
    arguments = inputs.complete(arguments)
    try:
        with with_arguments(arguments, untrusted=graph.client_parameters(step)):
            output, result = await step.run(arguments, emit)
        stored = StoredOutput(version=step.version, data=step.to_stored(output), used=used)
        if inputs.history:
            inputs_sent = {each: arguments[each] for each in step.request_names if not step.takes_files(each)}
            turn = {"input": plain(inputs_sent), "output": step.for_client(output), "version": step.version}
            stored.turns = [*(earlier.turns if earlier else ()), turn]
            stored.history = arguments[inputs.history].to_json()
        target = name_of(await invoke(step.target, output) if callable(step.target) else step.target)
    except PromptboardError:
        raise
    except Exception as error:
        # Its message may quote private data, so it stays in the cause.
        raise FlowError(
            tr('"{name}" failed with {type}. It can be tried again.', name=name, type=type(error).__name__)
        ) from error
    if not isinstance(target, str | None) or (step.targets is not None and target not in step.targets):
        raise FlowError(
            tr(
                'The target function of "{name}" returned {target!r:.40}, which is not one of its states.',
                name=name,
                target=target,
            )
        )
    record.save_output(name, stored)
    record.pins[name], record.state = step.version, target or record.state
    return Outcome(output, record.state, pinned.next(), step.version, result)
