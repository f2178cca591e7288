"""What is stored of a session."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from promptboard.core.i18n import tr
from promptboard.errors import FlowError

FORMAT = 1
MAX_BYTES = 16_000_000
MAX_RECEIPTS = 20


class _JsonModel(BaseModel):
    # By default an infinite number would become null, which its type can't read.
    model_config = ConfigDict(ser_json_inf_nan="constants")


class StoredOutput(_JsonModel):
    """A step's output as JSON data. ``used`` names the steps whose outputs went into it.

    A chat has its ``history`` as the model gets it, and its ``turns`` as a page shows them.
    """

    version: str
    data: Any
    used: list[str] = []
    history: str | None = None
    turns: list[dict[str, Any]] = []


class Receipt(_JsonModel):
    """The answer to a request with an idempotency key. ``request`` is a digest of its step and arguments."""

    request: str
    answer: dict[str, Any]


class SessionRecord(_JsonModel):
    format: int = FORMAT
    state: str
    pins: dict[str, str]
    outputs: dict[str, StoredOutput] = {}
    receipts: dict[str, Receipt] = {}
    # Whose it is, from the first web request on. See SessionOwner.
    places: dict[str, str] = {}
    mount: str | None = None
    context: dict[str, str] = {}

    def save_output(self, name: str, output: StoredOutput) -> None:
        """Store a step's output, and discard all that came from its old one."""
        stale = {name}
        while more := {key for key, each in self.outputs.items() if stale & {*each.used}} - stale:
            stale |= more
        # In a loop, it was made from outputs that are now discarded. It depends on what they used, and not
        # on their replacements, which will be made from it.
        used = {*output.used}
        while more := {key for each in used & stale for key in self.outputs[each].used} - used:
            used |= more
        output.used = sorted(used - stale)
        self.outputs = {key: each for key, each in self.outputs.items() if key not in stale} | {name: output}

    def to_json(self) -> str:
        """If it is too large, the oldest receipts are dropped first."""
        self.receipts = dict([*self.receipts.items()][-MAX_RECEIPTS:])
        while len(text := self.__pydantic_serializer__.to_json(self)) > MAX_BYTES:
            if len(self.receipts) < 2:
                raise FlowError(
                    tr("The session would hold over {limit} MB. Start another.", limit=MAX_BYTES // 10**6),
                    "TOO_LARGE",
                )
            del self.receipts[next(iter(self.receipts))]
        return text.decode()

    @classmethod
    def from_json(cls, text: str) -> SessionRecord:
        try:
            data = json.loads(text)
            if data["format"] > FORMAT:
                raise FlowError(
                    tr("A newer promptboard wrote this session. Upgrade this one."), "VERSION_GONE"
                )
            return cls.model_validate(data)
        except (ValidationError, ValueError, LookupError, TypeError) as error:
            raise FlowError(tr("This session is damaged. Start another."), "SESSION_NOT_FOUND") from error
