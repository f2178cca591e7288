"""The names of an enum's members, where its values say nothing, as those of ``auto()`` don't."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from promptboard.core.jsondata import as_text


def hides_names(kind: type) -> bool:
    if not issubclass(kind, Enum):
        return False
    return any(not isinstance(each.value, str) or not any(map(str.isalpha, each.value)) for each in kind)


def legend(members: Iterable[Enum]) -> str:
    """It ends the enum's description, which every provider passes on."""
    return ", ".join(f"{as_text(each.value)} = {each.name}" for each in members)


def legend_in(schema: Mapping[str, Any]) -> tuple[str, list[tuple[str, Any]]]:
    """The legend in a schema's description, and each name with its value."""
    values = schema.get("enum") or []
    if not values or " = " not in (description := str(schema.get("description", ""))):
        return "", []
    match = re.search(", ".join(rf"{re.escape(as_text(each))} = (\w+)" for each in values), description)
    return (match[0], list(zip(match.groups(), values, strict=True))) if match else ("", [])
