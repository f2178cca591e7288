"""A prompt's types: what its arguments and its output must be, and how to say and read them."""
