"""OpenAI's SDK client, for its own servers and for those of other providers."""

from __future__ import annotations

import openai


class OpenAIClient(openai.AsyncOpenAI):  # type: ignore[misc]
    """Leaves out the six headers that describe this machine, as each header costs CPU in every call."""

    @property
    def user_agent(self) -> str:
        return f"AsyncOpenAI/Python {openai.__version__}"

    def platform_headers(self) -> dict[str, str]:
        return {}


class CompatibleClient(OpenAIClient):
    """Sends none of the headers that the environment sets for OpenAI, as they may hold secrets."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }
