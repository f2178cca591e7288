"""Instructor: a typed answer, through a tool call."""

import os
from typing import Literal

import instructor
from openai import OpenAI
from pydantic import BaseModel

MODEL = os.environ.get("APP_MODEL", "gpt-6-luna")
client = instructor.from_openai(OpenAI())
SYSTEM = """Classify each message to a travel agency by its topic.

# Teams
- flight: flights, planes, airlines, airports, gates, boarding, seats and luggage
- hotel: hotels, rooms, beds, breakfast and stays

# Tone
Be brief.

# Answer
Answer with one word: flight or hotel."""


class Ticket(BaseModel):
    team: Literal["flight", "hotel"]


def triage(message: str) -> str:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": message}]
    return client.chat.completions.create(model=MODEL, response_model=Ticket, messages=messages).team
