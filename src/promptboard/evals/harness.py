"""What every run of a target shares, whether a model answers it or a recording does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from promptboard.capture.calls import Observation, SeenCall
from promptboard.capture.edits import Edits
from promptboard.capture.places import Place
from promptboard.capture.sent import sent_of_wire
from promptboard.capture.wire import EMBEDDINGS, WireRequest
from promptboard.core.concurrency import Abandoned
from promptboard.datasets.case import Case
from promptboard.evals.stand_ins import StandIns
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.runtime.scope import Action
from promptboard.runtime.steps import TrialStep

# A function that is still asking after this many refusals in one run is ended.
MAX_REFUSALS = 20


@dataclass(eq=False, kw_only=True)
class TrialHarness:
    """It sees every prompt that runs in one trial, however deep in the user's code."""

    case: Case
    stand_ins: StandIns
    edits: Edits | None = None
    # Only a function's calls are kept.
    observation: Observation | None = None
    steps: list[TrialStep] = field(default_factory=list)
    section_texts: dict[str, str] = field(default_factory=dict)
    skipped_tools: set[str] = field(default_factory=set)
    rejections: list[str] = field(default_factory=list)
    _refusals: int = 0

    def begin(self, turn: Case) -> None:
        """Each turn of a conversation has its own inputs and stand-ins."""
        self.case = turn
        if self.observation:
            self.observation.inputs = turn.inputs

    def prompt(self, compiled: CompiledPrompt) -> CompiledPrompt:
        return self.edits.prompt(compiled) if self.edits else compiled

    def waited(self) -> float:
        return 0

    def rejected(self, reason: str) -> None:
        self.rejections.append(reason)

    def tool(self, name: str, arguments: Mapping[str, Any], real: Action, harmless: bool) -> Action:
        allowed = harmless or name in self.stand_ins.real
        if not allowed and not self.stand_ins.covers(name, self.case):
            self.skipped_tools.add(name)
        return self.stand_ins.action(name, arguments, self.case, real if allowed else None)

    def section(self, name: str, arguments: Mapping[str, Any], real: Action) -> Action:
        return self.stand_ins.action(name, arguments, self.case, real)

    def edited(self, wire: WireRequest, place: Place) -> tuple[WireRequest, SeenCall]:
        """The request that the model should get, and its record. Raises Misfit if an edit doesn't fit."""
        assert self.observation
        call = self.observation.add_call(
            sent_of_wire(wire), place=place, protocol=wire.protocol, address=wire.address
        )
        self.observation.secrets = tuple(dict.fromkeys(self.observation.secrets + wire.all_secrets))
        if self.edits and wire.protocol != EMBEDDINGS:
            wire = self.edits.request(wire, call)
            call.edited = sent_of_wire(wire)
        return wire, call

    def count_refusal(self) -> None:
        self._refusals += 1
        if self._refusals > MAX_REFUSALS:
            raise Abandoned
