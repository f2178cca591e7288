"""Each provider's address, key and quirks."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    """``prices`` is the provider's id in genai-prices. ``limit`` is its name for ``max_tokens``."""

    url: str = ""
    url_variable: str = ""
    key_variable: str = ""
    prices: str = ""
    limit: str = "max_tokens"


COMPATIBLE = Provider()
PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", "openai", "max_completion_tokens"
    ),
}
