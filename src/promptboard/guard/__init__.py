"""The input guard: detection of well-known prompt injections, and a length limit."""

from promptboard.guard.guard import Flag, Guard

__all__ = ["Flag", "Guard"]
