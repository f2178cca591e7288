"""A few names in a message."""

from __future__ import annotations

from collections.abc import Iterable

from promptboard.core.i18n import comma_list, tr


def listed(items: Iterable[str], limit: int = 5, quote: str = '"') -> str:
    distinct = list(dict.fromkeys(items))
    names = comma_list(f"{quote}{each[:80]}{quote}" for each in distinct[:limit])
    if len(distinct) > limit:
        return tr("{names} and {count} more", names=names, count=len(distinct) - limit)
    return names
