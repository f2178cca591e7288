"""The OpenAI SDK: a streamed call, and a second prompt through a helper."""

import os

from openai import OpenAI

MODEL = os.environ.get("APP_MODEL", "gpt-6-luna")
client = OpenAI()
SYSTEM = """Classify each message to a travel agency by its topic.

# Teams
- flight: flights, planes, airlines, airports, gates, boarding, seats and luggage
- hotel: hotels, rooms, beds, breakfast and stays

# Tone
Be brief.

# Answer
Answer with one word: flight or hotel."""


def ask(system, text, limit):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    stream = client.chat.completions.create(
        model=MODEL, messages=messages, temperature=0, max_tokens=limit, stream=True
    )
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


def classify(message):
    return ask(SYSTEM, message, 4).strip(" .").lower()


def title(message):
    return ask("Write a title of three words for this message.", message, 4)


def triage(message: str) -> str:
    team = classify(message)
    print(team, title(message))
    return team
