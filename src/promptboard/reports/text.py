"""Numbers and values as plain text, written the same way in every report."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from unicodedata import east_asian_width

from promptboard.core.i18n import TranslatableText, tr, trn
from promptboard.core.text.listing import with_rest

# Controls, bidirectional overrides and lone surrogates act on a display, or can't be encoded for one.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Text with its unprintable characters escaped. Tabs and line breaks stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], _shown(text).replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    """The first ``limit`` characters, and a count of the rest."""
    if len(text := _shown(text)) <= limit:
        return text
    rest = trn("{count:,} more character", "{count:,} more characters", len(text) - limit)
    return f"{text[:limit]}… [{rest}]"


def stringify(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return _shown(value)
    from promptboard.core.jsondata import plain  # It loads pydantic, which --help doesn't need.

    try:
        return json.dumps(value, ensure_ascii=False, default=plain)
    except (TypeError, ValueError):
        return str(value)


def compact(value: Any, limit: int = 200) -> str:
    """A value on one printable line of at most ``limit`` characters."""
    whole = stringify(value)
    line = re.sub(r"\s+", " ", visible(whole[: limit * 4])).strip()
    if len(line) > limit or len(whole) > limit * 4:
        return line[: limit - 1] + "…"
    return line or '""'


def short_list(items: Sequence[Any], limit: int, characters: int) -> str:
    """The first ``limit`` items, and a count of the rest."""
    return with_rest([compact(each, characters) for each in items[:limit]], len(items))


def score(value: float | None) -> str:
    if value is None:
        return tr("unscored")
    # One miss in thousands must not round to a perfect score.
    return f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.3f}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return tr("unknown")
    if dollars < 0.0001:
        return tr("under $0.0001") if dollars else "$0"
    return f"${dollars:.4f}" if dollars < 1 else f"${dollars:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return tr("not timed")
    if seconds < 0.9995:
        return tr("{milliseconds:.0f} ms", milliseconds=seconds * 1000)
    if seconds < 59.95:
        return tr("{seconds:.1f} s", seconds=seconds)
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return tr("{minutes} min {seconds} s", minutes=minutes, seconds=rest)
    return tr("{hours} h {minutes} min", hours=minutes // 60, minutes=minutes % 60)


def dated(when: datetime, pattern: str) -> str:
    """``pattern`` is for ``strftime``, and is a message, since the order of a date's parts varies."""

    # On Windows, strftime lacks %-d, and takes only the characters that the locale has.
    def part(code: re.Match[str]) -> str:
        return when.strftime(f"%{code[2]}").removeprefix("0" if code[1] else "")

    return re.sub("%(-?)([A-Za-z])", part, str(pattern))


def in_brackets(note: str) -> str:
    """What follows a text. Full-width brackets are only for a note that has full-width characters."""
    return (
        f" ({note})"
        if not any(east_asian_width(each) == "W" for each in note)
        else str(tr(" ({note})", note=note))
    )


def cases(count: int) -> str:
    return trn("{count:,} case", "{count:,} cases", count)


def overflow(total: int, limit: int) -> str:
    """The line that ends a list which was cut at ``limit``. It is empty if nothing was cut."""
    return tr("and {count:,} more", count=total - limit) if total > limit else ""


def _shown(text: str) -> str:
    """A message as plain text: in the reader's language inside ``translating``, and else in English."""
    return str(text) if isinstance(text, TranslatableText) else text
