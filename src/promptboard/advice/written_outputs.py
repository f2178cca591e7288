"""The target that ``calibrate`` runs: it answers each row with the row's own output."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.evals.locate import locate
from promptboard.evals.suite import Suite, as_target
from promptboard.prompts.contracts.history import History
from promptboard.runtime.target import Target


class WrittenOutputs(Target):
    """With the ``original`` that gave them, they have its return type, as in an evaluation."""

    def __init__(self, original: str | Callable[..., Any] | None) -> None:
        super().__init__(_as_written)
        found = locate(original) if isinstance(original, str) else original
        self._original = as_target(found.target if isinstance(found, Suite) else found or _as_written)
        self.output = self._original.output if found else None

    async def __call__(self, inputs: Mapping[str, Any], history: History | None = None) -> Any:
        written = await super().__call__(inputs)
        if not self.output or self.output.is_text or not self.output.schema:
            return written
        return self.output.parse(as_text(written))

    def data(self, output: Any) -> Any:
        return self._original.data(output)


async def _as_written(output: Any = "") -> Any:
    return output
