"""The Anthropic SDK: async, with the SDK's stream helper."""

import os

from anthropic import AsyncAnthropic

MODEL = os.environ.get("APP_MODEL", "claude-sonnet-5")
client = AsyncAnthropic()
SYSTEM = """Classify each message to a travel agency by its topic.

# Teams
- flight: flights, planes, airlines, airports, gates, boarding, seats and luggage
- hotel: hotels, rooms, beds, breakfast and stays

# Tone
Be brief.

# Answer
Answer with one word: flight or hotel."""


async def triage(message: str) -> str:
    messages = [{"role": "user", "content": f"Message: {message}"}]
    async with client.messages.stream(model=MODEL, max_tokens=4, system=SYSTEM, messages=messages) as stream:
        return (await stream.get_final_text()).strip(" .").lower()
