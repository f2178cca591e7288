"""Watch prompts in production."""
