"""A flow's steps and migrations, and the check of their wiring."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.errors import DefinitionError
from promptboard.flows.fit import fits, type_name
from promptboard.flows.states import ANY_STATE
from promptboard.flows.step import Step


def version_key(version: str) -> list[tuple[int, str]]:
    """Runs of digits count as numbers, so 10 is newer than 9 and 1.10 than 1.9. And v2 is 2."""
    parts = re.findall(r"\d+|\D+", re.sub(r"^[vV](?=\d)", "", version))
    return [(int(each), "") if each.isdecimal() else (-1, each) for each in parts]


@dataclass
class Graph:
    """``steps`` is by name and version. ``migrations`` maps a step's version to the next and a function."""

    name: str
    initial: str
    steps: dict[str, dict[str, Step]] = field(default_factory=dict)
    migrations: dict[tuple[str, str], tuple[str, Callable[[Any], Any]]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Step]:
        return (step for versions in self.steps.values() for step in versions.values())

    def newest(self, name: str) -> Step:
        return self.steps[name][max(self.steps[name], key=version_key)]

    def client_parameters(self, step: Step) -> set[str]:
        """Those that a request gives, and those that get an output which a request had a part in."""
        fed = {each.name for each in self if each.request_names}
        while more := {each.name for each in self if fed & each.needs.keys()} - fed:
            fed |= more
        return {*step.request_names} | (fed & step.needs.keys())

    @property
    def states(self) -> list[str]:
        type_name = [state for step in self for state in (*step.sources, *(step.targets or ()))]
        return [each for each in dict.fromkeys([self.initial, *type_name]) if each and each != ANY_STATE]

    def check(self) -> None:
        if not self.steps:
            raise DefinitionError(tr("The flow {name} has no step.", name=self.name))
        if problems := [*self._unknown_steps()] or [*self._type_mismatches(), *self._unreachable_steps()]:
            raise DefinitionError(
                tr(
                    "The flow {name} is wired wrongly. {problems}",
                    name=self.name,
                    problems=paragraph(dict.fromkeys(problems)),
                )
            )

    def _unknown_steps(self) -> Iterator[str]:
        known = tr("The steps are {names}.", names=comma_list(self.steps))
        for step in self:
            for name in step.needs.keys() - self.steps.keys():
                yield tr(
                    '"{step}" takes the output of "{name}", which is not a step. {known}',
                    step=step.name,
                    name=name,
                    known=known,
                )
        for (name, _), (target, _) in self.migrations.items():
            if name not in self.steps:
                yield tr('A migration is for "{name}", which is not a step. {known}', name=name, known=known)
            elif target not in self.steps[name] and (name, target) not in self.migrations:
                yield tr(
                    'A migration leads to version {target} of "{name}", which doesn\'t exist.',
                    target=target,
                    name=name,
                )

    def _type_mismatches(self) -> Iterator[str]:
        for step in self:
            for name, wanted in step.needs.items():
                # New sessions get the newest of both. An old version may be paired with any.
                newest = self.newest(name)
                producers = [newest] if step is self.newest(step.name) else self.steps[name].values()
                if not any(fits(each.hint, wanted) for each in producers):
                    expected, actual = type_name(wanted), type_name(newest.hint)
                    yield tr(
                        'In {step}, "{name}" is {expected}, but {newest} gives {actual}.',
                        step=step,
                        name=name,
                        expected=expected,
                        newest=newest,
                        actual=actual,
                    )

    def _unreachable_steps(self) -> Iterator[str]:
        reached: set[str | None] = {self.initial}
        done: dict[str, Step] = {}
        waiting = list(self)
        while ready := [
            step
            for step in waiting
            if not step.missing_steps(done) and any(each and step.starts_in(each) for each in reached)
        ]:
            for step in ready:
                waiting.remove(step)
                done[step.name] = step
                reached.update(self.states if step.targets is None else step.targets)
        for step in self:
            if ANY_STATE in (step.targets or ()):
                yield tr('"{step}" has the target "*". To stay in the state, give no target.', step=step.name)
            for state in step.sources:
                if state not in (*reached, ANY_STATE):
                    yield tr(
                        '"{step}" starts in "{state}", which can\'t be reached from "{initial}".',
                        step=step.name,
                        state=state,
                        initial=self.initial,
                    )
            if step in waiting and (missing := step.missing_steps(done)):
                yield tr(
                    '"{step}" needs "{missing}", which can never be done before it.',
                    step=step.name,
                    missing=missing[0],
                )
