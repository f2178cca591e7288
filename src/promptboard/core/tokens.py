"""Token counts without a tokenizer."""

from __future__ import annotations

import math

from promptboard.core.messages import Message
from promptboard.core.text.regexes import lazy

# What a chat template adds to a message, and about what a provider counts for an image.
MESSAGE_TOKENS, IMAGE_TOKENS = 4, 1000
_WIDE = lazy("[\u2e80-\U0010ffff]")


def estimate_tokens(text: str) -> int:
    """A token for each Chinese character or emoji, and one for every four other characters."""
    wide = 0 if text.isascii() else _WIDE.subn("", text)[1]
    return wide + math.ceil((len(text) - wide) / 4)


def head(text: str, tokens: int) -> str:
    """A start of the text that has at most ``tokens`` tokens."""
    text = text[: 4 * max(tokens, 0)]
    while (excess := estimate_tokens(text) - max(tokens, 0)) > 0:
        text = text[:-excess]
    return text


def tokens_of(message: Message) -> int:
    calls = sum(estimate_tokens(call.name + call.arguments) + MESSAGE_TOKENS for call in message.tool_calls)
    return estimate_tokens(message.content) + calls + IMAGE_TOKENS * len(message.images) + MESSAGE_TOKENS
