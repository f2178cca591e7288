"""A metric's value in words, whether it is a score, a time or a cost."""

from __future__ import annotations

from decimal import Decimal

from promptboard.core.i18n import tr


def amount(value: float, unit: str, digits: int = 3) -> str:
    if not unit:
        return f"{value:.{digits}f}"
    number = f"{Decimal(f'{value:.{digits}g}'):f}"
    return f"${number}" if unit == "dollars" else tr("{seconds} s", seconds=number)
