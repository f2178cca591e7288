"""A session's view of a flow: the versions that it is pinned to, and its outputs under them."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from promptboard.core.concurrency import invoke
from promptboard.core.i18n import paragraph, tr
from promptboard.errors import FlowError
from promptboard.flows.fit import fits
from promptboard.flows.graph import Graph, version_key
from promptboard.flows.record import SessionRecord
from promptboard.flows.step import Step


class PinnedVersions:
    def __init__(self, graph: Graph, record: SessionRecord) -> None:
        self.graph, self.record = graph, record
        # A step that was added after the session began.
        record.pins = {name: graph.newest(name).version for name in graph.steps} | record.pins

    def step(self, name: str) -> Step:
        """The pinned version or, if that is gone, the one that its migrations lead to."""
        return self._migration_path(name, self.record.pins[name], Any)[0]

    async def output(self, name: str, wanted: Any = Any) -> tuple[Step, Any]:
        """A stored output, migrated until it has a deployed version whose type fits."""
        stored = self.record.outputs[name]
        step, migrations = self._migration_path(name, stored.version, wanted)
        data = stored.data
        try:
            for migration in migrations:
                migrated = await invoke(migration, to_jsonable_python(data))
                data = to_jsonable_python(migrated, round_trip=True, bytes_mode="base64")
        except Exception as error:
            raise FlowError(
                tr("The migration to {step} raised {type}.", step=step, type=type(error).__name__)
            ) from error
        try:
            output = step.from_stored(data)
        except ValidationError as error:
            if migrations:
                problem = tr(
                    "What this session stored doesn't fit {step}: its migration is wrong.", step=step
                )
            else:
                problem = tr(
                    "What this session stored doesn't fit {step}: its type changed, but not its version.",
                    step=step,
                )
            raise FlowError(paragraph([problem, tr("Start a new session.")]), "VERSION_GONE") from error
        if migrations and step is self.step(name):
            stored.version, stored.data = step.version, step.to_stored(output)
            self.record.pins[name] = step.version
        return step, output

    def next(self) -> list[str]:
        """The steps that can be done now."""
        found = []
        for name in self.graph.steps:
            with suppress(FlowError):
                step = self.step(name)
                if step.starts_in(self.record.state) and not step.missing_steps(self.record.outputs):
                    found.append(name)
        return found

    def _migration_path(self, name: str, start: str, wanted: Any) -> tuple[Step, list[Any]]:
        deployed, version, migrations = self.graph.steps[name], start, []
        while version not in deployed or not fits(deployed[version].hint, wanted):
            if (name, version) not in self.graph.migrations:
                raise FlowError(self._version_gone_message(name, start, version), "VERSION_GONE")
            version, migration = self.graph.migrations[name, version]
            migrations.append(migration)
        return deployed[version], migrations

    def _version_gone_message(self, name: str, start: str, last: str) -> str:
        session = tr('This session is on version {start} of "{name}".', start=start, name=name)
        if version_key(start) > version_key(self.graph.newest(name).version):
            problem = tr("This worker doesn't have it yet. Try again, or start a new session.")
            return paragraph([session, problem])
        if last in self.graph.steps[name]:
            problem = tr("It doesn't fit the step that takes its output, and no migration converts it.")
        else:
            problem = tr("That version is gone, and no migration converts it.")
        return paragraph([session, problem, tr("Start a new session.")])
