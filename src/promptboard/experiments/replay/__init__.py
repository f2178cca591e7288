"""Run a function with recorded replies and no model: to lock it, to check it, and to find its prompts."""
