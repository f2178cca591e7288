"""Token counts without a tokenizer."""

from __future__ import annotations

import math
import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_WIDE = re.compile("[\u2e80-\U0010ffff]")


def estimate_tokens(text: str) -> int:
    """A token for each Chinese character or emoji, and one for every four other characters."""
    wide = 0 if text.isascii() else _WIDE.subn("", text)[1]
    return wide + math.ceil((len(text) - wide) / 4)
