"""Stock sections for agents. Each function returns a ``Section``, for a prompt's ``sections=[...]``."""

from promptboard.context._environment import environment
from promptboard.context._instructions import instructions
from promptboard.context._mcp_tools import mcp_tools
from promptboard.context._memory import memory
from promptboard.context._references import references
from promptboard.context._reminders import reminders
from promptboard.context._role import role
from promptboard.context._safety import safety
from promptboard.context._skills import skills

__all__ = [
    "environment",
    "instructions",
    "mcp_tools",
    "memory",
    "references",
    "reminders",
    "role",
    "safety",
    "skills",
]
