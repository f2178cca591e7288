"""Traditional Chinese characters as simplified ones and back, by OpenCC."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN, normal

_RUN = lazy(f"[{HAN}]+")


def simplified(text: str) -> str:
    """One character for one, so that positions stay the same."""
    return text if text.isascii() else _RUN.sub(_convert, text)


def traditional(text: str) -> str:
    """One character for one, in Taiwan's forms."""
    return text if text.isascii() else _RUN.sub(lambda run: _convert(run, "s2tw"), text)


def folded(text: str) -> str:
    """Without letter case, width or traditional characters, to compare with a fixed name."""
    return simplified(normal(text))


def _convert(run: re.Match[str], direction: str = "t2s") -> str:
    converted = _converter(direction)(run[0])
    return converted if len(converted) == len(run[0]) else run[0]


@cache
def _converter(direction: str) -> Callable[[str], str]:
    from opencc import OpenCC

    # Those dictionaries give rare characters, which are outside HAN.
    return OpenCC(direction, include_tofu_risk_dictionaries=False).convert
