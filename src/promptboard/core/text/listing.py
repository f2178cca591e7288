"""A few names in a message."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from promptboard.core.i18n import comma_list, cut_message, in_quotes, tr


def listed(items: Iterable[str], limit: int = 5, quote: str = '"') -> str:
    distinct = list(dict.fromkeys(items))
    shown = [cut_message(each, 80) for each in distinct[:limit]]
    return with_rest(
        list(map(in_quotes, shown)) if quote == '"' else [quote + each + quote for each in shown],
        len(distinct),
    )


def with_rest(shown: Sequence[str], total: int) -> str:
    """The items that are shown, and a count of the others."""
    if total <= len(shown):
        return comma_list(shown)
    return tr("{items} and {count:,} more", items=comma_list(shown), count=total - len(shown))
