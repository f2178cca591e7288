"""The input guard: a tripwire for prompt injection, and a length limit."""

from promptboard.guard.guard import Flag, Guard

__all__ = ["Flag", "Guard"]
