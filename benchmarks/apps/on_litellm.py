"""LiteLLM: an async call."""

import os

import litellm

MODEL = os.environ.get("APP_MODEL", "gpt-6-luna")
SYSTEM = """Classify each message to a travel agency by its topic.

# Teams
- flight: flights, planes, airlines, airports, gates, boarding, seats and luggage
- hotel: hotels, rooms, beds, breakfast and stays

# Tone
Be brief.

# Answer
Answer with one word: flight or hotel."""


async def triage(message: str) -> str:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": message}]
    response = await litellm.acompletion(model=f"openai/{MODEL}", messages=messages, max_tokens=4)
    return response.choices[0].message.content.strip(" .").lower()
