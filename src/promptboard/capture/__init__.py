"""See the requests that any application sends to a model, find its prompts in them, and vary those."""
