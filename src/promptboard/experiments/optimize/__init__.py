"""Search for a better or shorter prompt, prove it on held-out cases, and write it to the source."""
