"""Warn of a chat's turns in a plain list, which is sent as data."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.errors import PromptboardWarning
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.contracts.schema import Schema, options

_HISTORY = lazy(r"((chat|conversation|dialog|dialogue|messages?)_?)?history|(对话|聊天)?历史|聊天记录")
# These may be the data itself, as in a prompt that sorts messages.
_TURNS = lazy(r"(\w+_)?(messages|turns)|conversation|dialog(ue)?")


def warn_of_plain_history(inputs: Inputs, data_names: Iterable[str]) -> None:
    for name in () if inputs.history else data_names:
        if _holds_turns(name, inputs):
            message = tr(
                '{prompt}: "{name}" is sent as JSON in the user turn. To send it as the turns of a chat, '
                "give it the type pb.History. If it is data, give it another name.",
                prompt=inputs.owner,
                name=name,
            )
            warnings.warn(message, PromptboardWarning, stacklevel=3)


def _holds_turns(name: str, inputs: Inputs) -> bool:
    is_history = bool(_HISTORY.fullmatch(name.lower()))
    if not is_history and not _TURNS.fullmatch(name.lower()):
        return False
    root = inputs.schema
    lists = [e for e in options(root["properties"][name], root) if e.get("type", "array") == "array"]
    items = [item for each in lists for item in options(each.get("items", {}), root)]
    return any(_may_be_turn(each, is_history) for each in items)


def _may_be_turn(item: Schema, is_history: bool) -> bool:
    if "properties" in item:
        return "role" in item["properties"]
    return is_history or item.get("type", "object") == "object"
