"""Pydantic AI: an agent with a tool, on the Responses protocol."""

import os

from pydantic_ai import Agent

MODEL = os.environ.get("APP_MODEL", "gpt-6-luna")
SYSTEM = """Classify each message to a travel agency by its topic.

# Teams
- flight: flights, planes, airlines, airports, gates, boarding, seats and luggage
- hotel: hotels, rooms, beds, breakfast and stays

# Tone
Be brief.

# Answer
Answer with one word: flight or hotel."""

agent = Agent(f"openai-responses:{MODEL}", instructions=SYSTEM)


@agent.tool_plain
def open_teams() -> list[str]:
    """The teams that are at work."""
    return ["flight", "hotel"]


def triage(message: str) -> str:
    return agent.run_sync(message).output.strip(" .").lower()
