"""Paired experiments on prompts: compare, blame and prune; and the lock that they start from."""
