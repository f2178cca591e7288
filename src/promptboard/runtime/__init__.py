"""The prompt object, and the loop that runs it."""
