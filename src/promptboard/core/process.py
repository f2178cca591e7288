"""Whether promptboard is the program, or a library inside someone else's."""

from contextvars import ContextVar

# True in a command. Every thread in the process then works for that command.
owns_process: ContextVar[bool] = ContextVar("owns_process", default=False)
