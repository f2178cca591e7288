"""What a prompt file holds, whatever its format."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Message
from promptboard.errors import DefinitionError


@dataclass
class PromptFile:
    """A reader fills it in. ``body`` is plain text, or messages whose contents are templates.

    ``options`` are not validated yet. ``defaults`` are its variables' default values.
    """

    path: str
    # The name of another tool's format.
    format: str = ""
    body: str | list[Message] = ""
    options: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    defaults: dict[str, Any] = field(default_factory=dict)
    # The key under which it declares a type for the output.
    output_key: str = ""
    # Why the model that it names is not used.
    model_problem: str = ""
    warnings: list[str] = field(default_factory=list)

    def error(self, cause: str) -> DefinitionError:
        if not self.format:
            return DefinitionError(tr("{path}: {cause}", path=self.path, cause=cause))
        return DefinitionError(
            tr("{path} ({format} format): {cause}", path=self.path, format=self.format, cause=cause)
        )

    def warn(self, cause: str) -> None:
        self.warnings.append(tr("{path}: {cause}", path=self.path, cause=cause))

    def mapping(self, value: Any, key: str) -> dict[str, Any]:
        """A copy of the value under ``key``, which must be a mapping or empty."""
        if not isinstance(value, dict | None):
            raise self.error(tr('"{key}" must hold keys with their values.', key=key))
        return dict(value or {})

    def warn_of_unused(self, data: Mapping[str, Any], prefix: str = "", notes: Collection[str] = ()) -> None:
        """``notes`` are the keys that only describe the file."""
        for key in data:
            if key not in notes:
                self.warn(tr('"{key}" is not used.', key=prefix + key))
