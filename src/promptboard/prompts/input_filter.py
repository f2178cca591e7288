"""Apply a prompt's guard to what comes from outside in one call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import as_text
from promptboard.errors import ArgumentError, GuardError
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.inputs import Inputs

if TYPE_CHECKING:
    from promptboard.guard import Flag, Guard


class InputFilter:
    """``withheld`` replaces a rejected reference or tool result."""

    def __init__(self, guard: Guard | None, withheld: str) -> None:
        self._guard, self._withheld = guard, withheld
        self._flags: dict[Flag, None] = {}

    @property
    def flags(self) -> tuple[Flag, ...]:
        return tuple(self._flags)

    def arguments(self, inputs: Inputs, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        """The arguments as they may be sent, or a ``GuardError``."""
        if self._guard is None:
            return arguments
        filtered = dict(arguments)
        for name in arguments.keys() - {inputs.chat, *inputs.context, *inputs.takes_images}:
            data, source = input_data(arguments[name]), f"input {name}"
            if isinstance(data, list | dict) and len(text := as_text(data)) > self._guard.max_length:
                # The limit applies to all of its texts together, and a structure can't be truncated.
                if self.text(text, source, limit=True) != text:
                    raise GuardError(
                        tr(
                            '{owner}: "{name}" is over {max_length:,} characters.',
                            owner=inputs.owner,
                            name=name,
                            max_length=self._guard.max_length,
                        )
                    )
                continue
            changed = self.data(data, source, limit=True)
            if rules := [each.rule for each in self._flags if each.action == "reject"]:
                raise GuardError(
                    tr(
                        '{owner}: the guard rejected "{name}" ({names}).',
                        owner=inputs.owner,
                        name=name,
                        names=comma_list(rules),
                    )
                )
            if changed != data:
                try:
                    filtered |= inputs.validate({name: changed})
                except ArgumentError:
                    raise GuardError(
                        tr(
                            '{owner}: once redacted, "{name}" no longer fits its type.',
                            owner=inputs.owner,
                            name=name,
                        )
                    ) from None
        return filtered

    def text(self, text: str, source: str, *, limit: bool = False) -> str:
        if self._guard is None:
            return text
        text, flags = self._guard.inspect(text, source, limit=limit)
        self._flags |= dict.fromkeys(flags)
        return self._withheld if any(each.action == "reject" for each in flags) else text

    def data(self, data: Any, source: str, *, limit: bool = False) -> Any:
        """JSON data, with each text in it filtered."""
        if isinstance(data, list):
            return [self.data(each, source, limit=limit) for each in data]
        if isinstance(data, dict):
            return {
                self.text(key, source): self.data(each, source, limit=limit) for key, each in data.items()
            }
        return self.text(data, source, limit=limit) if isinstance(data, str) else data
