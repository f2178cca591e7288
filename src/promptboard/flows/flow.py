"""The flow object."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload
from uuid import UUID

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.flows.diagram import mermaid
from promptboard.flows.graph import Graph, version_key
from promptboard.flows.manager import SessionManager, full_digest, new_id
from promptboard.flows.origin import path_in_package
from promptboard.flows.owner import SessionOwner
from promptboard.flows.session import Session, new_record
from promptboard.flows.states import Source, State, Target, name_of
from promptboard.flows.step import Step
from promptboard.flows.stores import resolve_url
from promptboard.runtime.prompt import Prompt

F = TypeVar("F", bound=Callable[..., Any])


class Flow:
    """A state machine whose steps are functions or prompts.

    ``sessions`` is a ``sqlite:///`` or ``redis://`` URL, by default ``PROMPTBOARD_SESSIONS``. A session
    expires after ``idle`` seconds. A request waits up to ``wait`` seconds for another on its session.
    """

    name: str

    def __init__(
        self,
        name: str,
        initial: State = "start",
        *,
        sessions: str | None = None,
        idle: float = 900,
        wait: float = 10,
    ) -> None:
        initial = name_of(initial)
        if not (isinstance(name, str) and name and isinstance(initial, str) and initial):
            raise DefinitionError(
                tr('A flow has a name and a first state, as in Flow("grading", initial="empty").')
            )
        if not all(isinstance(each, int | float) for each in (idle, wait)) or not (
            0.001 <= idle < math.inf and wait >= 0
        ):
            raise DefinitionError(
                tr("{name}: idle and wait are numbers of seconds, and idle is above 0.", name=name)
            )
        self.name, self._sessions, self._idle, self._wait = name, sessions, idle, wait
        self._graph = Graph(name, initial)
        self._checked = self._mounted = False
        self._place = path_in_package(sys._getframe(1).f_code.co_filename)

    def __repr__(self) -> str:
        return f"<flow {self.name}({', '.join(self._graph.steps)})>"

    @overload
    def step(
        self,
        function: F,
        /,
        *,
        source: Source = "*",
        target: Target = None,
        name: str | None = None,
        version: str | int | None = None,
        calls: Sequence[Prompt[..., Any]] = (),
    ) -> F: ...
    @overload
    def step(
        self,
        /,
        *,
        source: Source = "*",
        target: Target = None,
        name: str | None = None,
        version: str | int | None = None,
        calls: Sequence[Prompt[..., Any]] = (),
    ) -> Callable[[F], F]: ...
    def step(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        source: Source = "*",
        target: Target = None,
        name: str | None = None,
        version: str | int | None = None,
        calls: Sequence[Prompt[..., Any]] = (),
    ) -> Any:
        """Add a function or a prompt, which is returned unchanged.

        ``target`` is the next state, or a function from the output to it. With none the state stays.
        ``version`` is by default the prompt's, or else 1. ``calls`` names the prompts that a function calls,
        for the flow's token budget.
        """
        caller = sys._getframe(1)
        names = {caller.f_globals.get("__name__"): dict(caller.f_locals)}

        def add(function: F) -> F:
            if not callable(function):
                raise DefinitionError(
                    tr(
                        "{name}: a step is a function or a prompt, not {function!r:.40}.",
                        name=self.name,
                        function=function,
                    )
                )
            step = Step(function, name, version, source, target, calls, names)
            if step.version in self._graph_to_change().steps.get(step.name, ()):
                raise DefinitionError(
                    tr(
                        "{name} has {step} already. Give this one its own version or name.",
                        name=self.name,
                        step=step,
                    )
                )
            self._graph.steps.setdefault(step.name, {})[step.version] = step
            return function

        return add if function is None else add(function)

    def migration(self, step: str, *, source: str | int, target: str | int) -> Callable[[F], F]:
        """Register a function from the JSON data of a step's old output to its output in a later version."""

        def add(function: F) -> F:
            if version_key(str(target)) <= version_key(str(source)):
                raise DefinitionError(
                    tr(
                        'A migration of "{step}" goes forward: {target} isn\'t after {source}.',
                        step=step,
                        target=target,
                        source=source,
                    )
                )
            if (step, str(source)) in self._graph_to_change().migrations:
                raise DefinitionError(
                    tr('Version {source} of "{step}" has a migration already.', source=source, step=step)
                )
            self._graph.migrations[step, str(source)] = str(target), function
            return function

        return add

    def check(self) -> None:
        """Raise a ``DefinitionError`` for wrong wiring. Mounting it, or its first session, does so too."""
        if not self._checked:
            self._graph.check()
            self._checked = True

    def mermaid(self) -> str:
        """A state diagram, with each step's token budget and their sum."""
        self.check()
        return mermaid(self._graph)

    def session(self, id: str | None = None, *, user: str | int | UUID | None = None) -> Session:
        """A new session, or the one with this id. Only the ``user`` who started a session finds it."""
        return run_sync(self.asession(id, user=user))

    async def asession(self, id: str | None = None, *, user: str | int | UUID | None = None) -> Session:
        self.check()
        session_id = new_id() if id is None else id
        manager = session_manager(self, SessionOwner(self._graph), user, session_id)
        if id is None:
            await manager.create(new_record(self._graph))
        return Session(self._graph, session_id, manager, user)

    @cached_property
    def _url(self) -> str:
        return resolve_url(self._sessions)

    def _graph_to_change(self) -> Graph:
        if self._mounted:
            raise DefinitionError(
                tr("{name} is mounted already. Add its steps and migrations before that.", name=self.name)
            )
        self._checked = False
        return self._graph


def graph_of(flow: Flow) -> Graph:
    return flow._graph


def place_of_flow(flow: Flow) -> str:
    """The file that made it."""
    return flow._place


def session_manager(flow: Flow, owner: SessionOwner, user: object, *id: str) -> SessionManager:
    """The manager of this user's session. ``id`` is the session's id, or several values that identify it."""
    key = full_digest(flow.name, None if user is None else str(user), *id)
    return SessionManager(flow._url, key, owner, flow._idle, flow._wait)


def mark_mounted(flow: Flow) -> None:
    """Refuse new steps and migrations from now on. A wrong URL for the sessions raises here, at start-up."""
    session_manager(flow, SessionOwner(flow._graph), None)
    flow._mounted = True
