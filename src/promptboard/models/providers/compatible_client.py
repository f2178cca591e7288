"""OpenAI's SDK client, for the servers of other providers."""

from __future__ import annotations

import openai


class AsyncOpenAI(openai.AsyncOpenAI):  # type: ignore[misc]
    """Sends none of the headers that the environment sets for OpenAI, as they may hold secrets.

    It has its parent's name because the SDK puts that name in the User-Agent header.
    """

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
            **self.platform_headers(),
            "X-Stainless-Async": "async:asyncio",
        }
