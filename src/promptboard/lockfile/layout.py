"""The lock as text that git can merge.

Git reports a conflict when two branches add lines at one place. So the file ends in blank lines, and a new
entry goes in at the one that its target's hash picks. Each entry but the first starts with its own comma.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from promptboard.core.jsondata import digest

PLACES = 128


def lock_text(version: int, entries: Mapping[str, Any], old_text: str) -> str:
    """The entries that ``old_text`` has before its first blank line stay there, so that none moves."""
    first = [name for name in _leading_names(old_text) if name in entries] or [min(entries)]
    places: list[list[str]] = [[] for _ in range(PLACES)]
    for name in sorted(entries.keys() - first):
        places[int(digest(name), 16) % PLACES].append(f"    ,{_entry(name, entries[name])}\n")
    leading = ",\n".join(f"    {_entry(name, entries[name])}" for name in first)
    rest = "".join("\n" + "".join(each) for each in places)
    return f'{{\n  "version": {version},\n  "prompts": {{\n{leading}\n{rest}  }}\n}}\n'


def _leading_names(text: str) -> list[str]:
    start, blank, _ = text.partition("\n\n")
    with suppress(ValueError, LookupError, TypeError):
        return list(json.loads(start + ("}}" if blank else ""))["prompts"])
    return []


def _entry(name: str, entry: Any) -> str:
    body = json.dumps(entry, ensure_ascii=False, indent=2).replace("\n", "\n    ")
    return f"{json.dumps(name, ensure_ascii=False)}: {body}"
