"""A few names in a message."""

from __future__ import annotations

from collections.abc import Iterable


def listed(items: Iterable[str], limit: int = 5, quote: str = '"') -> str:
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return ", ".join(f"{quote}{each[:80]}{quote}" for each in distinct[:limit]) + more
