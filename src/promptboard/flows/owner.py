"""Whose a session is, apart from its user and its flow's name, which are in its key."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from promptboard.flows.graph import Graph
from promptboard.flows.record import SessionRecord


@dataclass(frozen=True)
class SessionOwner:
    """The flow that asks for a session and, over HTTP, digests of the mount and of each context value.

    They are stored in the record and not in its key, so that Python code can open a web session by its id.
    """

    graph: Graph
    mount: str | None = None
    context: Mapping[str, str] = field(default_factory=dict)
    # False if the request shows that a session which has no mount yet began at another.
    may_claim: bool = True

    def is_same_flow(self, record: SessionRecord) -> bool:
        """A deployment may add, remove and move steps, so one step in common is enough."""
        # Python code names its flow on purpose, and may define it again in another program.
        places = {} if self.mount is None else record.places
        for name, version in record.pins.items():
            if name in self.graph.steps:
                step = self.graph.steps[name].get(version)
                if step is None or places.get(f"{name} {version}", step.place) == step.place:
                    return True
        return False

    def is_same_mount(self, record: SessionRecord) -> bool:
        return self.may_claim if self.is_first_mount(record) else self.mount in (None, record.mount)

    def changed_context(self, record: SessionRecord) -> list[str]:
        """The names of the values that are not those with which the session began."""
        if self.mount is None or record.mount is None:
            return []
        return sorted({name for name, _ in self.context.items() ^ record.context.items()})

    def is_first_mount(self, record: SessionRecord) -> bool:
        """A session that Python code or 0.1.0 began has no mount until a request uses it."""
        return self.mount is not None and record.mount is None

    def claim(self, record: SessionRecord) -> None:
        if self.mount is not None:
            record.places = {f"{step.name} {step.version}": step.place for step in self.graph}
            record.mount, record.context = self.mount, dict(self.context)
